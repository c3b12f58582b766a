"""The settings that protect a fleet while it is measured."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..common import clock, values
from ..common.errors import InputError
from ..common.systems import LINUX, WINDOWS

MAX_HOSTS = 1_000_000
MIN_LEASE_S = 10
_UNIT_KINDS = ("service", "socket", "timer", "path", "target", "mount", "automount")
# Without these the host could not be reached in a trial's boot.
_VITAL = re.compile(r"(sshd?|networking|NetworkManager|systemd-networkd|wicked|dbus|basic|sysinit|multi-user)\.\w+")


@dataclass(frozen=True)
class Limit:
    number: float
    is_percent: bool

    def count_among(self, hosts: int) -> int:
        return max(1, int(self.number * hosts / 100 if self.is_percent else self.number))


@dataclass(frozen=True)
class FleetLimits:
    at_once: Limit | None
    max_lost: int
    drain: Path | None
    undrain: Path | None
    services: list[str]
    keep_services: list[str]
    guests_ok: bool
    # As typed: what it means depends on when the run starts.
    deadline: str | None
    lease_s: float
    pause_s: float
    hook_s: float


def at_once(typed: object) -> Limit:
    if not str(typed).strip().endswith("%"):
        return Limit(values.integer(typed, 1, MAX_HOSTS), is_percent=False)
    percent = values.number(typed, unit="%")
    if not 0 < percent <= 100:
        raise InputError(f"'{typed}' is not a percentage above 0 and up to 100")
    return Limit(percent, is_percent=True)


def hook(typed: object, project: Path) -> Path:
    path = project / Path(values.text(typed)).expanduser()
    if not path.is_file():
        raise InputError(f"{path} is not a file of Ansible tasks. Relative paths start where ansible-playbook runs")
    return path


def services(typed: object, system: str = LINUX) -> list[str]:
    names = _service_names(typed, system)
    units = [name if name.rpartition(".")[2] in _UNIT_KINDS and "." in name else f"{name}.service" for name in names]
    for name, unit in zip(names, units, strict=True):
        if _VITAL.fullmatch(unit):
            raise InputError(f"without '{name}' the host could not be reached. Leave it out")
    return sorted(set(units))


def keep_services(typed: object, off: Sequence[str], system: str = LINUX) -> list[str]:
    """A name without a kind also stands for the socket and timer of that name."""
    names = sorted({*_service_names(typed, system)})
    if both := [name for name in names if name in off or f"{name}.service" in off]:
        raise InputError(f"'{both[0]}' is in sidelab_services too, which keeps it off. Name it in one list only")
    return names


def _service_names(typed: object, system: str) -> list[str]:
    """The name of a service of Windows may hold a space."""
    texts = [values.text(item).strip() for item in values.items(typed)]
    names = (
        texts if system == WINDOWS and isinstance(typed, list) else [name for text in texts for name in text.split()]
    )
    for name in names:
        if not re.fullmatch(
            r"\w[\w:@.+-]{0,200}", re.sub(r"[$ ()]", "_", name) if system == WINDOWS else name, re.ASCII
        ):
            raise InputError(f"'{name}' is not the name of a service. Name each one in full, as systemctl lists it")
    return names


def deadline(typed: object) -> str:
    """One that has passed is no fault here: the hosts must still be restored after it."""
    clock.parse_deadline(typed, time.time())
    return typed.isoformat() if isinstance(typed, date) else str(typed).strip()


def lease_s(typed: object) -> float:
    if (seconds := values.seconds(typed)) < MIN_LEASE_S:
        raise InputError(f"a lease of less than {MIN_LEASE_S} s would run out between two steps. Try 4m")
    return seconds
