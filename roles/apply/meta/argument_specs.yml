---
argument_specs:
  main:
    short_description: Try a config for one boot, make it permanent and prove it, or take it back
    description:
      - Do not use this role alone. The playbooks C(sidelab.fleet.apply) and C(sidelab.fleet.revert) run it.
    examples: |
      - name: Make sidelab_desired permanent
        ansible.builtin.import_playbook: sidelab.fleet.apply
    options:
      __sidelab_run: &sidelab_run
        description: The run's folder and key. The role sidelab sets it.
        type: dict
        required: true
      survey_login: &survey_login
        description: How Sidelab logs in to the host. The role survey sets it when this role runs it.
        type: dict
  plan:
    short_description: Read each host, and print what would change
    options:
      __sidelab_run: *sidelab_run
      __sidelab_settings: &sidelab_settings
        description: A summary of the host's settings. The role sidelab sets it.
        type: dict
        required: true
      survey_login: *survey_login
      survey_result: &survey_result
        description: The host's survey. The role survey sets it when this role runs it.
        type: dict
      bios_survey:
        description: The survey of the host's BIOS. The role bios sets it when this role runs it.
        type: dict
  read:
    short_description: Read a host's boot settings. The role audit runs this too
    options:
      __sidelab_settings: *sidelab_settings
      survey_login: *survey_login
      survey_result: *survey_result
