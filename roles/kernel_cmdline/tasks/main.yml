---
- name: Use these kernel options for the next boot only
  sidelab.fleet.boot_entry:
    cmdline: "{{ kernel_cmdline_options }}"
    kernel: "{{ kernel_cmdline_kernel }}"
    early_initrd: "{{ kernel_cmdline_early_initrd }}"
    microcode: "{{ kernel_cmdline_microcode }}"
    windows: "{{ kernel_cmdline_windows }}"
    trial: "{{ kernel_cmdline_trial }}"
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: kernel_cmdline_result
