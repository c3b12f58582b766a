---
argument_specs:
  main:
    short_description: Use other mitigation switches for the next boot of Windows only
    description:
      - >-
        The role writes the switches to the registry, and adds a start-up task that puts the original values back. It
        does not reboot.
      - You can use this role in your own playbook.
    examples: |
      - name: Turn SSBD on for one boot
        ansible.builtin.include_role:
          name: sidelab.fleet.windows_mitigations
        vars:
          windows_mitigations_switches: {ssbd: true}
      - name: Boot it
        ansible.builtin.include_role:
          name: sidelab.fleet.reboot
        vars:
          sidelab_reboot_ok: true
    options:
      windows_mitigations_switches:
        description: A config's key windows. It replaces the registry's override and mask. If not set, those stay.
        type: dict
      windows_mitigations_trial:
        description: A token that marks the boot.
        type: str
        default: manual
  restore:
    short_description: Restore the registry's original values, and remove the start-up task
  before_boot:
    short_description: Set the switches of a trial's config. Only a trial runs this
    options:
      trials_trial:
        description: The current trial, with its config and token. The role trials sets it.
        type: dict
        required: true
