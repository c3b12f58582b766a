---
# What `make lab` runs: small, because every step on a guest is emulated.
fleet:
  hosts:
    guest1:
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: Stock}
    guest2:
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: No SMT, cmdline: nosmt}
  vars:
    ansible_ssh_common_args: -F ../.lab/demo/ssh_config
    ansible_ssh_timeout: 60
    sidelab_reboot_ok: true
    sidelab_rounds: 3
    sidelab_workloads: [syscall]
