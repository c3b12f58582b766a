---
- name: Flash the BIOS or stage its settings
  sidelab.fleet.bios:
    step: apply
    config: "{{ bios_config }}"
    reboot: "{{ bios_reboot }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_result

- name: Go on after a reboot
  ansible.builtin.include_tasks: reboot.yml
  vars:
    __bios_step: apply
  when: bios_result['reboot_first']
