"""Did each of Windows' switches do what it says? The running kernel answers; the registry can only explain."""

from collections.abc import Iterator

from ..common.config import Config
from ..common.findings import Finding
from ..common.systems import AMD
from ..common.values import as_typed
from ..mitigations.status import read_all
from ..mitigations.windows import lines, seen, switches
from .states import State


def of_switches(config: Config, state: State) -> Iterator[Finding]:
    if config.windows is None:
        return
    written, found = switches.encode(config.windows), state["windows"]["registry"]
    if any(found.get(name) != value for name, value in written.items()):
        held = switches.shown({name: found.get(name) for name in written}) or "no values"
        yield Finding(
            f"the registry held {held} at start-up, not {switches.shown(written)}: a policy or an agent overwrites "
            "them. Exempt the host for the run"
        )
    implied = {"spectre_v2": True, "meltdown": True, "ssbd": False} | dict.fromkeys(
        switches.brought(config.windows), True
    )
    for name, wanted in (implied | config.windows).items():
        # A config's own `expect` outranks what its switches imply.
        if isinstance(wanted, bool) and not (wanted and switches.known()[name].line in config.expect):
            yield from _of_switch(name, wanted, name in config.windows, state)
    if all(config.windows.get(name) is False for name in switches.BASE):
        named = {switches.known()[name].line for name in config.windows}
        for reading in read_all(state["vulnerabilities"]).values():
            if reading.running and reading.name not in named:
                yield Finding(f"one mitigation stays on: {reading.name} reads '{reading.raw}'", caveat=True)


def marks(state: State) -> tuple[object, ...]:
    """What tells two boots apart beyond their lines."""
    own = state["windows"]
    # That the kernel's words show this bit is the least certain, so it counts by itself.
    user_to_kernel = switches.is_moved("user_to_kernel", own["registry"])
    return *sorted(own["words"].items()), own["vendor"] == AMD and user_to_kernel


def _of_switch(name: str, wanted: bool, named: bool, state: State) -> Iterator[Finding]:
    on, reading = seen.is_on(name, state), seen.reading_of(name, state)
    if on is wanted or not seen.applies(name, state):
        return
    switch, says = f"{name}={as_typed(wanted)}", seen.says(name, state)
    if on is None:
        # Where Windows does not know a mitigation, it does not run it.
        if named and (wanted or name == "tsx"):
            yield Finding(f"{switch} cannot be proven: {says}")
    elif not wanted and reading and (reading.locked or reading.free or (name == "gds" and state["windows"]["guest"])):
        yield Finding(f"{switch} cannot turn this mitigation off: {says}", caveat=True)
    elif wanted and not named and _is_beyond_the_host(name, state):
        yield Finding(f"{switch} has nothing to turn on, so its cost is not included: {says}", caveat=True)
    else:
        yield Finding(f"{switch} did not take effect: {says}")


def _is_beyond_the_host(name: str, state: State) -> bool:
    """An old BIOS is a state worth measuring. Microcode that is there and unused is not what was asked for."""
    reading = seen.reading_of(name, state)
    raw = (reading and reading.raw) or ""
    return "policy" not in raw and (raw.startswith(lines.NO_MICROCODE) or lines.NO_UPDATE in raw)
