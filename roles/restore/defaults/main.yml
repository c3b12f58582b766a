---
restore_boot: true
restore_bios: true
restore_stock:
restore_run: "*"
restore_provisions: {}
