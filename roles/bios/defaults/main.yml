---
bios_config:
bios_reboot: false
