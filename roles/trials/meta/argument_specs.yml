---
argument_specs:
  main:
    short_description: Run a host's planned trials and restore it
    description:
      - >-
        The role takes one host through its session. It locks and drains the host, runs each trial, restores the host
        and returns it to service.
      - Do not use this role alone. The playbook C(sidelab.fleet.run_matrix) runs it after the role plan.
    examples: |
      - name: Plan, measure, restore and report
        ansible.builtin.import_playbook: sidelab.fleet.run_matrix
    options:
      __sidelab_run: &sidelab_run
        description: The run's folder and key. The role sidelab sets it.
        type: dict
        required: true
      __sidelab_settings: &sidelab_settings
        description: A summary of the host's settings. The role sidelab sets it.
        type: dict
        required: true
      plan_result: &plan_result
        description: The host's plan. The role plan sets it.
        type: dict
        required: true
      plan_fleet:
        description: The number of hosts, and the size of each set of similar hosts. The role plan sets it.
        type: dict
        required: true
      survey_login: &survey_login
        description: How Sidelab logs in to the host. The role survey sets it, for every host that the plan accepts.
        type: dict
      bios_reading: &bios_reading
        description: The BIOS of the trial's boot. The role bios sets it during a trial.
        type: dict
      kernel_cmdline_result: &kernel_cmdline_result
        description: The boot in which the entry was armed. The role kernel_cmdline sets it during a trial.
        type: dict
      windows_mitigations_result: &windows_mitigations_result
        description: The boot in which the switches were set. The role windows_mitigations sets it during a trial.
        type: dict
      reboot_result: &reboot_result
        description: The trial's boot id. The role reboot sets it during a trial.
        type: dict
      workloads_result: &workloads_result
        description: The workloads' output. The role workloads sets it during a trial.
        type: dict
      __trials_fill_the_play:
        description: No task follows this role, so a host may leave the play early. The playbook run_matrix sets it.
        type: bool
  steps:
    short_description: Run trials until none is due. Only a host's session runs this
    options:
      __sidelab_run: *sidelab_run
      __sidelab_settings: *sidelab_settings
      plan_result: *plan_result
      survey_login: *survey_login
      bios_reading: *bios_reading
      kernel_cmdline_result: *kernel_cmdline_result
      windows_mitigations_result: *windows_mitigations_result
      reboot_result: *reboot_result
      workloads_result: *workloads_result
  drain:
    short_description: Run the hook sidelab_drain. Only a host's session runs this
    options:
      __sidelab_session:
        description: The host's session, with the hook's path. The roles trials and apply set it.
        type: dict
        required: true
      __trials_hook_timeout:
        description: The time limit for each of the hook's tasks, in seconds. The same roles set it.
        type: int
        required: true
