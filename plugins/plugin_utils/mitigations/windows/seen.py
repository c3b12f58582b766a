"""Whether a switch is on in the running kernel, whatever the registry says."""

import re

from ....module_utils.records.state import State
from ..status import NOT_AFFECTED, PROTECTING, UNKNOWN, Reading, read
from . import switches


def find_reading(name: str, state: State) -> Reading | None:
    line = switches.known()[name].line or ""
    return read(line, state["vulnerabilities"][line]) if line in state["vulnerabilities"] else None


def applies(name: str, state: State) -> bool:
    """Return false if the switch is for another vendor's CPUs, or for a flaw that this CPU does not have."""
    reading = find_reading(name, state)
    ours = switches.known()[name].vendor in (None, state["windows"]["vendor"])
    return ours and not (reading and reading.status == NOT_AFFECTED)


def is_on(name: str, state: State) -> bool | None:
    """Return whether a switch is on, or None if it does not apply or the kernel does not say."""
    if not applies(name, state):
        return None
    if name in ("smt", "tsx"):
        on: bool | None = state["smt_active"] if name == "smt" else state["windows"]["tsx"]
        return on
    reading = find_reading(name, state)
    if reading is None or reading.status == UNKNOWN:
        return None
    return reading.status in PROTECTING and bool(re.search(switches.known()[name].shows or "", reading.raw or ""))


def describe_position(name: str, state: State) -> str:
    if name == "smt":
        return f"{state['online_cpus']} CPUs are online with SMT {'on' if state['smt_active'] else 'off'}"
    if name == "tsx" and (on := state["windows"]["tsx"]) is not None:
        return f"TSX is {'on' if on else 'off'}"
    reading = find_reading(name, state)
    return f"{reading.name} reads '{reading.raw}'" if reading else "this Windows does not report it"
