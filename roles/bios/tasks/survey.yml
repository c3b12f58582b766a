---
- name: survey | Read the BIOS and what can be done with it
  sidelab.fleet.bios:
    step: survey
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_survey
