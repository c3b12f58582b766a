---
- name: reboot | Reboot for the BIOS
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: reboot | See what the BIOS has taken, and do what is left
  sidelab.fleet.bios:
    step: "{{ __bios_step }}"
    config: "{{ bios_config if __bios_step == 'apply' else none }}"
    reboot: "{{ bios_reboot }}"
    before: "{{ bios_result }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: bios_result

# The step counts its flashes and reboots, and fails when they lead nowhere.
- name: reboot | Go on after another reboot
  ansible.builtin.include_tasks: reboot.yml
  when: bios_result['reboot_first']
