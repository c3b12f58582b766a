"""Wait until a host may leave service, or learn that it never will."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ....module_utils.lifecycle import Event
from ...settings.fleet_limits import FleetLimits
from ...store.controller import is_alive
from ..fleet import concurrency, fleet_state
from . import closing
from .host_session import HostSession

POLL_S = 0.5


def record_locked(session: HostSession, limits: FleetLimits) -> None:
    """Record that the host is locked. From now on, this controller must bring it back to service."""
    session.take_over(Event.LOCK, began=time.monotonic())
    if session.drain:
        closing.expect_hook(session, limits)
    else:
        record_drained(session, limits)


def record_drained(session: HostSession, limits: FleetLimits) -> None:
    session.change(lambda state: state.after(Event.DRAIN).noting(drain_s=time.monotonic() - state.notes["began"]))
    session.renew_heartbeat(limits.pause_s + limits.hook_s)


def await_place(
    session: HostSession,
    limits: FleetLimits,
    most_out: Mapping[str, int],
    in_play: Collection[str],
    say: Callable[[str], None],
) -> str | None:
    """Wait for a place. Return None once the host has one, or else the reason why it does not start.

    An interrupted host always starts, because it must be restored.
    """
    if session.is_open:
        return None
    told, silence = False, _Heartbeats()
    with session.lock_fleet_state() as fleet:
        for name in fleet.places.keys() - {*in_play}:
            closing.record_dropped(replace(session, host=name))
    while not (reason := session.why_no_more_trials()):
        with session.lock_fleet_state() as fleet:
            fleet.places.pop(session.host, None)
            given_up, abandoned = _find_stuck(fleet, session, silence)
            verdict = concurrency.judge_start(fleet, session.kind, most_out, limits.max_lost, given_up, abandoned)
            if verdict is None:
                patience_s = limits.pause_s + limits.hook_s
                fleet.places[session.host] = fleet_state.Place(
                    session.kind, session.likes, session.controller, patience_s
                )
                return None
        if verdict.final:
            return verdict.reason
        if not told:
            say(f"{session.host}: waits, as {verdict.reason}")
            told = True
        time.sleep(POLL_S)
    return reason


class _Heartbeats:
    """Measures the time since each host's last heartbeat, with a monotonic clock."""

    def __init__(self) -> None:
        self._first_seen: dict[tuple[str, int], float] = {}

    def is_too_long(self, host: str, place: fleet_state.Place) -> bool:
        since = self._first_seen.setdefault((host, place.beat), time.monotonic())
        return time.monotonic() - since >= place.patience_s


def _find_stuck(
    fleet: fleet_state.FleetState, session: HostSession, silence: _Heartbeats
) -> tuple[list[str], list[str]]:
    """Return the hosts that were given up, and those whose controller has died. Free the unused places."""
    given_up, abandoned = [], []
    for name, state in fleet.read_states(session.run.path).items():
        place = fleet.places[name]
        is_gone = is_alive(place.controller) is False or silence.is_too_long(name, place)
        if state.problem and (is_gone or not place.reserved):
            given_up.append(name)
        elif is_gone and state.is_out:
            abandoned.append(name)
        elif is_gone:
            del fleet.places[name]
    return given_up, abandoned
