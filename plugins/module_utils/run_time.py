"""The kinds of switch that root sets in the running kernel.

Each kind is a module with NAME, `observe`, `touched`, `apply` and `restore`. It keeps its journal under /run, because a
reboot undoes its changes.
"""

from __future__ import annotations

from pathlib import Path
from typing import cast

from . import sysfs, tuning
from .errors import HostError
from .files import ROOT

# In the order in which they are put back. A CPU must be online before its governor can be.
KINDS = {"sysfs": sysfs, "tuning": tuning}


class RunTimeFields(sysfs.SysfsFields, tuning.TuningFields):
    """The part of a state that root can change in the running kernel."""


def observe(root: Path = ROOT) -> RunTimeFields:
    """Return every kind's fields for the running state."""
    return cast(RunTimeFields, {name: value for kind in KINDS.values() for name, value in kind.observe(root).items()})


def list_touched(root: Path = ROOT) -> list[str]:
    """Name the kinds that a run has set and not put back."""
    return [kind.NAME for kind in KINDS.values() if kind.touched(root)]


def restore_all(dry_run: bool, root: Path = ROOT) -> bool:
    """Return whether anything was to be put back. One kind's failure does not stop the next."""
    changed, failures = False, []
    for kind in KINDS.values():
        try:
            changed |= kind.touched(root) and kind.restore(dry_run, root)
        except (HostError, OSError) as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return changed
