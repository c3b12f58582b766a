---
# Types are raw so that one parser, in Python, converts them and words the errors.
argument_specs:
  main:
    short_description: Check the controller and every host's settings, and open the run
    options:
      sidelab_hosts:
        description: The hosts to run on, as a pattern. Pass it with -e.
        type: raw
        default: fleet
      sidelab_matrix:
        description: A preset's name, or a list of configs and presets. The first config is the baseline.
        type: raw
        default: [cyberus, {name: Stock}]
      sidelab_kernels:
        description: Installed kernels, under each of which the whole matrix runs, with a baseline of its own.
        type: raw
        default: []
      sidelab_rounds:
        description: How often each config is tried, from 1 to 200.
        type: raw
        default: 6
      sidelab_precision:
        description: Go on after those rounds until the host's intervals are this narrow, such as 1%. If empty, stop there.
        type: raw
      sidelab_max_rounds:
        description: The most rounds that a host takes for sidelab_precision.
        type: raw
        default: 30
      sidelab_boot_same_state:
        description: Keep booting a config that has proven to be the same state as another.
        type: raw
        default: false
      sidelab_workloads:
        description: What to measure. Each is a workload's name, or a mapping with its options.
        type: raw
        default: [syscall, context_switch, compute, all_cpus]
      sidelab_warmup:
        description: Unmeasured runs of each workload in a trial. If empty, the workload's own number.
        type: raw
      sidelab_repeats:
        description: Measured runs of each workload in a trial. If empty, the workload's own number.
        type: raw
      sidelab_timeout:
        description: The longest that one run of a workload, or one task of a hook, may take.
        type: raw
        default: 1h
      sidelab_settle:
        description: The longest wait for a host to fall quiet after a boot.
        type: raw
        default: 2m
      sidelab_governor:
        description: The frequency governor during trials, such as performance. If empty, the host's own.
        type: raw
      sidelab_turbo:
        description: Whether turbo is on during trials. If empty, as the host has it.
        type: raw
      sidelab_pin:
        description: The CPUs that workloads run on, such as 0-3,8. If empty, all.
        type: raw
      sidelab_background:
        description: A load that runs behind every workload. If empty, none.
        type: raw
      sidelab_install_packages:
        description: Install the packages that workloads lack. If false, such a host is refused.
        type: raw
        default: true
      sidelab_package_files:
        description: A folder on the controller with .deb or .rpm files, which hosts install in place of downloading.
        type: raw
      sidelab_reboot_ok:
        description: Consent to reboot the host. A false on the host itself, or on one of its groups below fleet, wins over -e.
        type: raw
        default: false
      sidelab_reboot_timeout:
        description: The longest that a reboot may take, fallback included, before the host counts as lost.
        type: raw
        default: 20m
      sidelab_unlocks_itself:
        description: The host opens its encrypted disks unattended, by means that the survey cannot see.
        type: raw
        default: false
      sidelab_at_once:
        description: The most hosts that are out of service at once, such as 10 or 5%. If empty, a tenth of like hosts, and at least one.
        type: raw
      sidelab_max_lost:
        description: Once so many hosts are lost or left out of service, no other starts.
        type: raw
        default: 2
      sidelab_drain:
        description: A file of Ansible tasks that take a host out of service before its turn.
        type: raw
      sidelab_undrain:
        description: A file of Ansible tasks that return a host to service, once it is proven stock.
        type: raw
      sidelab_services:
        description: Services that stay off in every trial's boot, even if no config weakens the host. Update timers always do.
        type: raw
        default: []
      sidelab_keep_services:
        description: Services that also run in weakened boots, beside the base system.
        type: raw
        default: []
      sidelab_guests_ok:
        description: Consent to reboot a host that runs virtual machines.
        type: raw
        default: false
      sidelab_deadline:
        description: When the hosts must be back, such as '06:00', '2030-01-31 06:00' or 8h. If empty, there is no deadline.
        type: raw
      sidelab_lease:
        description: How long a host waits for a silent controller before it returns to stock by itself. Workloads do not count.
        type: raw
        default: 4m
      sidelab_pause:
        description: How long the run waits when a jump host or most hosts stop answering.
        type: raw
        default: 1h
      sidelab_lock_dir:
        description: Where on a host the locks go. Runs see each other only where this is the same.
        type: raw
        default: /var/tmp
      sidelab_take_lock:
        description: Let the playbook sidelab.fleet.restore take a host from a run that may still be running.
        type: raw
        default: false
      sidelab_accept_changes:
        description: Let the playbook sidelab.fleet.restore return a host whose own boot has changed since the run found it.
        type: raw
        default: false
      sidelab_flash_ok:
        description: Consent to flash the host's BIOS.
        type: raw
        default: false
      sidelab_bmc:
        description: The host's BMC, as a mapping with address, username and password. If empty, the host has none.
        type: raw
      sidelab_bios_images:
        description: BIOS images that no config names, such as the way back. Each has version, image and sha256.
        type: raw
        default: []
      sidelab_bios_password:
        description: The BIOS's administrator password, for hosts without a BMC.
        type: raw
      sidelab_bios_updater:
        description: A Windows host's own tools for its BIOS, as PowerShell under flash, read and write, where it has no BMC.
        type: raw
      sidelab_bios_ignore:
        description: BIOS settings that change by themselves or follow others. They are neither proven nor put back.
        type: raw
        default: []
      sidelab_run:
        description: The run's folder name. If empty, the date and time. The same name again resumes, and so does the same command after an interruption.
        type: raw
      sidelab_seed:
        description: The seed of a new run's shuffles. If empty, a random one.
        type: raw
      sidelab_reports_dir:
        description: Where run folders go, from the folder in which ansible-playbook is started.
        type: raw
        default: reports
      sidelab_work_dir:
        description: Where on a host the workloads' files go.
        type: raw
        default: /var/tmp
      sidelab_baseline:
        description: The config that the report compares with. If empty, the first.
        type: raw
      sidelab_negligible:
        description: An interval within this margin is negligible.
        type: raw
        default: 1%
      sidelab_candidate:
        description: The config, or list of configs, that the preset update holds against the stock state.
        type: raw
      sidelab_checks:
        description: Commands of your own that judge each config. Exit status 0 is a pass.
        type: raw
        default: []
      sidelab_second_opinion:
        description: Also ask spectre-meltdown-checker, as root. True, false, or the script's path on the controller.
        type: raw
        default: false
      sidelab_threat_model:
        description: Who might attack the hosts, for the cheapest safe config and for the gate.
        type: raw
        default: untrusted_users_and_guests
      sidelab_budget:
        description: >-
          The most overhead that a config may have on any metric: a percentage, or a mapping such as
          {default: 3%, p99 latency: 20%}. If set, the play fails unless the gate passes.
        type: raw
      sidelab_capacity:
        description: The fleet whose extra hosts the report counts, as a mapping with hosts, mix, utilisation, target and price.
        type: raw
      sidelab_since:
        description: An earlier run, by name or path, that the report compares with.
        type: raw
  preflight:
    short_description: Check Ansible's version and the Python libraries
