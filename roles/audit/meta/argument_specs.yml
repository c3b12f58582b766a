---
argument_specs:
  main:
    short_description: Compare each host's running state and next boot with sidelab_desired
    description:
      - The role changes nothing on the hosts. It needs root, to read the boot files.
      - Do not use this role alone. The playbook C(sidelab.fleet.audit) runs it.
    examples: |
      - name: Find the hosts that have drifted
        ansible.builtin.import_playbook: sidelab.fleet.audit
    options:
      apply_found:
        description: The host's boot settings. The role apply sets it when this role runs it.
        type: dict
      survey_result:
        description: The host's survey. The role survey sets it when this role runs it.
        type: dict
      bios_survey:
        description: The survey of the host's BIOS. The role bios sets it when this role runs it.
        type: dict
