---
# Written by `make docs`. To change it, edit plugins/plugin_utils/settings/table.py.
sidelab_matrix: [cyberus, {name: Stock}]
sidelab_kernels: []
sidelab_candidate:
sidelab_pool:
sidelab_rounds: 6
sidelab_precision:
sidelab_max_rounds: 30
sidelab_boot_same_state: false
sidelab_workloads: [syscall, context_switch, compute, all_cpus]
sidelab_warmup:
sidelab_repeats:
sidelab_timeout: 1h
sidelab_settle: 2m
sidelab_explain: false
sidelab_governor:
sidelab_turbo:
sidelab_pin:
sidelab_background:
sidelab_install_packages: true
sidelab_package_files:
sidelab_work_dir: /var/tmp
sidelab_reboot_ok: false
sidelab_reboot_timeout: 20m
sidelab_unlocks_itself: false
sidelab_guests_ok: false
sidelab_take_lock: false
sidelab_accept_changes: false
sidelab_hosts: fleet
sidelab_at_once:
sidelab_max_lost: 2
sidelab_drain:
sidelab_undrain:
sidelab_deadline:
sidelab_lease: 4m
sidelab_pause: 1h
sidelab_lock_dir: /var/tmp
sidelab_services: []
sidelab_keep_services: []
sidelab_flash_ok: false
sidelab_bmc:
sidelab_bios_images: []
sidelab_bios_password:
sidelab_bios_updater:
sidelab_bios_ignore: []
sidelab_run:
sidelab_seed:
sidelab_reports_dir: reports
sidelab_baseline:
sidelab_negligible: 1%
sidelab_threat_model: untrusted_users_and_guests
sidelab_checks: []
sidelab_second_opinion: false
sidelab_budget:
sidelab_since:
sidelab_capacity:
sidelab_desired:
sidelab_accept_vulnerabilities: []
