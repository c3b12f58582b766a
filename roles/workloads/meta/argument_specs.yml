---
argument_specs:
  main:
    short_description: Run the workloads once, with their raw output in workloads_result
    options:
      workloads_run:
        description: A name that keeps this run's files on the host apart from another's.
        type: str
      workloads_provisions:
        description: What a plan found that the workloads need on this host. If empty, prepare finds it out.
        type: dict
      workloads_planned:
        description: Workloads as a plan stores them. If empty, sidelab_workloads is read.
        type: list
        elements: dict
      workloads_per_process:
        description: Per-process mitigations for the workloads.
        type: list
        elements: str
        choices:
          - store_bypass
          - indirect_branch
      workloads_trial:
        description: The name under which the result is spooled. The same name collects it again.
        type: raw
      workloads_after_boot:
        description: The host has just booted an entry that carries workloads_trial. Check that, and let it settle.
        type: bool
  check:
    short_description: Fail unless the host in survey_result can be given what its workloads need
  prepare:
    short_description: Install, send and prepare the workloads
    options:
      workloads_run:
        description: A name that keeps this run's files on the host apart from another's.
        type: str
      workloads_provisions:
        description: What a plan found that the workloads need on this host. If empty, prepare finds it out.
        type: dict
      workloads_planned:
        description: Workloads as a plan stores them. If empty, sidelab_workloads is read.
        type: list
        elements: dict
  measure:
    short_description: Run workloads that have been sent
    options:
      workloads_run:
        description: A name that keeps this run's files on the host apart from another's.
        type: str
      workloads_provisions:
        description: What a plan found that the workloads need on this host. If empty, prepare finds it out.
        type: dict
      workloads_planned:
        description: Workloads as a plan stores them. If empty, sidelab_workloads is read.
        type: list
        elements: dict
      workloads_per_process:
        description: Per-process mitigations for the workloads.
        type: list
        elements: str
        choices:
          - store_bypass
          - indirect_branch
      workloads_trial:
        description: The name under which the result is spooled. The same name collects it again.
        type: raw
      workloads_after_boot:
        description: The host has just booted an entry that carries workloads_trial. Check that, and let it settle.
        type: bool
  restore:
    short_description: Remove the workloads from the host
    options:
      workloads_run:
        description: A name that keeps this run's files on the host apart from another's.
        type: str
      workloads_provisions:
        description: What a plan found that the workloads need on this host. If empty, prepare finds it out.
        type: dict
