"""Every `sidelab_*` variable, once.

`make docs` writes the role sidelab's defaults and argument specs, and docs/settings.md, from this table.
"""

from typing import Any

from ..workloads.definition import MAX_REPEATS
from . import kinds
from .fleet_limits import MAX_HOSTS
from .setting import Host, Section, Setting, optional

MAX_ROUNDS = 200
MIN_FIRST_ROUNDS = 3
# With fewer measured hosts, a result speaks only for those.
MIN_POOL_HOSTS = 5

CONFIGS = Section("Configs", "configs.md")
POOLS = Section("Pools", "pools.md")
ROUNDS = Section("Rounds", "questions/fewer-reboots.md")
WORKLOADS = Section("Workloads", "workloads.md")
REBOOTS = Section("Reboots and recovery", "safety.md")
FLEET = Section("The fleet", "fleet.md")
SERVICES = Section("Services", "services.md")
BIOS = Section("BIOS", "bios.md")
REPORTS = Section("Runs and reports", "reports.md")
EXPOSURE = Section("Exposure", "questions/exposure.md")
UPDATES = Section("Updates", "questions/update.md")
APPLY = Section("Apply and audit", "apply.md")
CAPACITY = Section("Capacity", "questions/capacity.md")


class Table(Host):
    """Code reads a row as an attribute of `Settings`, such as `settings.max_rounds`.

    A row with a leading underscore is not read directly: `Settings` combines it with others.
    """

    # Each row has the variable's name, section, kind and default, and then its description.
    # fmt: off
    _matrix = Setting("sidelab_matrix", CONFIGS, kinds.UNPARSED, ["cyberus", {"name": "Stock"}],
        "What to compare: a preset's name, or a list of configs and presets. The first config is the baseline.")
    kernels = Setting("sidelab_kernels", CONFIGS, kinds.KERNELS, [],
        "Installed kernels. The whole matrix runs under each one, with its own baseline.")
    _candidates = Setting("sidelab_candidate", CONFIGS, kinds.CANDIDATES, None,
        "The config, or list of configs, that the preset update compares with the stock state. With kernel: latest, "
        "the newest installed kernel.")

    pool = Setting("sidelab_pool", POOLS, optional(kinds.POOL), None,
        "The job that the host does, such as db. Results are decided for each pool. If not set, hosts that are alike "
        "in CPU, kernel, matrix and workloads form a pool.")

    _rounds = Setting("sidelab_rounds", ROUNDS, kinds.rounds(MAX_ROUNDS), 6,
        f"How many trials each config gets on each host, from 1 to {MAX_ROUNDS}. With auto, hosts are drawn from each "
        "pool until its budget or precision is decided.")
    _precision_pct = Setting("sidelab_precision", ROUNDS, optional(kinds.PRECISION), None,
        "If set, add rounds until the confidence intervals are this narrow, such as 1%.")
    max_rounds = Setting("sidelab_max_rounds", ROUNDS, kinds.whole_number(MIN_FIRST_ROUNDS, MAX_ROUNDS), 30,
        "The most rounds that sidelab_precision or auto may ask of a host.")
    boot_same_state = Setting("sidelab_boot_same_state", ROUNDS, kinds.BOOLEAN, False,
        "Keep booting a config after it has proven to be equivalent to another.")

    _workloads = Setting("sidelab_workloads", WORKLOADS, kinds.UNPARSED,
        ["syscall", "context_switch", "compute", "all_cpus"],
        "What to measure. Each item is a workload's name, or a mapping with its options.")
    _warmup = Setting("sidelab_warmup", WORKLOADS, optional(kinds.whole_number(0, MAX_REPEATS)), None,
        "Unmeasured runs of each workload in a trial. If not set, the workload's own number.")
    _repeats = Setting("sidelab_repeats", WORKLOADS, optional(kinds.whole_number(1, MAX_REPEATS)), None,
        "Measured runs of each workload in a trial. If not set, the workload's own number.")
    _timeout_s = Setting("sidelab_timeout", WORKLOADS, kinds.DURATION, "1h",
        "The time limit for one run of a workload, and for one task of a hook.")
    settle_s = Setting("sidelab_settle", WORKLOADS, kinds.DURATION_OR_ZERO, "2m",
        "The longest wait for a host to become idle after a boot.")
    explain = Setting("sidelab_explain", WORKLOADS, kinds.BOOLEAN, False,
        "Run each workload once more in each config, untimed and under perf, to show which functions take more time.")
    governor = Setting("sidelab_governor", WORKLOADS, optional(kinds.GOVERNOR), None,
        "The CPU frequency governor during trials, such as performance. If not set, it is not changed.")
    turbo = Setting("sidelab_turbo", WORKLOADS, optional(kinds.BOOLEAN), None,
        "Whether turbo is on during trials. If not set, it is not changed.")
    _pin = Setting("sidelab_pin", WORKLOADS, kinds.CPUS, None,
        "The CPUs that workloads run on, such as 0-3,8. If not set, all CPUs.")
    _background = Setting("sidelab_background", WORKLOADS, kinds.BACKGROUND, None,
        "A load that runs during every workload: compute, syscall, memory, or a mapping.")
    install_packages = Setting("sidelab_install_packages", WORKLOADS, kinds.BOOLEAN, True,
        "Install the packages that workloads need. If false, a host that lacks one is refused.")
    package_files = Setting("sidelab_package_files", WORKLOADS, kinds.PACKAGE_FOLDER, None,
        "A folder on the controller with .deb or .rpm files. Hosts install these and download nothing.")
    work_dir = Setting("sidelab_work_dir", WORKLOADS, kinds.WORK_FOLDER, "/var/tmp",
        "The folder on a host for the workloads' files.")

    reboot_ok = Setting("sidelab_reboot_ok", REBOOTS, kinds.BOOLEAN, False,
        "Consent to reboot the host. If the host, or one of its groups below fleet, sets false, that wins over -e.")
    reboot_timeout_s = Setting("sidelab_reboot_timeout", REBOOTS, kinds.DURATION, "20m",
        "The time limit for a reboot, fallback included. After it, the host counts as lost.")
    unlocks_itself = Setting("sidelab_unlocks_itself", REBOOTS, kinds.BOOLEAN, False,
        "The host unlocks its encrypted disks unattended, in a way that the survey cannot see.")
    _guests_ok = Setting("sidelab_guests_ok", REBOOTS, kinds.BOOLEAN, False,
        "Consent to reboot a host that runs virtual machines.")
    take_lock = Setting("sidelab_take_lock", REBOOTS, kinds.BOOLEAN, False,
        "Let the playbook sidelab.fleet.restore take a host from a run that may still be running.")
    accept_changes = Setting("sidelab_accept_changes", REBOOTS, kinds.BOOLEAN, False,
        "Let the playbook sidelab.fleet.restore return a host whose default boot has changed since the run began.")

    _hosts = Setting("sidelab_hosts", FLEET, kinds.HOST_PATTERN, "fleet",
        "The hosts to run on, as an Ansible pattern. Pass it with -e.")
    _at_once = Setting("sidelab_at_once", FLEET, optional(kinds.AT_ONCE), None,
        "The most hosts that are out of service at once, such as 10 or 5%. If not set, a tenth of each hardware type, "
        "and at least one.")
    _max_lost = Setting("sidelab_max_lost", FLEET, kinds.whole_number(1, MAX_HOSTS), 2,
        "When this many hosts are lost or left out of service, no other host starts.")
    _drain = Setting("sidelab_drain", FLEET, optional(kinds.HOOK), None,
        "A file of Ansible tasks that take a host out of service before its trials.")
    _undrain = Setting("sidelab_undrain", FLEET, optional(kinds.HOOK), None,
        "A file of Ansible tasks that return a host to service, once its stock state is proven.")
    _deadline = Setting("sidelab_deadline", FLEET, optional(kinds.DEADLINE), None,
        "When the hosts must be back in service, such as '06:00', '2030-01-31 06:00' or 8h.")
    _lease_s = Setting("sidelab_lease", FLEET, kinds.LEASE, "4m",
        "How long a host waits for a silent controller before it returns to stock by itself. Time in workloads does "
        "not count.")
    _pause_s = Setting("sidelab_pause", FLEET, kinds.DURATION_OR_ZERO, "1h",
        "How long the run waits when a jump host or most hosts stop answering.")
    lock_dir = Setting("sidelab_lock_dir", FLEET, kinds.LOCK_FOLDER, "/var/tmp",
        "The folder on a host for locks. Two runs see each other only if they use the same one.")

    _services = Setting("sidelab_services", SERVICES, kinds.SERVICES, [],
        "Services that stay off in every trial's boot, even if no config weakens the host. Update timers always stay "
        "off.")
    _keep_services = Setting("sidelab_keep_services", SERVICES, kinds.SERVICE_NAMES, [],
        "Services that still run in weakened boots, in addition to the base system.")

    flash_ok = Setting("sidelab_flash_ok", BIOS, kinds.BOOLEAN, False,
        "Consent to flash the host's BIOS.")
    bmc = Setting("sidelab_bmc", BIOS, optional(kinds.BMC), None,
        "The host's BMC, as a mapping with address, username and password. Leave it out if there is none.")
    _bios_images = Setting("sidelab_bios_images", BIOS, kinds.BIOS_IMAGES, [],
        "BIOS images that no config names, such as the one for the rollback. Each has version, image and sha256.")
    bios_password = Setting("sidelab_bios_password", BIOS, optional(kinds.PASSWORD), None,
        "The BIOS's administrator password, for hosts without a BMC.")
    bios_updater = Setting("sidelab_bios_updater", BIOS, optional(kinds.BIOS_UPDATER), None,
        "For a Windows host without a BMC, PowerShell commands that change its BIOS, under the keys flash, read and "
        "write.")
    bios_ignore = Setting("sidelab_bios_ignore", BIOS, kinds.NAMES, [],
        "BIOS settings that change by themselves or follow others. Sidelab neither proves nor restores them.")

    run = Setting("sidelab_run", REPORTS, optional(kinds.RUN_NAME), None,
        "The name of the run's folder. If not set, the date and time. The same name resumes a run, and so does the "
        "same command after an interruption.")
    seed = Setting("sidelab_seed", REPORTS, optional(kinds.whole_number(0, 2**63)), None,
        "The seed that shuffles a new run's trials. If not set, a random one.")
    reports_dir = Setting("sidelab_reports_dir", REPORTS, kinds.PATH, "reports",
        "The folder for runs. A relative path starts where ansible-playbook runs.")
    baseline = Setting("sidelab_baseline", REPORTS, optional(kinds.NAME), None,
        "The config that the report compares the others with. If not set, the first.")
    negligible_pct = Setting("sidelab_negligible", REPORTS, kinds.MARGIN, "1%",
        "The report calls an overhead negligible if its whole interval is within this margin.")

    threat_model = Setting("sidelab_threat_model", EXPOSURE, kinds.THREAT_MODEL, "untrusted_users_and_guests",
        "Who might attack the hosts. The gate, the choice of the cheapest safe config, apply and audit use it.")
    _checks = Setting("sidelab_checks", EXPOSURE, kinds.CHECKS, [],
        "Your own commands that test each config. Exit status 0 is a pass.")
    _second_opinion = Setting("sidelab_second_opinion", EXPOSURE, kinds.SECOND_OPINION, False,
        "Also run spectre-meltdown-checker, as root. Give true, false, or the script's path on the controller.")

    _budget = Setting("sidelab_budget", UPDATES, optional(kinds.BUDGET), None,
        "The most overhead that a config may have on any metric: a percentage, or a mapping such as {default: 3%, p99 "
        "latency: 20%}. If set, the play fails unless the gate passes.")
    _since = Setting("sidelab_since", UPDATES, optional(kinds.RUN_NAME_OR_PATH), None,
        "An earlier run, by name or path, that the report compares with. With latest, the last one that measured the "
        "same work on these hosts.")

    _capacity = Setting("sidelab_capacity", CAPACITY, optional(kinds.CAPACITY), None,
        "The fleet for which the report counts extra hosts: a number, or a mapping with hosts, mix, utilisation, "
        "target and price. Each may be given by pool. Without hosts, the pools' sizes come from the inventory.")

    desired = Setting("sidelab_desired", APPLY, optional(kinds.DESIRED), None,
        "The config that apply makes permanent, and that audit checks: cmdline, kernel and BIOS settings.")
    accepted = Setting("sidelab_accept_vulnerabilities", APPLY, kinds.NAMES, [],
        "The vulnerabilities that sidelab_desired may open, by the kernel's names, such as mds.")
    # fmt: on


SETTINGS: dict[str, Setting[Any]] = {row.name: row for row in vars(Table).values() if isinstance(row, Setting)}
