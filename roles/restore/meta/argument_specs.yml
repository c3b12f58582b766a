---
argument_specs:
  main:
    short_description: Undo a run on a host and prove its stock state
    options:
      restore_boot:
        description: Undo boot entries, and reboot out of a trial's boot. Needs root.
        type: bool
        default: true
      restore_bios:
        description: Put back the BIOS, if the controller's journal lists a change. Reboots, and may flash.
        type: bool
        default: true
      restore_stock:
        description: The state from an earlier survey, to compare with.
        type: raw
      restore_run:
        description: The run whose files to remove, or * for every run's.
        type: str
        default: "*"
      restore_provisions:
        description: As workloads_provisions.
        type: dict
        default: {}
  from_any_state:
    short_description: Reach a host, take it from any run that has died, restore it and return it to service
  undrain:
    short_description: Run the hook sidelab_undrain. Belongs to a host's turn
