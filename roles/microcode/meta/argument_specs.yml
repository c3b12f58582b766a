---
argument_specs:
  main:
    short_description: Have the next boot, and only that one, use another microcode revision
    options:
      microcode_source: &source
        description: A file or a folder of files on the controller, or firmware for the BIOS's own revision.
        type: raw
        required: true
      microcode_trial:
        description: A token by which the boot can be recognised in /proc/cmdline.
        type: str
        default: manual
      microcode_arm:
        description: Arm a boot entry with it. A trial turns this off, and arms one entry for all that its config sets.
        type: bool
        default: true
  prepare:
    short_description: Send the early initrd, and register in microcode_result what a boot entry needs
    options:
      microcode_source: *source
  restore:
    short_description: Remove the entry and the initrd
