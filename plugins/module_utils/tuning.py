"""The CPU's governor and turbo, set for a trial and put back afterwards."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from . import files
from .errors import HostError
from .files import CPU, ROOT, read

# A reboot undoes the settings, and takes this record with them.
JOURNAL = "run/sidelab-tuning.json"


def observe(root: Path = ROOT) -> dict[str, Any]:
    switches = _turbo_switches(root)
    return {
        "governors": sorted({read(policy / "scaling_governor") or "" for policy in _policies(root)}),
        "turbo": any(read(path) == on for path, on in switches.items()) if switches else None,
    }


def offered_governors(root: Path = ROOT) -> list[str]:
    offers = [set((read(policy / "scaling_available_governors") or "").split()) for policy in _policies(root)]
    return sorted(set.intersection(*offers)) if offers else []


def touched(root: Path = ROOT) -> bool:
    return (root / JOURNAL).exists()


def apply(governor: str | None, turbo: bool | None, dry_run: bool, root: Path = ROOT) -> bool:
    wanted = {policy / "scaling_governor": governor for policy in _policies(root) if governor}
    if turbo is not None:
        wanted.update({path: on if turbo else str(1 - int(on)) for path, on in _turbo_switches(root).items()})
    changes = {path: value for path, value in wanted.items() if read(path) != value}
    if changes and not dry_run:
        # A change of governor may also change this preference, so it is put back after the governor.
        preferences = [path.with_name("energy_performance_preference") for path in changes]
        originals = {str(path): read(path) for path in [*changes, *preferences] if path.exists()}
        files.replace(root / JOURNAL, json.dumps({**originals, **_journal(root)}).encode())
        for path, value in changes.items():
            _write(path, value)
    return bool(changes)


def restore(dry_run: bool, root: Path = ROOT) -> bool:
    originals = _journal(root)
    if not dry_run:
        for path, value in originals.items():
            if read(Path(path)) != value:
                _write(Path(path), value)
        (root / JOURNAL).unlink(missing_ok=True)
    return bool(originals)


def _journal(root: Path) -> dict[str, str]:
    originals: dict[str, str] = json.loads(read(root / JOURNAL) or "{}")
    return originals


def _write(path: Path, value: str) -> None:
    try:
        path.write_text(value)
    except OSError as error:
        raise HostError(f"the kernel refused {value} for {path}: {error.strerror}. Does the BIOS forbid it?") from None
    if read(path) != value:
        raise HostError(f"{path} reads {read(path)} after it was set to {value}")


def _policies(root: Path) -> list[Path]:
    """The policy of an offline CPU cannot be read."""
    return [policy for policy in sorted((root / CPU).glob("cpufreq/policy*")) if read(policy / "scaling_governor")]


def _turbo_switches(root: Path) -> dict[Path, str]:
    """Each switch, with the value that means on."""
    for path, on in (("intel_pstate/no_turbo", "0"), ("cpufreq/boost", "1")):
        if (root / CPU / path).exists():
            return {root / CPU / path: on}
    return {policy / "boost": "1" for policy in _policies(root) if (policy / "boost").exists()}
