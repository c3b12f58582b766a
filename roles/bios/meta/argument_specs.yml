---
argument_specs:
  main:
    short_description: Set the BIOS to its original state plus bios_config, and register bios_result
    description:
      - >-
        If the version differs, the role flashes the BIOS and reboots. Then it stages the settings, which take effect at
        the next boot. C(bios_result.staged) says whether any are waiting. The original values first go into a journal
        on the controller.
      - >-
        You can use this role in your own playbook. A reboot needs C(sidelab_reboot_ok), and a flash needs
        C(sidelab_flash_ok). If the host has a BMC, set C(sidelab_bmc).
    examples: |
      - name: Turn SMT off, reboot and prove it
        ansible.builtin.include_role:
          name: sidelab.fleet.bios
        vars:
          bios_config: {settings: {smt: false}}
          bios_reboot: true
          sidelab_reboot_ok: true
    options:
      bios_config: &config
        description: A config's key bios, with version, image, sha256 and settings. If not set, the original BIOS.
        type: dict
      bios_reboot:
        description: Also reboot to apply the staged settings, and fail unless they have taken effect.
        type: bool
        default: false
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  survey:
    short_description: Read the BIOS into bios_survey, and check that the BMC belongs to this host. Changes nothing
    options:
      survey_login: *survey_login
  read:
    short_description: Read the version, and the settings that are named or changed, into bios_reading
    options:
      bios_config: *config
      survey_login: *survey_login
  restore:
    short_description: Undo the changes in the controller's journal, prove that, and delete the journal
    options:
      survey_login: *survey_login
  before_boot:
    short_description: Set the BIOS for a trial's config. Only a trial runs this
    options:
      trials_trial: &trials_trial
        description: The current trial, with its config and token. The role trials sets it.
        type: dict
        required: true
      survey_login:
        description: How Sidelab logs in to the host. The role survey sets it.
        type: dict
        required: true
  after_boot:
    short_description: Read the BIOS in a trial's boot. Only a trial runs this
    options:
      trials_trial: *trials_trial
      survey_login: *survey_login
