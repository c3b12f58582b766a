---
argument_specs:
  main:
    short_description: Survey and plan each host, and print the plan
    description:
      - >-
        The role plans each host's trials, or refuses the host and says why. It registers C(plan_result) and
        C(plan_fleet).
      - >-
        Do not use this role alone. The playbook C(sidelab.fleet.run_matrix) runs it after the role sidelab, and with
        C(--check) only prints the plan.
    examples: |
      - name: Plan, measure, restore and report
        ansible.builtin.import_playbook: sidelab.fleet.run_matrix
    options:
      __sidelab_run:
        description: The run's folder and key. The role sidelab sets it.
        type: dict
        required: true
      __sidelab_settings:
        description: A summary of the host's settings. The role sidelab sets it.
        type: dict
        required: true
      survey_login:
        description: How Sidelab logs in to the host. The role survey sets it when this role runs it.
        type: dict
      survey_result:
        description: The host's survey. The role survey sets it when this role runs it.
        type: dict
      bios_survey:
        description: The survey of the host's BIOS. The role bios sets it when this role runs it.
        type: dict
