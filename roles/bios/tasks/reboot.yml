---
- name: reboot | Reboot for the BIOS
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: reboot | Check what the BIOS has applied, and apply the rest
  sidelab.fleet.bios:
    step: "{{ __bios_step }}"
    config: "{{ bios_config if __bios_step == 'apply' else none }}"
    reboot: "{{ bios_reboot }}"
    before: "{{ bios_result }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_result

# This recursion ends: the action counts its flashes and reboots, and fails if they make no progress.
- name: reboot | Go on after another reboot
  ansible.builtin.include_tasks: reboot.yml
  when: bios_result['reboot_first']
