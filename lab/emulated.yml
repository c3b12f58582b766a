---
# What `make run` adds where this machine has nothing to compare. It must fit into what is left of three minutes.
fleet:
  hosts:
    emulated-guest:
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: Stock}
      sidelab_rounds: 2
      sidelab_workloads: [syscall]
      sidelab_settle: 0
      sidelab_reboot_ok: true
      ansible_python_interpreter: /usr/bin/python3
      ansible_ssh_timeout: 60
