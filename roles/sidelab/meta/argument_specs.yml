---
# Written by `make docs`. To change it, edit plugins/plugin_utils/settings/table.py.
argument_specs:
  preflight:
    short_description: Check Ansible's version and the Python libraries
  main:
    short_description: Check the controller and every host's settings, and open the run
    description:
      - The role reports the faults in all hosts' settings together, before any host is changed.
      - >-
        In your own playbook, use only the entry point C(preflight).
        The playbook C(sidelab.fleet.run_matrix) runs C(main) before the role plan.
    examples: |
      - name: Check the controller
        ansible.builtin.include_role:
          name: sidelab.fleet.sidelab
          tasks_from: preflight
    options:
      sidelab_matrix:
        description: >-
          What to compare: a preset's name, or a list of configs and presets. The first config is the baseline.
        type: raw
        default: [cyberus, {name: Stock}]
      sidelab_kernels:
        description: >-
          Installed kernels. The whole matrix runs under each one, with its own baseline.
        type: list
        elements: str
      sidelab_candidate:
        description: >-
          The config, or list of configs, that the preset update compares with the stock state. With kernel: latest, the
          newest installed kernel.
        type: raw
      sidelab_pool:
        description: >-
          The job that the host does, such as db. Results are decided for each pool. If not set, hosts that are alike in
          CPU, kernel, matrix and workloads form a pool.
        type: str
      sidelab_rounds:
        description: >-
          How many trials each config gets on each host, from 1 to 200. With auto, hosts are drawn from each pool until
          its budget or precision is decided.
        type: str
        default: 6
      sidelab_precision:
        description: >-
          If set, add rounds until the confidence intervals are this narrow, such as 1%.
        type: str
      sidelab_max_rounds:
        description: >-
          The most rounds that sidelab_precision or auto may ask of a host.
        type: int
        default: 30
      sidelab_boot_same_state:
        description: >-
          Keep booting a config after it has proven to be equivalent to another.
        type: bool
        default: false
      sidelab_workloads:
        description: >-
          What to measure. Each item is a workload's name, or a mapping with its options.
        type: raw
        default: [syscall, context_switch, compute, all_cpus]
      sidelab_warmup:
        description: >-
          Unmeasured runs of each workload in a trial. If not set, the workload's own number.
        type: int
      sidelab_repeats:
        description: >-
          Measured runs of each workload in a trial. If not set, the workload's own number.
        type: int
      sidelab_timeout:
        description: >-
          The time limit for one run of a workload, and for one task of a hook.
        type: str
        default: 1h
      sidelab_settle:
        description: >-
          The longest wait for a host to become idle after a boot.
        type: str
        default: 2m
      sidelab_explain:
        description: >-
          Run each workload once more in each config, untimed and under perf, to show which functions take more time.
        type: bool
        default: false
      sidelab_governor:
        description: >-
          The CPU frequency governor during trials, such as performance. If not set, it is not changed.
        type: str
      sidelab_turbo:
        description: >-
          Whether turbo is on during trials. If not set, it is not changed.
        type: bool
      sidelab_pin:
        description: >-
          The CPUs that workloads run on, such as 0-3,8. If not set, all CPUs.
        type: list
        elements: str
      sidelab_background:
        description: >-
          A load that runs during every workload: compute, syscall, memory, or a mapping.
        type: raw
      sidelab_install_packages:
        description: >-
          Install the packages that workloads need. If false, a host that lacks one is refused.
        type: bool
        default: true
      sidelab_package_files:
        description: >-
          A folder on the controller with .deb or .rpm files. Hosts install these and download nothing.
        type: path
      sidelab_work_dir:
        description: >-
          The folder on a host for the workloads' files.
        type: str
        default: /var/tmp
      sidelab_reboot_ok:
        description: >-
          Consent to reboot the host. If the host, or one of its groups below fleet, sets false, that wins over -e.
        type: bool
        default: false
      sidelab_reboot_timeout:
        description: >-
          The time limit for a reboot, fallback included. After it, the host counts as lost.
        type: str
        default: 20m
      sidelab_unlocks_itself:
        description: >-
          The host unlocks its encrypted disks unattended, in a way that the survey cannot see.
        type: bool
        default: false
      sidelab_guests_ok:
        description: >-
          Consent to reboot a host that runs virtual machines.
        type: bool
        default: false
      sidelab_take_lock:
        description: >-
          Let the playbook sidelab.fleet.restore take a host from a run that may still be running.
        type: bool
        default: false
      sidelab_accept_changes:
        description: >-
          Let the playbook sidelab.fleet.restore return a host whose default boot has changed since the run began.
        type: bool
        default: false
      sidelab_hosts:
        description: >-
          The hosts to run on, as an Ansible pattern. Pass it with -e.
        type: str
        default: fleet
      sidelab_at_once:
        description: >-
          The most hosts that are out of service at once, such as 10 or 5%. If not set, a tenth of each hardware type,
          and at least one.
        type: str
      sidelab_max_lost:
        description: >-
          When this many hosts are lost or left out of service, no other host starts.
        type: int
        default: 2
      sidelab_drain:
        description: >-
          A file of Ansible tasks that take a host out of service before its trials.
        type: path
      sidelab_undrain:
        description: >-
          A file of Ansible tasks that return a host to service, once its stock state is proven.
        type: path
      sidelab_deadline:
        description: >-
          When the hosts must be back in service, such as '06:00', '2030-01-31 06:00' or 8h.
        type: str
      sidelab_lease:
        description: >-
          How long a host waits for a silent controller before it returns to stock by itself. Time in workloads does not
          count.
        type: str
        default: 4m
      sidelab_pause:
        description: >-
          How long the run waits when a jump host or most hosts stop answering.
        type: str
        default: 1h
      sidelab_lock_dir:
        description: >-
          The folder on a host for locks. Two runs see each other only if they use the same one.
        type: str
        default: /var/tmp
      sidelab_services:
        description: >-
          Services that stay off in every trial's boot, even if no config weakens the host. Update timers always stay
          off.
        type: list
        elements: str
      sidelab_keep_services:
        description: >-
          Services that still run in weakened boots, in addition to the base system.
        type: list
        elements: str
      sidelab_flash_ok:
        description: >-
          Consent to flash the host's BIOS.
        type: bool
        default: false
      sidelab_bmc:
        description: >-
          The host's BMC, as a mapping with address, username and password. Leave it out if there is none.
        type: dict
        no_log: true
      sidelab_bios_images:
        description: >-
          BIOS images that no config names, such as the one for the rollback. Each has version, image and sha256.
        type: raw
      sidelab_bios_password:
        description: >-
          The BIOS's administrator password, for hosts without a BMC.
        type: str
        no_log: true
      sidelab_bios_updater:
        description: >-
          For a Windows host without a BMC, PowerShell commands that change its BIOS, under the keys flash, read and
          write.
        type: dict
      sidelab_bios_ignore:
        description: >-
          BIOS settings that change by themselves or follow others. Sidelab neither proves nor restores them.
        type: list
        elements: str
      sidelab_run:
        description: >-
          The name of the run's folder. If not set, the date and time. The same name resumes a run, and so does the same
          command after an interruption.
        type: str
      sidelab_seed:
        description: >-
          The seed that shuffles a new run's trials. If not set, a random one.
        type: int
      sidelab_reports_dir:
        description: >-
          The folder for runs. A relative path starts where ansible-playbook runs.
        type: path
        default: reports
      sidelab_baseline:
        description: >-
          The config that the report compares the others with. If not set, the first.
        type: str
      sidelab_negligible:
        description: >-
          The report calls an overhead negligible if its whole interval is within this margin.
        type: str
        default: 1%
      sidelab_threat_model:
        description: >-
          Who might attack the hosts. The gate, the choice of the cheapest safe config, apply and audit use it.
        type: str
        choices: [trusted_single_tenant, untrusted_users, untrusted_guests, untrusted_users_and_guests]
        default: untrusted_users_and_guests
      sidelab_checks:
        description: >-
          Your own commands that test each config. Exit status 0 is a pass.
        type: raw
      sidelab_second_opinion:
        description: >-
          Also run spectre-meltdown-checker, as root. Give true, false, or the script's path on the controller.
        type: raw
        default: false
      sidelab_budget:
        description: >-
          The most overhead that a config may have on any metric: a percentage, or a mapping such as {default: 3%, p99
          latency: 20%}. If set, the play fails unless the gate passes.
        type: raw
      sidelab_since:
        description: >-
          An earlier run, by name or path, that the report compares with. With latest, the last one that measured the
          same work on these hosts.
        type: str
      sidelab_capacity:
        description: >-
          The fleet for which the report counts extra hosts: a number, or a mapping with hosts, mix, utilisation, target
          and price. Each may be given by pool. Without hosts, the pools' sizes come from the inventory.
        type: raw
      sidelab_desired:
        description: >-
          The config that apply makes permanent, and that audit checks: cmdline, kernel and BIOS settings.
        type: raw
      sidelab_accept_vulnerabilities:
        description: >-
          The vulnerabilities that sidelab_desired may open, by the kernel's names, such as mds.
        type: list
        elements: str
