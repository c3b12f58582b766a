---
# The mitigations that a process can ask for by itself: no reboot and no root.
configs:
  - {name: Stock}
  - {name: SSBD, per_process: [store_bypass], optional: true}
  - {name: IBPB/STIBP, per_process: [indirect_branch], optional: true}
  - {name: SSBD + IBPB/STIBP, per_process: [store_bypass, indirect_branch], optional: true}
