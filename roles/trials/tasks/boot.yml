---
- name: boot | Prepare what lies under the command line
  ansible.builtin.include_tasks: platform.yml
  when: plan_result['sets_bios'] or __trials_trial['config']['microcode'] is not none

- name: boot | Arm the trial's entry, and reboot
  ansible.builtin.import_tasks: reboot.yml

- name: boot | Look at the boot before its workloads
  ansible.builtin.include_tasks: look.yml
  when: plan_result['sets_bios'] or __trials_trial['untried']
