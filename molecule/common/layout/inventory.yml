---
# What the boot-* scenarios share. Each one's own inventory names its guest, and may override any of this.
fleet:
  children:
    guests:
all:
  vars:
    ansible_python_interpreter: /usr/bin/python3
    sidelab_run: lab
    sidelab_reboot_ok: true
    sidelab_rounds: 1
    sidelab_settle: 0
    sidelab_reboot_timeout: 8m
    sidelab_workloads: [syscall]
    sidelab_matrix:
      - {name: No mitigations, cmdline: mitigations=off}
      # With an initrd or without, the kernel panics when process 1 ends.
      - {name: Panics, cmdline: init=/bin/false panic=1}
