---
- name: read | Read the BIOS that this boot has
  sidelab.fleet.bios:
    step: read
    config: "{{ bios_config }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_reading
