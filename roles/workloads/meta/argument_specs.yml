---
argument_specs:
  main:
    short_description: Run the workloads once, with their raw output in workloads_result
    options:
      workloads_prepared:
        description: The entry point prepare has run, and restore will. A trial sets this.
        type: bool
        default: false
      workloads_run: &run
        description: A name that keeps this run's files on the host apart from another's.
        type: str
        default: manual
      workloads_provisions: &provisions
        description: What a plan found that the workloads need on this host. If empty, prepare finds it out.
        type: dict
        default: {}
      workloads_planned: &planned
        description: Workloads as a plan stores them. If empty, sidelab_workloads is read.
        type: list
        elements: dict
        default: []
      workloads_per_process: &per_process
        description: Per-process mitigations for the workloads.
        type: list
        elements: str
        choices:
          - store_bypass
          - indirect_branch
        default: []
      workloads_trial: &trial
        description: The name under which the result is spooled. The same name collects it again.
        type: raw
      workloads_after_boot: &after_boot
        description: The host has just booted an entry that carries workloads_trial. Check that, and let it settle.
        type: bool
        default: false
  check:
    short_description: Fail unless the host in survey_result can be given what its workloads need
  prepare:
    short_description: Install, send and prepare the workloads
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_planned: *planned
  measure:
    short_description: Run workloads that have been sent
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_planned: *planned
      workloads_per_process: *per_process
      workloads_trial: *trial
      workloads_after_boot: *after_boot
      workloads_boot_id:
        description: The boot that the workloads must run in. If empty, any.
        type: raw
  surround:
    short_description: Set the clock, and run the loads that come from other hosts. Belongs to measure
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_per_process: *per_process
      workloads_trial: *trial
      workloads_after_boot: *after_boot
  restore:
    short_description: Remove the workloads from the host
    options:
      workloads_run: *run
      workloads_provisions: *provisions
