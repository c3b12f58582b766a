---
- name: boot | Prepare what lies under the command line
  ansible.builtin.include_tasks: platform.yml
  when: plan_result['sets_bios'] or __trials_trial['config']['microcode'] is not none

- name: boot | Arm the trial's entry
  sidelab.fleet.boot_entry:
    cmdline: "{{ __trials_trial['config']['cmdline'] }}"
    kernel: "{{ __trials_trial['config']['kernel'] }}"
    microcode: "{{ microcode_result if __trials_trial['config']['microcode'] else none }}"
    windows: "{{ __trials_trial['config']['windows'] }}"
    trial: "{{ __trials_trial['token'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __trials_armed

- name: boot | Reboot
  sidelab.fleet.reboot:
    from_boot: "{{ __trials_armed['boot_id'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __trials_booted

- name: boot | Look at the boot before its workloads
  ansible.builtin.include_tasks: look.yml
  when: plan_result['sets_bios'] or __trials_trial['untried']
