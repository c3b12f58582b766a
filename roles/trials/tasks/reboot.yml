---
- name: reboot | Arm the trial's entry
  sidelab.fleet.boot_entry:
    cmdline: "{{ __trials_trial['config']['cmdline'] }}"
    kernel: "{{ __trials_trial['config']['kernel'] }}"
    microcode: "{{ microcode_result if __trials_trial['config']['microcode'] else none }}"
    windows: "{{ __trials_trial['config']['windows'] }}"
    trial: "{{ __trials_trial['token'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __trials_armed

- name: reboot | Reboot
  sidelab.fleet.reboot:
    from_boot: "{{ __trials_armed['boot_id'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __trials_booted
