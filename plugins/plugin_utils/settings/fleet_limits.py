"""The settings that protect a fleet while it is measured."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..common import clock, values
from ..common.errors import InputError
from ..common.systems import WINDOWS

MAX_HOSTS = 1_000_000
MIN_LEASE_S = 10
_UNIT_KINDS = ("service", "socket", "timer", "path", "target", "mount", "automount")
# Without these the host could not be reached in a trial's boot.
_VITAL = re.compile(r"(sshd?|networking|NetworkManager|systemd-networkd|wicked|dbus|basic|sysinit|multi-user)\.\w+")


@dataclass(frozen=True)
class Limit:
    """A number of hosts, or a percentage of them."""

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
    # A name without a suffix also means the socket and the timer of that name.
    keep_services: list[str]
    guests_ok: bool
    # Kept as text, because the moment that '06:00' or 8h means depends on when the run starts.
    deadline: str | None
    lease_s: float
    pause_s: float
    hook_s: float


def parse_at_once(typed: object) -> Limit:
    if not str(typed).strip().endswith("%"):
        return Limit(values.integer(typed, 1, MAX_HOSTS), is_percent=False)
    percent = values.number(typed, unit="%")
    if not 0 < percent <= 100:
        raise InputError(f"'{typed}' is not a percentage above 0 and up to 100", code="out-of-range")
    return Limit(percent, is_percent=True)


def require_hook(path: Path) -> Path:
    if not path.is_file():
        raise InputError(
            f"{path} is not a file of Ansible tasks. Relative paths start where ansible-playbook runs",
            code="not-a-file",
        )
    return path


def parse_services(typed: object, system: str) -> list[str]:
    """Return the systemd units that are to stay off."""
    names = parse_service_names(typed, system)
    units = [name if name.rpartition(".")[2] in _UNIT_KINDS and "." in name else f"{name}.service" for name in names]
    for name, unit in zip(names, units, strict=True):
        if _VITAL.fullmatch(unit):
            raise InputError(f"without '{name}' the host could not be reached. Leave it out", code="vital-service")
    return sorted(set(units))


def require_not_off(kept: Sequence[str], off: Sequence[str]) -> None:
    if both := [name for name in kept if name in off or f"{name}.service" in off]:
        raise InputError(
            f"'{both[0]}' is in sidelab_services too, which keeps it off. Name it in one list only",
            code="services-conflict",
        )


def parse_service_names(typed: object, system: str) -> list[str]:
    """Split at commas and spaces. A list for Windows is not split, because its names can contain spaces."""
    texts = [values.text(item).strip() for item in values.items(typed)]
    names = (
        texts if system == WINDOWS and isinstance(typed, list) else [name for text in texts for name in text.split()]
    )
    for name in names:
        if not re.fullmatch(
            r"\w[\w:@.+-]{0,200}", re.sub(r"[$ ()]", "_", name) if system == WINDOWS else name, re.ASCII
        ):
            raise InputError(
                f"'{name}' is not the name of a service. Name each one in full, as systemctl lists it", code="bad-name"
            )
    return names


def parse_deadline(typed: object) -> str:
    """Check the deadline's form, and return it as text. It may have passed: hosts must still be restored after it."""
    clock.parse_deadline(typed, time.time())
    return typed.isoformat() if isinstance(typed, date) else str(typed).strip()


def parse_lease(typed: object) -> float:
    if (seconds := values.seconds(typed)) < MIN_LEASE_S:
        raise InputError(
            f"a lease of less than {MIN_LEASE_S} s would run out between two steps. Try 4m", code="too-small"
        )
    return seconds
