---
argument_specs:
  main:
    short_description: Undo a run on a host and prove its stock state
    description:
      - The role returns the host to its stock boot and BIOS, removes the workloads' files, and proves the stock state.
      - >-
        You can use this role in your own playbook. A reboot needs C(sidelab_reboot_ok). After an interrupted run, use
        the playbook C(sidelab.fleet.restore), which also handles locks and hooks.
    examples: |
      - name: Put the host back
        ansible.builtin.include_role:
          name: sidelab.fleet.restore
        vars:
          sidelab_reboot_ok: true
    options:
      restore_boot:
        description: Remove Sidelab's boot entries, and reboot if the host is in a trial's boot. Needs root.
        type: bool
        default: true
      restore_bios:
        description: Restore the BIOS, if the controller's journal lists a change. This reboots, and may flash.
        type: bool
        default: true
      restore_stock:
        description: The state from an earlier survey, to compare with.
        type: dict
      restore_run:
        description: The run whose files to remove, or * for all runs.
        type: str
        default: "*"
      restore_provisions:
        description: The same as workloads_provisions in the role workloads.
        type: dict
        default: {}
      survey_login:
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  from_any_state:
    short_description: Reach a host, break the lock of any dead run, restore the host and return it to service
    options:
      __restore_in_run:
        description: The current run. The roles trials and apply set it when they restore an interrupted host.
        type: dict
      survey_login:
        description: How Sidelab logs in to the host. The role survey sets it when this role runs it.
        type: dict
      survey_result:
        description: The host's survey. The role survey sets it when this role runs it.
        type: dict
  undrain:
    short_description: Run the hook sidelab_undrain. Only a host's session runs this
    options:
      __sidelab_session:
        description: The host's session, with the hook's path. The roles trials and apply set it.
        type: dict
        required: true
      __restore_hook_timeout:
        description: The time limit for each of the hook's tasks, in seconds. The same roles set it.
        type: int
        required: true
