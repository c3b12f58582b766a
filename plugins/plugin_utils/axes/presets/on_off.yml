---
# The whole price: nothing against everything that the kernel turns on by default.
configs:
  - {name: No mitigations, cmdline: mitigations=off}
  - {name: Mitigations on, cmdline: mitigations=auto}
