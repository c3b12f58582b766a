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
