---
proof_trial:
proof_previous_boot_id:
proof_stock:
proof_boot: true
