"""Everything that a host starts by itself. The controller decides which of it may run in a weakened boot."""

from __future__ import annotations

import os
import pwd
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import ROOT, read
from . import commands, listeners, services

if TYPE_CHECKING:
    from ..records.survey import Startup, Unit

_PULLS = ("Wants", "Requires", "BindsTo", "Upholds", "Triggers")
_PROPERTIES = ("Id", "Names", "LoadState", "ActiveState", "Before", *_PULLS)
# Where sysvinit and OpenRC link the scripts of an ordinary boot, and where runit and s6 keep their services.
_LINKS = ("etc/rc[2-5].d/S*", "etc/runlevels/default/*")
_SUPERVISED = ("etc/service/*/run", "var/service/*/run")
_INITTAB_ENTRY = re.compile(r"^([^#:\s]*):(\w*):(?:respawn|askfirst|once|wait):[-+@ ]*(\S.*)", re.MULTILINE)


def describe(root: Path = ROOT) -> Startup:
    """Describe the init system, its units and the listeners. This needs root.

    `init` is `systemd`, `inittab` or `other`.
    """
    found = listeners.add_owners(listeners.list_reachable(root), root)
    if not services.has_systemd(root):
        return {
            "init": "inittab" if (root / "etc/inittab").exists() else "other",
            "units": list_scripts(root),
            "listeners": found,
        }
    kinds = [f"*.{kind}" for kind in (*services.KINDS, "target")]
    shown = commands.read_output("systemctl", "show", "--all", f"--property={','.join(_PROPERTIES)}", "--", *kinds)
    return {"init": "systemd", "units": parse_units(shown), "lingering": _list_lingering(root), "listeners": found}


def parse_units(shown: str) -> dict[str, Unit]:
    """Parse `systemctl show`. Return the units that run now, or that a boot starts."""
    blocks = [dict(line.partition("=")[::2] for line in block.splitlines()) for block in shown.split("\n\n")]
    loaded = {block["Id"]: block for block in blocks if block.get("LoadState") == "loaded"}

    def words(unit: str, *properties: str) -> list[str]:
        # systemctl quotes a name that has an escaped character.
        typed = (word for name in properties for word in loaded[unit].get(name, "").split())
        return sorted({word.strip('"').replace("\\\\", "\\") for word in typed})

    due = [unit for unit in loaded if loaded[unit]["ActiveState"] != "inactive"]
    due += [unit for unit in loaded if "default.target" in words(unit, "Names")]
    started = set(due)
    while due:
        pulled = [unit for unit in words(due.pop(), *_PULLS) if unit in loaded and unit not in started]
        started.update(pulled)
        due += pulled
    return {
        unit: {
            "names": words(unit, "Names"),
            "requires": words(unit, "Requires", "BindsTo", "Triggers"),
            "before": words(unit, "Before"),
        }
        for unit in sorted(started)
        if not unit.endswith(".target")
    }


def list_scripts(root: Path = ROOT) -> dict[str, Unit]:
    """List what a boot starts without systemd. Only a shell script in /etc/init.d can be kept off for one boot."""
    linked = {_get_script_name(link) for pattern in _LINKS for link in root.glob(pattern) if link.exists()}
    runs = (run for pattern in _SUPERVISED for run in root.glob(pattern))
    supervised = {run.parent.name for run in runs if not run.with_name("down").exists()}
    names = {name: [name] for name in linked | supervised} | _read_inittab(root)
    return {
        name: {"names": names[name], "requires": [], "before": [], "can_hold": name in linked and _is_shell(name, root)}
        for name in sorted(names)
    }


def _get_script_name(link: Path) -> str:
    return Path(os.readlink(link)).name if link.is_symlink() else re.sub(r"^S\d+", "", link.name)


def _read_inittab(root: Path) -> dict[str, list[str]]:
    """Map each entry to its names: its id and its program. BusyBox's entries may lack an id, and lack run levels."""
    entries = {}
    for key, levels, command in _INITTAB_ENTRY.findall(read(root / "etc/inittab") or ""):
        if re.search("^$|[2-5]", levels) and "/var/lib/sidelab/" not in command:
            program = Path(command.split()[0]).name
            name = f"inittab:{key or program}"
            entries[name] = [name, program]
    return entries


def _is_shell(name: str, root: Path) -> bool:
    first = (read(root / services.INIT_SCRIPTS / name) or "").partition("\n")[0]
    return bool(re.match(r"#!.*\b(sh|bash|dash|openrc-run|init-d-script)\b", first))


def _list_lingering(root: Path) -> list[str]:
    """List the systemd managers of the users whose own services start at boot."""
    units = []
    with suppress(OSError):
        for name in sorted(os.listdir(root / "var/lib/systemd/linger")):
            with suppress(KeyError):
                units.append(f"user@{pwd.getpwnam(name).pw_uid}.service")
    return units
