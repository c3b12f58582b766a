---
workloads_run: manual
workloads_planned: []
workloads_trial:
workloads_per_process: []
workloads_after_boot: false
workloads_provisions: {}
workloads_boot_id:
workloads_prepared: false
