---
argument_specs:
  main:
    short_description: Run the workloads once, and register their raw output in workloads_result
    description:
      - >-
        The role installs and sends the workloads that C(sidelab_workloads) names, runs them in the current boot, and
        removes them.
      - You can use this role in your own playbook.
    examples: |
      - name: Run one workload
        ansible.builtin.include_role:
          name: sidelab.fleet.workloads
        vars:
          sidelab_workloads: [syscall]
    options:
      workloads_prepared:
        description: Skip the entry points prepare and restore, because the caller runs them. A trial sets this.
        type: bool
        default: false
      workloads_run: &run
        description: A name that keeps this run's files on the host apart from those of other runs.
        type: str
        default: manual
      workloads_provisions: &provisions
        description: >-
          What the workloads need on this host, as a plan found it. If empty, the entry point prepare finds it out.
        type: dict
        default: {}
      workloads_planned: &planned
        description: Workloads as a plan stores them. If empty, the role reads sidelab_workloads.
        type: list
        elements: dict
        default: []
      workloads_per_process: &per_process
        description: Per-process mitigations for the workloads.
        type: list
        elements: str
        choices: [store_bypass, indirect_branch]
        default: []
      workloads_trial: &trial
        description: The name under which the host keeps the result. The same name collects that result again.
        type: str
      workloads_after_boot: &after_boot
        description: >-
          The host has just booted an entry marked with workloads_trial. Check that, and wait until it is idle.
        type: bool
        default: false
      workloads_boot_id: &boot_id
        description: The boot that the workloads must run in. If not set, any boot.
        type: str
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
      survey_result: &survey_result
        description: >-
          The host's survey. The role survey sets it. The entry point check needs it, and the others run that role if
          they must.
        type: dict
  check:
    short_description: Fail unless the surveyed host can get what its workloads need
    options:
      workloads_planned: *planned
      survey_login: *survey_login
      survey_result:
        description: >-
          The host's survey. The role survey sets it. The entry point check needs it, and the others run that role if
          they must.
        type: dict
        required: true
  prepare:
    short_description: Install, send and prepare the workloads
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_planned: *planned
      survey_login: *survey_login
      survey_result: *survey_result
  measure:
    short_description: Run workloads that have been prepared
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_planned: *planned
      workloads_per_process: *per_process
      workloads_trial: *trial
      workloads_after_boot: *after_boot
      workloads_boot_id: *boot_id
      survey_login: *survey_login
  surround:
    short_description: Set the governor and turbo, and run the loads that come from other hosts. Only measure runs this
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      workloads_per_process: *per_process
      workloads_trial: *trial
      workloads_after_boot: *after_boot
      survey_login: *survey_login
  restore:
    short_description: Remove the workloads from the host
    options:
      workloads_run: *run
      workloads_provisions: *provisions
      survey_login: *survey_login
