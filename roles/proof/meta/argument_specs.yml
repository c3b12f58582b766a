---
argument_specs:
  main:
    short_description: Fail unless the running kernel is in a config
    options:
      proof_config:
        description: The config, as in sidelab_matrix.
        type: dict
        required: true
      proof_planned:
        description: The config is a plan's, with its kernel, microcode and BIOS settings chosen for this host.
        type: bool
        default: false
      proof_as_root:
        description: Become root, to read the kernel's log. It names the options that the kernel rejected.
        type: bool
        default: false
      proof_deferred:
        description: Do not ask the host now. A trial is always proven from the states that are read around its workloads.
        type: bool
        default: false
      proof_bios:
        description: The role bios's reading of this boot. Without it, only the version and smt can be proven.
        type: raw
      proof_trial:
        description: The token that the boot must carry.
        type: raw
      proof_previous_boot_id:
        description: The boot id that must have changed.
        type: raw
      proof_stock:
        description: The state from an earlier survey, to compare with.
        type: raw
  stock:
    short_description: Fail unless the host is in its stock state
    options:
      proof_stock:
        description: The state from an earlier survey, to compare with.
        type: raw
      proof_boot:
        description: Also check the boot loader. Needs root.
        type: bool
        default: true
