---
- name: before_boot | Send the trial's microcode, for the entry that kernel_cmdline then arms
  ansible.builtin.include_role:
    name: sidelab.fleet.microcode
  vars:
    microcode_source: "{{ trials_trial['config']['microcode'] }}"
    microcode_arm: false
