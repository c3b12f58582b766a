---
argument_specs:
  main:
    short_description: Have the next boot of Windows, and only that one, use other mitigation switches
    options:
      windows_mitigations_switches:
        description: As a config's key windows. They replace the registry's override and mask; if null, those stay.
        type: raw
      windows_mitigations_trial:
        description: A token by which the boot can be recognised.
        type: str
        default: manual
  restore:
    short_description: Put the registry's values back, or delete those that were absent, and remove the start-up task
