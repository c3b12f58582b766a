"""The CPU's governor and turbo, set for a trial and put back afterwards."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from . import switch_files
from .errors import HostError
from .files import CPU, ROOT, read

NAME = "governor or turbo"
JOURNAL = "run/sidelab-tuning.json"
# Changing the governor may change this file too. It cannot be written while the governor is `performance`.
PREFERENCE = "energy_performance_preference"
_HINT = "Does the BIOS forbid it?"


class TuningFields(TypedDict, total=False):
    # Each governor that some CPU uses.
    governors: list[str]
    turbo: bool | None


def observe(root: Path = ROOT) -> TuningFields:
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


def apply(values: Mapping[str, Any], dry_run: bool, root: Path = ROOT) -> bool:
    governor, turbo = values.get("governor"), values.get("turbo")
    wanted = {policy / "scaling_governor": governor for policy in _policies(root) if governor}
    if turbo is not None:
        wanted.update({path: on if turbo else str(1 - int(on)) for path, on in _turbo_switches(root).items()})
    changes = {path: value for path, value in wanted.items() if read(path) != value}
    if changes and not dry_run:
        preferences = [path.with_name(PREFERENCE) for path in changes]
        originals = {str(path): read(path) for path in [*changes, *preferences] if path.exists()}
        switch_files.write_journal(root / JOURNAL, {**originals, **switch_files.read_journal(root / JOURNAL)})
        for path, value in changes.items():
            switch_files.write(path, value, _HINT)
    return bool(changes)


def restore(dry_run: bool, root: Path = ROOT) -> bool:
    originals = switch_files.read_journal(root / JOURNAL)
    if dry_run:
        return bool(originals)
    refusals = []
    for path in sorted(originals, key=lambda path: path.endswith(PREFERENCE)):
        try:
            if read(Path(path)) != originals[path]:
                switch_files.write(Path(path), originals[path], _HINT)
        except HostError as error:  # one CPU's refusal must not leave the others as we set them
            refusals.append(error)
    if refusals:
        raise refusals[0]
    (root / JOURNAL).unlink(missing_ok=True)
    return bool(originals)


def _policies(root: Path) -> list[Path]:
    """Return the cpufreq policies of the online CPUs. Those of offline CPUs cannot be read."""
    return [policy for policy in sorted((root / CPU).glob("cpufreq/policy*")) if read(policy / "scaling_governor")]


def _turbo_switches(root: Path) -> dict[Path, str]:
    """Map each turbo switch to the value that means on."""
    for path, on in (("intel_pstate/no_turbo", "0"), ("cpufreq/boost", "1")):
        # With intel_pstate switched off, its file is there but cannot be read.
        if read(root / CPU / path):
            return {root / CPU / path: on}
    return {policy / "boost": "1" for policy in _policies(root) if (policy / "boost").exists()}
