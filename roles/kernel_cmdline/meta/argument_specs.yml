---
argument_specs:
  main:
    short_description: Have the next boot, and only that one, use other kernel options
    options:
      kernel_cmdline_options:
        description: The options. They replace the default entry's mitigation options; if null, those stay.
        type: raw
      kernel_cmdline_trial:
        description: A token by which the boot can be recognised in /proc/cmdline.
        type: str
  restore:
    short_description: Remove the entry and its one-shot flag
