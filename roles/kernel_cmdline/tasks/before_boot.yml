---
- name: before_boot | Arm the trial's entry
  ansible.builtin.import_tasks: ../../kernel_cmdline/tasks/main.yml
  vars:
    kernel_cmdline_options: "{{ trials_trial['config']['cmdline'] }}"
    kernel_cmdline_kernel: "{{ trials_trial['config']['kernel'] }}"
    kernel_cmdline_early_initrd:
    kernel_cmdline_microcode: "{{ microcode_result if trials_trial['config']['microcode'] else {} }}"
    kernel_cmdline_windows:
    kernel_cmdline_trial: "{{ trials_trial['token'] }}"
