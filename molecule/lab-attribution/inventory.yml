---
guests:
  hosts:
    by_preset:
      sidelab_matrix: attribution
      sidelab_rounds: 2
    by_hand:
      sidelab_rounds: 3
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: No PTI, cmdline: nopti}
        - {name: Stock}
        - {name: Auto, cmdline: mitigations=auto}
    by_threat:
      sidelab_matrix: threat_models
      sidelab_rounds: 1
fleet:
  children:
    guests:
  vars:
    sidelab_run: attribution
    sidelab_reboot_ok: true
    sidelab_at_once: 2
    sidelab_workloads: [syscall]
