---
argument_specs:
  main:
    short_description: Use another microcode revision for the next boot only
    description:
      - >-
        The role picks the patch that fits the host's CPU, and loads it from an early initrd for one boot. It does not
        reboot.
      - You can use this role in your own playbook.
    examples: |
      - name: Load the vendor's microcode for one boot
        ansible.builtin.include_role:
          name: sidelab.fleet.microcode
        vars:
          microcode_source: files/intel-ucode
      - name: Boot it
        ansible.builtin.include_role:
          name: sidelab.fleet.reboot
        vars:
          sidelab_reboot_ok: true
    options:
      microcode_source: &source
        description: >-
          A file or folder on the controller, or the word firmware for the BIOS's own revision. A trial passes its
          plan's mapping.
        type: raw
        required: true
      microcode_trial:
        description: A token that marks the boot in /proc/cmdline.
        type: str
        default: manual
      microcode_arm:
        description: Also arm a boot entry. A trial turns this off, and arms one entry for its whole config.
        type: bool
        default: true
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  prepare:
    short_description: Send the early initrd, and register what a boot entry needs in microcode_result
    options:
      microcode_source: *source
      survey_login: *survey_login
  restore:
    short_description: Remove the entry and the initrd
  before_boot:
    short_description: Send the microcode of a trial's config. Only a trial runs this
    options:
      trials_trial:
        description: The current trial, with its config and token. The role trials sets it.
        type: dict
        required: true
      survey_login: *survey_login
