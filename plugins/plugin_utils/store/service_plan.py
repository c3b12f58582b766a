"""Which services a host's trial boots start, and which they keep off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.observe.services import matches, stem
from ..common.text import some
from ..settings.base_system import read_base_names


@dataclass(frozen=True)
class ServicePlan:
    # The configs that may leave the host less protected than stock.
    weakened_by: list[str] = field(default_factory=list)
    # Masked on the trial's command line; on Windows, disabled for one boot.
    masked: list[str] = field(default_factory=list)
    # `off` is kept off by a file on the host. `on` is what still starts.
    off: list[str] = field(default_factory=list)
    on: list[str] = field(default_factory=list)
    # The names in sidelab_keep_services.
    kept: list[str] = field(default_factory=list)
    ports: list[str] = field(default_factory=list)
    every_boot: bool = False
    notes: list[str] = field(default_factory=list)

    def for_host(self) -> dict[str, Any] | None:
        """Return the plan in the format that module_utils/guards.py reads."""
        if not (self.weakened_by or self.off):
            return None
        keep = [*self.on, *self.kept, *read_base_names().linux] if self.weakened_by else None
        return {"off": self.off, "keep": keep, "ports": self.ports, "every_boot": self.every_boot}

    def describe(self) -> Iterator[str]:
        off = _shown([*self.masked, *self.off])
        if not self.weakened_by:
            yield "no config weakens it, so its services start in trial boots" + (f", except {off}" if off else "")
            return
        weakened = some([f"'{name}'" for name in self.weakened_by], 3)
        yield f"{weakened} may leave it less protected than stock, so its trial boots start only the base system"
        if self.on or off:
            yield f"  started: {_shown(self.on) or 'no service'}"
            yield f"  kept off: {off or 'no service'}"
        else:
            yield "  no services were found"
        if self.every_boot:
            yield "  they stay off in every boot until its BIOS is back, which takes one more reboot"
        yield from (f"note: {note}" for note in self.notes)


def _shown(units: Sequence[str]) -> str:
    """Join the units' names. systemd's own dozens of units are shown as one."""
    names = {"systemd-*" if name.startswith("systemd-") and not _is_exception(name) else stem(name) for name in units}
    return ", ".join(sorted(names))


def _is_exception(name: str) -> bool:
    return matches(name, read_base_names().linux_exceptions)
