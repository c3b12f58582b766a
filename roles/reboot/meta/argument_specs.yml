---
argument_specs:
  main:
    short_description: Reboot a host that has sidelab_reboot_ok, and wait for a new boot
