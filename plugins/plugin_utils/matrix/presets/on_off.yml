---
# The total cost: no mitigations, against all that the kernel turns on by default.
# On Windows that is a client's default, which older servers must be told to have.
configs:
  - {name: No mitigations, cmdline: mitigations=off, windows: {spectre_v2: false, meltdown: false, gds: false}}
  - {name: Mitigations on, cmdline: mitigations=auto, windows: {}}
