"""Which of a host's services start in its trials' boots, and which stay off."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.observe import listeners
from ...module_utils.observe.services import matches, stem
from ..fleet.base_system import base_names, find_base
from ..fleet.care import Care
from ..model.config import Config
from ..model.errors import HostRefusedError
from ..model.text import some
from . import weakening

Survey = Mapping[str, Any]
_NO_STARTUP: dict[str, Any] = {"init": "other", "units": {}, "listeners": []}


@dataclass(frozen=True)
class ServicePlan:
    # The configs that may leave the host less protected than stock.
    weakened_by: list[str] = field(default_factory=list)
    # Masked on the trial's command line; on Windows, disabled for one boot.
    masked: list[str] = field(default_factory=list)
    # Kept off by a file on the host, and what is left to start.
    off: list[str] = field(default_factory=list)
    on: list[str] = field(default_factory=list)
    # As the user named them.
    kept: list[str] = field(default_factory=list)
    ports: list[str] = field(default_factory=list)
    every_boot: bool = False
    notes: list[str] = field(default_factory=list)

    def for_host(self) -> dict[str, Any] | None:
        """As module_utils/guards.py takes it."""
        if not (self.weakened_by or self.off):
            return None
        keep = [*self.on, *self.kept, *base_names().linux] if self.weakened_by else None
        return {"off": self.off, "keep": keep, "ports": self.ports, "every_boot": self.every_boot}

    def describe(self) -> Iterator[str]:
        off = _shown([*self.masked, *self.off])
        if not self.weakened_by:
            yield "no config weakens it, so its services start in trial boots" + (f", except {off}" if off else "")
            return
        weakened = some([f"'{name}'" for name in self.weakened_by], 3)
        yield f"{weakened} may leave it less protected than stock, so its trial boots start only the base system"
        yield f"  started: {_shown(self.on) or 'no service'}"
        yield f"  kept off: {off or 'no service'}"
        if self.every_boot:
            yield "  they stay off in every boot until its BIOS is back, which takes one more reboot"
        yield from (f"note: {note}" for note in self.notes)


def plan_services(configs: Sequence[Config], care: Care, survey: Survey) -> ServicePlan:
    startup = survey["boot"].get("startup", _NO_STARTUP)
    weakened_by = [config.name for config in configs if weakening.weakens(config, survey)]
    if survey["boot"].get("services") is None:
        masked, named = [], _named_scripts(care, startup)
    else:
        masked = named = _named_units(care, survey["boot"]["services"])
    if not weakened_by:
        return ServicePlan(masked=masked, off=sorted({*named} - {*masked}))
    units, fold = startup["units"], str.casefold if startup["init"] == "windows" else str
    keep = [*map(fold, care.keep_services)]
    kept = {name for name, unit in units.items() if any(matches(fold(alias), keep) for alias in unit["names"])}
    on = (find_base(startup) | kept) - {*named}
    others = sorted(name for name in units.keys() - on if fold(name) not in map(fold, named))
    if startup["init"] == "systemd":
        _require_what_they_need(sorted(kept & on), others, units)
    else:
        _require_named(others, [*on, *named], care, startup, weakened_by[0])
    patterns = [*on, *care.keep_services, *base_names().linux]
    seen = [*(alias for unit in units.values() for alias in unit["names"]), *_programs(startup)]
    absent = [name for name in care.keep_services if not any(matches(fold(each), [fold(name)]) for each in seen)]
    return ServicePlan(
        weakened_by,
        masked,
        off=sorted({*others, *named} - {*masked}),
        on=sorted(on),
        kept=care.keep_services,
        ports=_allowed_ports(startup, patterns, [*others, *named]),
        every_boot=startup["init"] != "windows" and any(weakening.lasts(config, survey) for config in configs),
        notes=[f"sidelab_keep_services names {some(absent)}, which it does not start"] if absent else [],
    )


def _named_units(care: Care, units: Mapping[str, Any]) -> list[str]:
    if unknown := [name for name in care.services if not units["named"].get(name)]:
        raise HostRefusedError(
            f"sidelab_services: it has no {some(unknown)}. Correct the name, or set the list for its group"
        )
    return sorted({*filter(None, map(units["named"].get, care.services)), *units["updaters"]})


def _named_scripts(care: Care, startup: Mapping[str, Any]) -> list[str]:
    """Without systemd. A program that no script starts is not expected in a new boot, and the proof looks for it."""
    names, scripts = [*map(stem, care.services)], startup["units"]
    if unknown := [name for name in names if name not in scripts and name not in _programs(startup)]:
        raise HostRefusedError(
            f"sidelab_services: it has no {some(unknown)}. Correct the name, or set the list for its group. "
            f"It starts: {some([*scripts], 30) or 'no script'}"
        )
    if loose := [name for name in names if name in scripts and not scripts[name]["can_hold"]]:
        raise HostRefusedError(f"sidelab_services: {_cannot_hold(loose)}, and leave it out of the list")
    return names


def _cannot_hold(names: list[str]) -> str:
    return (
        f"Sidelab cannot keep {some(names)} off for one boot, as it can a systemd unit or a shell script in "
        "/etc/init.d. Disable it yourself for the run"
    )


def _require_what_they_need(kept: Sequence[str], off: Sequence[str], units: Mapping[str, Any]) -> None:
    for name in kept:
        if needed := [stem(other) for other in units[name]["requires"] if other in off]:
            raise HostRefusedError(
                f"sidelab_keep_services: {name} needs {some(needed)}, which would stay off. "
                "Add that to the list too, if it may run in a weakened boot"
            )


def _require_named(
    scripts: Sequence[str], decided: Sequence[str], care: Care, startup: Mapping[str, Any], config: str
) -> None:
    patterns = [*decided, *care.keep_services, *base_names().linux]
    serving = [each for each in startup["listeners"] if each["program"] and not listeners.is_kept(each, patterns)]
    if unnamed := sorted({*scripts, *(each["program"] for each in serving)}):
        lacks = "it runs Windows" if startup["init"] == "windows" else "it has no systemd"
        loose = [name for name in scripts if startup["units"][name].get("can_hold") is False]
        raise HostRefusedError(
            f"config '{config}' may leave it less protected than stock, and {lacks}, so you must decide about "
            f"these services: {', '.join(unnamed)}. Name each in sidelab_services to keep it off in trial boots, "
            "or in sidelab_keep_services to let it run there"
            + (f". {_cannot_hold(loose)}, or keep it" if loose else "")
        )


def _programs(startup: Mapping[str, Any]) -> list[str]:
    return [each["program"] for each in startup["listeners"] if each["program"]]


def _allowed_ports(startup: Mapping[str, Any], patterns: Sequence[str], off: Sequence[str]) -> list[str]:
    """The proof need not look for the owners of these. One that even root saw no owner of is the kernel's."""
    left = [each for each in startup["listeners"] if each["unit"] not in off and each["program"] not in off]
    return sorted({each["port"] for each in left if listeners.is_kept(each, patterns) or not listeners.owner_of(each)})


def _shown(units: Sequence[str]) -> str:
    """systemd has dozens of units of its own."""
    names = {"systemd-*" if name.startswith("systemd-") and not _is_exception(name) else stem(name) for name in units}
    return ", ".join(sorted(names))


def _is_exception(name: str) -> bool:
    return matches(name, base_names().linux_exceptions)
