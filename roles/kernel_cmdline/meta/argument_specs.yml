---
argument_specs:
  main:
    short_description: Have the next boot, and only that one, use other kernel options, kernel or early initrd
    options:
      kernel_cmdline_options:
        description: The options. They replace the default entry's mitigation options; if null, those stay.
        type: raw
      kernel_cmdline_kernel:
        description: The release of an installed kernel, as `uname -r` gives it; if null, the default entry's.
        type: raw
      kernel_cmdline_early_initrd:
        description: The path on the host of an uncompressed cpio archive, to load before every other initrd.
        type: raw
      kernel_cmdline_microcode:
        description: The microcode_result of the role microcode, with its initrd and options.
        type: dict
        default: {}
      kernel_cmdline_windows:
        description: On Windows, the switches that take the options' place, as for the role windows_mitigations.
        type: raw
      kernel_cmdline_trial:
        description: A token by which the boot can be recognised in /proc/cmdline.
        type: str
        default: manual
  restore:
    short_description: Remove the entry, its early initrd and its one-shot flag
