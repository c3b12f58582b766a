"""States and surveys of made-up hosts, in the kernel's own wording."""

from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.parsing import Settings
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import host_state

STOCK_LINE = "BOOT_IMAGE=/vmlinuz root=/dev/sda1 ro quiet"
CLEARING = "Mitigation: Clear CPU buffers; SMT vulnerable"
MITIGATED = {
    "meltdown": "Mitigation: PTI",
    "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
    "spectre_v2": "Mitigation: IBRS; IBPB: conditional; STIBP: conditional; BHI: Not affected",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    "l1tf": "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable",
    "mds": CLEARING,
    "tsx_async_abort": CLEARING,
    "mmio_stale_data": CLEARING,
    "itlb_multihit": "KVM: Mitigation: VMX disabled",
    "retbleed": "Mitigation: IBRS",
    "gather_data_sampling": "Mitigation: Microcode",
    "srbds": "Not affected",
}
UNMITIGATED = {
    **dict.fromkeys(MITIGATED, "Vulnerable"),
    "l1tf": "Mitigation: PTE Inversion; VMX: vulnerable",
    "mds": "Vulnerable; SMT vulnerable",
    "itlb_multihit": "KVM: Mitigation: VMX disabled",
    "srbds": "Not affected",
}
UNRESTRICTED = {"store_bypass": "thread vulnerable", "indirect_branch": "conditional enabled"}


def state(options="", lines=None, **changes):
    lines = MITIGATED if lines is None else lines
    return {
        "boot_id": "stock-boot",
        "kernel": "6.8.0",
        "arch": "x86_64",
        "cmdline": f"{STOCK_LINE} {options}".strip(),
        "vulnerabilities": dict(lines),
        "smt_control": "on",
        "smt_active": True,
        "online_cpus": 8,
        "microcode": ["0xf0"],
        "flags": ["pti"] if lines.get("meltdown") == "Mitigation: PTI" else [],
        "bios_version": "A15",
        "per_process": dict(UNRESTRICTED),
        **changes,
    }


def trial_state(cmdline, token, lines=None, **changes):
    """The state in a trial's own boot. `cmdline` has the config's options, or is None."""
    return state(" ".join([*(cmdline or []), f"sidelab.trial={token}"]), lines, boot_id=token, **changes)


def survey(stock=None, cpu="Example CPU", **boot):
    return {
        "machine": {
            "cpu": {"name": cpu, "flags": ["pcid"]},
            "topology": {"sockets": 1, "cores": 4, "threads": 8},
            "memory_mib": 16384,
            "dmi": dict.fromkeys(("sys_vendor", "product_name", "bios_vendor", "bios_version", "bios_date"), "x"),
            "system": "Debian",
            "container": False,
            "hypervisor": None,
            "emulated": False,
        },
        "state": stock or state(),
        "boot": {
            "loader": "grub",
            "touched": False,
            "work_dir_lasts": True,
            "hazards": [],
            "leftovers": [],
            "not_default": None,
            "fallback_options": ["panic=10"],
            **boot,
        },
        "unmet_needs": {},
    }


def settings(project=Path("/nonexistent"), local=False, **given):
    variables = {f"sidelab_{name}": value for name, value in given.items()}
    return Settings(variables, variables.get, project, local)


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return root


def mark_drained(folder):
    host_state.update(folder, lambda state: state.after(Event.LOCK).after(Event.DRAIN))


def mark_stock(folder):
    host_state.update(folder, lambda _: host_state.HostState())


def mark_refused(folder, reason):
    host_state.update(folder, lambda state: state.refusing(reason))
