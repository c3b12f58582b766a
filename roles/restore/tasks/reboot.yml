---
- name: reboot | Put the BIOS back, and leave the trial's boot
  vars:
    __restore_entry_is_gone: "{{ restore_boot | bool and kernel_cmdline_result is succeeded }}"
    __restore_may_reboot: "{{ not (restore_bios | bool and bios_result['may_be_flashing'] | default(false)) }}"
  block:
    - name: reboot | Put the BIOS back
      ansible.builtin.include_role:
        name: sidelab.fleet.bios
        tasks_from: restore
      when: restore_bios | bool
  always:
    - name: reboot | See whether the BIOS's reboots have left the trial's boot already
      ansible.builtin.include_role:
        name: sidelab.fleet.kernel_cmdline
        tasks_from: restore
      when: __restore_entry_is_gone and restore_bios | bool and (bios_result is changed or bios_result is failed)

    - name: reboot | Leave the trial's boot
      ansible.builtin.include_role:
        name: sidelab.fleet.reboot
      when: __restore_entry_is_gone and __restore_may_reboot and kernel_cmdline_result['in_trial_boot']
