---
- name: prepare | Send the patch that fits the CPU
  sidelab.fleet.microcode:
    source: "{{ microcode_source }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: microcode_result
