"""A host's life cycle, and its return to stock. The controller, `sidelab step` and the watchdog all use this code."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from .errors import HostError

# One reboot leaves a trial's boot. An entry that could not be disarmed takes one more to use up.
MAX_REBOOTS = 2


class Phase(str, Enum):
    IN_SERVICE = "in service"
    LOCKED = "locked"
    DRAINED = "drained"
    ARMED = "armed"
    IN_TRIAL = "in trial"
    RESTORING = "restoring"
    PROVEN_STOCK = "proven stock"
    LOST = "lost"


class Event(str, Enum):
    LOCK = "lock"
    DRAIN = "drain"
    ARM = "arm"
    START_TRIAL = "start a trial on"
    RESTORE = "restore"
    PROVE_STOCK = "prove the stock state of"
    RETURN = "return to service"
    LOSE = "lose"


class TransitionError(HostError):
    """An event is not allowed in the host's current phase."""


_TRIALS = (Phase.DRAINED, Phase.ARMED, Phase.IN_TRIAL)
# For each event: the phases in which it may happen, and the phase that follows.
_TRANSITIONS = {
    # A resumed run locks and drains again: somebody may have returned the host to service since.
    Event.LOCK: (tuple(Phase), Phase.LOCKED),
    Event.DRAIN: ((Phase.LOCKED,), Phase.DRAINED),
    Event.ARM: (_TRIALS, Phase.ARMED),
    Event.START_TRIAL: (_TRIALS, Phase.IN_TRIAL),
    Event.RESTORE: (tuple(Phase), Phase.RESTORING),
    Event.PROVE_STOCK: ((Phase.RESTORING, Phase.PROVEN_STOCK), Phase.PROVEN_STOCK),
    Event.RETURN: ((Phase.PROVEN_STOCK,), Phase.IN_SERVICE),
    Event.LOSE: (tuple(Phase), Phase.LOST),
}


def advance(phase: Phase, event: Event, touched: bool = False) -> Phase:
    """Return the next phase. `touched` says that the host runs a trial's boot or has a journal, whatever its phase."""
    allowed, following = _TRANSITIONS[event]
    if phase not in allowed:
        raise TransitionError(f"Sidelab does not {event.value} a host that is {phase.value}", code="wrong-phase")
    if touched and following in (Phase.PROVEN_STOCK, Phase.IN_SERVICE):
        raise TransitionError("it still runs a trial's boot, or still has a run's journal", code="not-stock")
    return following


class Undone(NamedTuple):
    """What the host says once it has tried to undo its journal."""

    needs_reboot: bool
    problem: str | None = None


def return_to_stock(undo: Callable[[], Undone], reboot: Callable[[], object]) -> str | None:
    """Bring a host to a stock boot, even if its clean-up fails. Return what could not be cleaned up, if anything."""
    undone = undo()
    for _ in range(MAX_REBOOTS):
        if not undone.needs_reboot:
            break
        reboot()
        if undone.problem is None:
            return None
        undone = undo()
    return undone.problem
