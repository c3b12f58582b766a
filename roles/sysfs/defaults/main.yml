---
sysfs_switches:
