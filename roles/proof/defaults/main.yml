---
proof_trial:
proof_previous_boot_id:
proof_stock:
proof_bios:
proof_planned: false
proof_boot: true
proof_as_root: false
proof_deferred: false
