---
argument_specs:
  main:
    short_description: Use other kernel options, another kernel or an early initrd for the next boot only
    description:
      - >-
        The role copies the default boot entry, changes the copy, and selects it for one boot. It never edits the
        default entry, and does not reboot.
      - You can use this role in your own playbook.
    examples: |
      - name: Turn SMT off for one boot
        ansible.builtin.include_role:
          name: sidelab.fleet.kernel_cmdline
        vars:
          kernel_cmdline_options: nosmt
      - name: Boot it
        ansible.builtin.include_role:
          name: sidelab.fleet.reboot
        vars:
          sidelab_reboot_ok: true
    options:
      kernel_cmdline_options:
        description: >-
          Kernel options, as text or a list. They replace the default entry's mitigation options. If not set, those
          stay.
        type: raw
      kernel_cmdline_kernel:
        description: >-
          The release of an installed kernel, as C(uname -r) prints it. If not set, the default entry's kernel.
        type: str
      kernel_cmdline_early_initrd:
        description: The path on the host of an uncompressed cpio archive, which is loaded before every other initrd.
        type: str
      kernel_cmdline_microcode:
        description: The microcode_result of the role microcode, with its initrd and options.
        type: dict
        default: {}
      kernel_cmdline_windows:
        description: On Windows, the switches to set in place of kernel options, as in the role windows_mitigations.
        type: dict
      kernel_cmdline_trial:
        description: A token that marks the boot in /proc/cmdline.
        type: str
        default: manual
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  restore:
    short_description: Remove the entry, its early initrd and its one-shot flag
    options:
      survey_login: *survey_login
  before_boot:
    short_description: Arm the boot entry for a trial's config. Only a trial runs this
    options:
      trials_trial:
        description: The current trial, with its config and token. The role trials sets it.
        type: dict
        required: true
      microcode_result:
        description: The early initrd and its options. The role microcode sets it, if the config has microcode.
        type: dict
      survey_login: *survey_login
