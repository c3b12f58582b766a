"""Guards: the files that keep services off in a trial's boot, and the watchdog's files.

The journal lists them like the boot entry. A restore removes the entry first, so an armed entry always has them.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import cmdline, files
from .errors import HostError
from .files import ROOT
from .journal import Journal
from .observe import commands, services, startup

DROP_GUARD, DROP_LINES, RELEASE_SERVICES = ACTIONS = ("drop_guard", "drop_lines", "release_services")
UNITS = "etc/systemd/system"
# Last in order, so that no other drop-in resets its conditions.
DROP_IN = "zz-sidelab.conf"
# While this file exists, stock boots keep the services off too, because a changed BIOS weakens every boot.
EVERY_BOOT = "etc/sidelab-hold"
# This file marks a stock boot that has kept services off.
HELD_BOOT = "run/sidelab-held"
# A condition and not a mask: a masked unit that the default target requires would stop the whole boot.
_DROP_IN_TEXT = f"""\
# Sidelab keeps this unit off while the host runs a trial, and removes this file afterwards.
[Unit]
ConditionKernelCommandLine=!{cmdline.TRIAL_OPTION}
ConditionPathExists=!/{EVERY_BOOT}
"""
_SCRIPT_LINE = f"if grep -qF {cmdline.TRIAL_OPTION}= /proc/cmdline || [ -e /{EVERY_BOOT} ]; then exit 0; fi"

# `off`: the services to keep off. `keep`: patterns for all that may run, or None if anything else may.
# `ports`: those that kept services are known to listen on. `every_boot`: whether to hold the stock entry's boots too.
Holding = Mapping[str, Any]


def hold_services(holding: Holding, root: Path = ROOT) -> None:
    """Keep services off in later boots. The running ones are left alone."""
    journal = Journal(root)
    journal.remember(RELEASE_SERVICES, root)
    if services.has_systemd(root):
        missing = [path for path in _list_drop_ins(holding, root) if not path.exists()]
        for path in missing:
            path.parent.mkdir(exist_ok=True)
            path.write_text(_DROP_IN_TEXT)
            # The proof looks for it as the login user, whatever root's umask is.
            path.parent.chmod(path.parent.stat().st_mode | 0o055)
            path.chmod(0o644)
        if missing:
            os.sync()
    else:
        names = {*holding["off"], *(name for name, can_hold in _find_not_kept(holding, root).items() if can_hold)}
        for script in filter(Path.exists, (root / services.INIT_SCRIPTS / name for name in sorted(names))):
            _rewrite(script, lambda lines: [lines[0], _SCRIPT_LINE, *lines[1:]], _SCRIPT_LINE)
    if holding["every_boot"]:
        files.replace(root / EVERY_BOOT, b"Sidelab keeps services off until it has put the BIOS back.\n")


def holds_every_boot(root: Path = ROOT) -> bool:
    return (root / EVERY_BOOT).exists()


def not_held(holding: Holding, root: Path = ROOT) -> list[str]:
    """Return the services that this boot has not kept off."""
    if not services.has_systemd(root):
        return [name for name in _find_not_kept(holding, root) if not _is_guarded(root / services.INIT_SCRIPTS / name)]
    off = holding["off"]
    return [unit for unit in off if services.is_running(unit, root) or not _locate_drop_in(unit, root).exists()]


def write(path: Path, text: str) -> bool:
    """Write a guard file, and record it in the journal. Return whether the file changed."""
    if files.content(path) == text.encode():
        return False
    Journal().remember(DROP_GUARD, path)
    files.replace(path, text.encode())
    return True


def add_line(path: Path, line: str) -> None:
    """Add a line at the top of a file. It must name a file in /var/lib/sidelab, by which `undo` finds it."""
    Journal().remember(DROP_LINES, path)
    _rewrite(path, lambda lines: [line, *lines], line)


def undo(action: str, path: Path) -> None:
    if action == DROP_GUARD:
        path.unlink(missing_ok=True)
    elif action == DROP_LINES:
        _rewrite(path, lambda lines: [line for line in lines if "/var/lib/sidelab/" not in line])
    else:
        _release_services(path)


def _release_services(root: Path) -> None:
    if holds_every_boot(root):
        # Write the marker first, so that the need for a reboot is known even after an interruption.
        (root / HELD_BOOT).touch()
        (root / EVERY_BOOT).unlink()
    for path in sorted((root / UNITS).glob(f"*.d/{DROP_IN}")):
        path.unlink()
        with contextlib.suppress(OSError):
            path.parent.rmdir()
    for script in (root / services.INIT_SCRIPTS).glob("*"):
        if _is_guarded(script):
            _rewrite(script, lambda lines: [line for line in lines if line != _SCRIPT_LINE])


def reload_units() -> None:
    """Reload systemd. Otherwise it warns about each unit whose drop-in has been removed."""
    if services.has_systemd():
        with contextlib.suppress(HostError):
            commands.read_output("systemctl", "daemon-reload")


def _find_not_kept(holding: Holding, root: Path) -> dict[str, bool]:
    """Map each service that is not kept to whether it can be held off. For hosts without systemd.

    This includes services that were enabled after the plan was made.
    """
    keep: Sequence[str] | None = holding["keep"]
    if keep is None:
        return {}
    scripts = startup.list_scripts(root).items()
    return {
        name: unit["can_hold"] for name, unit in scripts if not any(services.matches(n, keep) for n in unit["names"])
    }


def _is_guarded(script: Path) -> bool:
    """Return whether a script has our line. A script that only root may read counts: root has added the line."""
    if script.is_file() and not os.access(script, os.R_OK):
        return True
    return script.is_file() and _SCRIPT_LINE.encode() in script.read_bytes()


def _list_drop_ins(holding: Holding, root: Path) -> Iterator[Path]:
    """List the drop-ins that are needed, including those for units that were enabled after the plan was made."""
    keep: Sequence[str] | None = holding["keep"]
    since = [] if keep is None else [unit for unit in services.list_enabled(root) if not services.matches(unit, keep)]
    return (_locate_drop_in(unit, root) for unit in sorted({*holding["off"], *since}))


def _locate_drop_in(unit: str, root: Path) -> Path:
    return root / UNITS / f"{unit}.d" / DROP_IN


def _rewrite(path: Path, change: Callable[[list[str]], list[str]], unless_there: str | None = None) -> None:
    lines = path.read_bytes().decode(errors="surrogateescape").split("\n")
    if unless_there not in lines:
        files.replace(path, "\n".join(change(lines)).encode(errors="surrogateescape"))
