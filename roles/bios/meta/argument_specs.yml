---
argument_specs:
  main:
    short_description: Bring the BIOS to its original state plus bios_config, and register bios_result
    description:
      - Flashes and reboots if the version differs. Then stages the settings, which take effect at the next boot.
      - C(bios_result.staged) says whether any do. The originals are journalled on the controller first.
    options:
      bios_config: &config
        description: A config's bios value, with version, image, sha256 and settings. If null, the BIOS as found.
        type: raw
      bios_reboot:
        description: Also reboot into staged settings, and fail unless they have taken effect.
        type: bool
        default: false
  survey:
    short_description: Read the BIOS into bios_survey, and show that the BMC is this host's, changing nothing
  read:
    short_description: Read into bios_reading the version, and the settings that are named or not original
    options:
      bios_config: *config
  restore:
    short_description: Put back what the controller's journal lists, prove it, and delete the journal
