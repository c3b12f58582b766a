---
argument_specs:
  main:
    short_description: Set run-time switches under /sys and /proc/sys, until restore or the next reboot
    options:
      sysfs_switches:
        description: As a config's key sysfs. Switches that are not named go back to their original values.
        type: raw
  restore:
    short_description: Put every switch back
