---
argument_specs:
  main:
    short_description: Fail unless the running kernel matches a config
    description:
      - >-
        The role reads the running system's state, and fails with a list of every mismatch. It changes nothing, and
        registers C(proof_result).
      - You can use this role in your own playbook.
    examples: |
      - name: Check that the host has booted without SMT
        ansible.builtin.include_role:
          name: sidelab.fleet.proof
        vars:
          proof_config: {name: No SMT, cmdline: nosmt}
    options:
      proof_config:
        description: The config, as in sidelab_matrix.
        type: dict
        required: true
      proof_planned:
        description: >-
          The config comes from a plan, which has already chosen its kernel, microcode and BIOS settings for this host.
        type: bool
        default: false
      proof_as_root:
        description: Become root to read the kernel's log, which names the options that the kernel rejected.
        type: bool
        default: false
      proof_deferred:
        description: >-
          Skip this check. A trial sets it, because it is also proven from the states read around its workloads.
        type: bool
        default: false
      proof_bios:
        description: What the role bios read in this boot. Without it, only the BIOS version and smt can be proven.
        type: dict
      proof_trial:
        description: The token that the boot must carry.
        type: str
      proof_previous_boot_id:
        description: The boot id before the reboot. The current one must differ.
        type: str
      proof_stock: &stock
        description: The state from an earlier survey, to compare with.
        type: dict
      survey_login: &survey_login
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
  stock:
    short_description: Fail unless the host is in its stock state
    options:
      proof_stock: *stock
      proof_boot:
        description: Also check the boot loader. Needs root.
        type: bool
        default: true
      survey_login: *survey_login
