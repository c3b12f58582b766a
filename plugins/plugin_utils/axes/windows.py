"""The axis `windows`: the registry's mitigation switches for one boot. The running kernel proves them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..common.config import Config, Switches
from ..common.findings import Finding
from ..common.systems import AMD, WINDOWS
from ..common.text import some
from ..common.values import as_typed
from ..mitigations.status import read_all
from ..mitigations.windows import lines, seen, switches
from .axis import BEFORE_BOOT, Axis, Evidence, merge_mappings

# The switches that protect by being off.
_SAFER_OFF = ("smt", "tsx")

# How a config's summary names its switches. A samples CSV has no other sign of a host's system.
SUMMARY_START = "Windows: "


class WindowsAxis(Axis):
    key = "windows"
    systems = (WINDOWS,)
    counterpart = "cmdline"
    role = "windows_mitigations"
    stages = (BEFORE_BOOT,)

    def parse(self, typed: object) -> Switches:
        return switches.parse(typed)

    def merge(self, one: Config, other: Config) -> Switches:
        return switches.parse(merge_mappings("the Windows switch", one.windows or {}, other.windows or {}))

    def describe(self, config: Config) -> str:
        chosen = " ".join(f"{name}={as_typed(value)}" for name, value in (config.windows or {}).items())
        return f"{SUMMARY_START}{chosen or 'spectre_v2=on meltdown=on'}"

    def forecast(self, config: Config, state: State) -> Iterator[str]:
        chosen = config.windows or {}
        if idle := [name for name, at in chosen.items() if at is True and not seen.applies(name, state)]:
            yield f"in '{config.name}', {some(idle)} can do nothing on this CPU"
        if more := [name for name in switches.list_implied(chosen) if seen.applies(name, state)]:
            yield (
                f"'{config.name}' also turns on {some(more)}, as Microsoft's value does, and includes that cost. "
                f"To go without, add {more[0]}: false"
            )

    def weakens(self, config: Config, survey: Survey) -> bool:
        stock = {name: survey["state"]["windows"]["registry"].get(name) for name in switches.NAMES}
        before, after = _rate_switches(stock), _rate_switches(stock | switches.encode(config.windows or {}))
        return any(after[name] < before[name] for name in before)

    def needs_role(self, config: Config, configs: Sequence[Config], reboots: bool) -> bool:
        """Ask for the role in every trial boot: it also marks the boot as the trial's, and keeps services off."""
        return reboots

    def prove(self, config: Config, evidence: Evidence) -> Iterable[Finding]:
        return _check_switches(config, evidence.state)

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return ()


def _check_switches(config: Config, state: State) -> Iterator[Finding]:
    if config.windows is None:
        return
    written, found = switches.encode(config.windows), state["windows"]["registry"]
    if any(found.get(name) != value for name, value in written.items()):
        held = switches.format_registry({name: found.get(name) for name in written}) or "no values"
        yield Finding(
            f"the registry held {held} at start-up, not {switches.format_registry(written)}: "
            "a policy or an agent overwrites them. Exempt the host for the run"
        )
    implied = {"spectre_v2": True, "meltdown": True, "ssbd": False} | dict.fromkeys(
        switches.list_implied(config.windows), True
    )
    for name, wanted in (implied | config.windows).items():
        # A config's own `expect` outranks what its switches imply.
        if isinstance(wanted, bool) and not (wanted and switches.known()[name].line in config.expect):
            yield from _check_switch(name, wanted, config.windows, state)
    if all(config.windows.get(name) is False for name in switches.BASE):
        named = {switches.known()[name].line for name in config.windows}
        for reading in read_all(state["vulnerabilities"]).values():
            if reading.running and reading.name not in named:
                yield Finding(f"one mitigation stays on: {reading.name} reads '{reading.raw}'", caveat=True)


def list_marks(state: State) -> tuple[object, ...]:
    """Return what tells two boots apart beyond their status lines."""
    own = state["windows"]
    # We are least sure that Windows reports this bit, so the registry's value counts too.
    user_to_kernel = switches.is_moved("user_to_kernel", own["registry"])
    return *sorted(own["words"].items()), own["vendor"] == AMD and user_to_kernel


def _check_switch(name: str, wanted: bool, chosen: Switches, state: State) -> Iterator[Finding]:
    named = name in chosen
    on, reading = seen.is_on(name, state), seen.find_reading(name, state)
    if on is wanted or not seen.applies(name, state):
        return
    switch, says = f"{name}={as_typed(wanted)}", seen.describe_position(name, state)
    if on is None:
        # Where Windows does not know a mitigation, it does not run it.
        if named and (wanted or name == "tsx"):
            yield Finding(f"{switch} cannot be proven: {says}")
    elif not wanted and reading and (reading.locked or reading.free or (name == "gds" and state["windows"]["guest"])):
        yield Finding(f"{switch} cannot turn this mitigation off: {says}", caveat=True)
    elif name == "gds" and not wanted:
        # A config that turns off nothing else would report that this mitigation costs nothing.
        has_more = any(at is False and switches.known()[each].usually for each, at in chosen.items() if each != name)
        effect = "its cost is not included" if has_more else "its cost cannot be measured here"
        yield Finding(f"this Windows ignores {switch}, so {effect}: {says}", caveat=has_more)
    elif wanted and not named and _is_beyond_the_host(name, state):
        yield Finding(f"{switch} has nothing to turn on, so its cost is not included: {says}", caveat=True)
    else:
        yield Finding(f"{switch} did not take effect: {says}")


def _is_beyond_the_host(name: str, state: State) -> bool:
    """Tell whether the host lacks the microcode or the update for a switch. Such a host is still worth measuring."""
    reading = seen.find_reading(name, state)
    raw = (reading and reading.raw) or ""
    return "policy" not in raw and (raw.startswith(lines.NO_MICROCODE) or lines.NO_UPDATE in raw)


def _rate_switches(registry: Mapping[str, Any]) -> dict[str, int]:
    """Rate each switch: 2 where it protects, 0 where it does not, and 1 where the edition of Windows decides."""
    positions = {name: switch.usually for name, switch in switches.known().items()} | switches.decode_registry(registry)
    positions["tsx"] = not registry.get(switches.DISABLE_TSX)
    return {
        name: 1 if position == switches.DEFAULT else 0 if position == (name in _SAFER_OFF) else 2
        for name, position in positions.items()
    }
