"""A host's services by name: which exist, which are enabled, and whether the masked ones stayed off."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import ROOT
from . import commands

if TYPE_CHECKING:
    from ..records.survey import Services

# Units that download or install updates by themselves. They add noise, and could change the kernel.
UPDATERS = (
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "unattended-upgrades.service",
    "pve-daily-update.timer",
    "dnf-automatic.timer",
    "dnf-automatic-download.timer",
    "dnf-automatic-install.timer",
    "dnf-makecache.timer",
    "dnf5-automatic.timer",
    "dnf5-makecache.timer",
    "os-update.timer",
    "transactional-update.timer",
    "fwupd-refresh.timer",
)
UNIT_FOLDERS = ("etc/systemd/system", "usr/lib/systemd/system", "lib/systemd/system")
INIT_SCRIPTS = "etc/init.d"
# The kinds of unit that run a program, or start one.
KINDS = ("service", "socket", "timer", "path")
_USUAL_TARGETS = ("multi-user", "graphical", "default", "sockets", "timers", "paths")


def has_systemd(root: Path = ROOT) -> bool:
    return (root / "run/systemd/system").is_dir()


def describe(named: Sequence[str], root: Path = ROOT) -> Services | None:
    """Return the installed updaters, or None without systemd.

    Also map each name to its real unit, or to None if there is none: masking an alias would stop nothing.
    """
    if not has_systemd(root):
        return None
    updaters = [unit for unit in UPDATERS if any((root / folder / unit).exists() for folder in UNIT_FOLDERS)]
    return {"updaters": updaters, "named": {name: _resolve_alias(name) for name in named}}


def list_enabled(root: Path = ROOT) -> list[str]:
    """List the units that are linked to the targets of an ordinary boot."""
    folder = root / UNIT_FOLDERS[0]
    targets = {*_USUAL_TARGETS, (folder / "default.target").resolve().stem}
    links = (link.name for target in targets for link in folder.glob(f"{target}.target.*s/*"))
    return sorted({name for name in links if name.rpartition(".")[2] in KINDS})


def stem(name: str) -> str:
    """Remove the kind from a name: `postgresql@15-main.service` gives `postgresql@15-main`."""
    before, _, kind = name.rpartition(".")
    return before if before and kind in KINDS else name


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Match a unit. A pattern without a kind matches every kind of unit of that name, and their instances."""
    forms = {name, stem(name), stem(name).partition("@")[0]}
    return any(
        any(form.startswith(pattern[:-1]) for form in forms) if pattern.endswith("*") else pattern in forms
        for pattern in patterns
    )


def masking(unit: str) -> str:
    """Return the kernel option that keeps a unit off for one boot."""
    return f"systemd.mask={unit}"


def is_running(unit: str, root: Path = ROOT) -> bool:
    return os.path.lexists(root / f"run/systemd/units/invocation:{unit}")


def not_held(units: Sequence[str], root: Path = ROOT) -> list[str]:
    """Return the units that this boot has not masked, or that run although they are masked."""
    masks = [root / "run/systemd" / folder for folder in ("generator.early", "generator")]
    masked = {unit for unit in units if any(os.path.realpath(folder / unit) == os.devnull for folder in masks)}
    return [unit for unit in units if unit not in masked or is_running(unit, root)]


def _resolve_alias(name: str) -> str | None:
    shown = commands.read_output("systemctl", "show", "--property=Id,LoadState", "--", name)
    properties = dict(line.partition("=")[::2] for line in shown.splitlines())
    return None if properties.get("LoadState") == "not-found" else properties.get("Id")
