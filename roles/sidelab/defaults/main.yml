---
sidelab_hosts: fleet
sidelab_matrix: [cyberus, {name: Stock}]
sidelab_kernels: []
sidelab_rounds: 6
sidelab_precision:
sidelab_max_rounds: 30
sidelab_boot_same_state: false
sidelab_workloads: [syscall, context_switch, compute, all_cpus]
sidelab_warmup:
sidelab_repeats:
sidelab_timeout: 1h
sidelab_settle: 2m
sidelab_governor:
sidelab_turbo:
sidelab_pin:
sidelab_background:
sidelab_install_packages: true
sidelab_package_files:
sidelab_reboot_ok: false
sidelab_reboot_timeout: 20m
sidelab_unlocks_itself: false
sidelab_at_once:
sidelab_max_lost: 2
sidelab_drain:
sidelab_undrain:
sidelab_services: []
sidelab_keep_services: []
sidelab_guests_ok: false
sidelab_deadline:
sidelab_lease: 4m
sidelab_pause: 1h
sidelab_lock_dir: /var/tmp
sidelab_take_lock: false
sidelab_accept_changes: false
sidelab_flash_ok: false
sidelab_bmc:
sidelab_bios_images: []
sidelab_bios_password:
sidelab_bios_updater:
sidelab_bios_ignore: []
sidelab_run:
sidelab_seed:
sidelab_reports_dir: reports
sidelab_work_dir: /var/tmp
sidelab_baseline:
sidelab_negligible: 1%
sidelab_candidate:
sidelab_checks: []
sidelab_second_opinion: false
sidelab_threat_model: untrusted_users_and_guests
sidelab_budget:
sidelab_capacity:
sidelab_since:
