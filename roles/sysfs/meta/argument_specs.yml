---
argument_specs:
  main:
    short_description: Set run-time switches under /sys and /proc/sys
    description:
      - >-
        The host records each original value first. The switches stay set until the entry point restore runs, or the
        host reboots.
      - You can use this role in your own playbook.
    examples: |
      - name: Turn SMT off, with no reboot
        ansible.builtin.include_role:
          name: sidelab.fleet.sysfs
        vars:
          sysfs_switches: {smt/control: "off"}
      - name: Put it back
        ansible.builtin.include_role:
          name: sidelab.fleet.sysfs
          tasks_from: restore
    options:
      sysfs_switches:
        description: A config's key sysfs. Switches that it does not name go back to their original values.
          A value that protects less is refused outside a trial's boot.
        type: dict
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  restore:
    short_description: Put every switch back
    options:
      survey_login: *survey_login
  after_boot:
    short_description: Set the switches of a trial's config. Only a trial runs this
    options:
      trials_trial:
        description: The current trial, with its config and token. The role trials sets it.
        type: dict
        required: true
      survey_login: *survey_login
