---
- name: restore | Put back what the BIOS's journal lists
  sidelab.fleet.bios:
    step: restore
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_result

- name: restore | Go on after a reboot
  ansible.builtin.include_tasks: reboot.yml
  vars:
    __bios_step: restore
  when: bios_result['reboot_first']
