"""Record how a host was left, and free its place for the next host."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ....module_utils.lifecycle import Event
from ...common.failures import summarise_failure
from ...settings.fleet_limits import FleetLimits
from ..fleet import invocations
from .host_session import HostSession

_ALARMS = {"lost": "LOST", "not_stock": "NOT RESTORED", "drained": "STILL DRAINED"}
NO_HOOK = (
    "a run has drained it, and that run's hook is not known here. Run the playbook sidelab.fleet.restore with "
    "-e sidelab_undrain=FILE. If you return it to service by hand, name a file that holds only []"
)
DROPPED = "a hook's task could not connect, so Ansible has dropped the host from the run"


def advise_restore(host: str, *settings: str) -> str:
    options = [word for setting in ("sidelab_reboot_ok=true", *settings) for word in ("-e", setting)]
    return shlex.join(["ansible-playbook", "sidelab.fleet.restore", *options, "--limit", host])


def advise_on_changes(host: str) -> str:
    return (
        "Its own boot has changed since the run found it. Undo that, reboot it and restore it. If it is meant to "
        f"stay so, run {advise_restore(host, 'sidelab_accept_changes=true')}"
    )


def record_not_begun(session: HostSession, reason: str, unreachable: bool) -> str:
    """Record that the session could not start. Return a line for the user."""
    if session.is_open:
        return record_failure(session, {"msg": reason, "lost": unreachable})
    with suppress(OSError):
        session.change(lambda state: state.refusing(reason))
    free_place(session)
    return f"{session.host}: REFUSED: {reason}"


def record_return(session: HostSession) -> None:
    """Record that the host is back in service. This raises unless it is proven stock."""
    try:
        session.advance(Event.RETURN)
    finally:
        free_place(session)


def record_restored(session: HostSession) -> None:
    """Close another run's session, after the playbook sidelab.fleet.restore has returned the host."""
    session.take_over(Event.RESTORE)
    session.advance(Event.PROVE_STOCK)
    record_return(session)
    give_up_run(session)


def give_up_run(session: HostSession) -> None:
    with suppress(OSError):
        invocations.end_if_restored(session.run)


def expect_hook(session: HostSession, limits: FleetLimits) -> None:
    """Allow time for a hook before the next heartbeat. Ansible may drop a host in a hook without telling us."""
    if session.run_dir:
        with suppress(OSError):
            session.renew_heartbeat(limits.hook_s + limits.lease_s)


def record_failure(session: HostSession, failure: Mapping[str, Any]) -> str:
    """Record that the host could not be restored. Return a line for the user.

    The host keeps its place until a resumed run or the playbook sidelab.fleet.restore brings it back.
    """
    problem, lost = summarise_failure(failure), bool(failure.get("lost"))
    with suppress(OSError):
        session.change(lambda state: state.giving_up(problem, lost) if state.is_out else state)
        if session.is_open:
            with session.lock_fleet_state() as fleet:
                if (place := fleet.places.get(session.host)) and place.controller == session.controller:
                    place.reserved = False
    if (state := session.state).problem:
        return f"{session.host}: {_ALARMS[state.word]}: {state.problem}"
    word = "drained" if failure.get("still_drained") else "lost" if lost else "not_stock"
    return f"{session.host}: {_ALARMS[word]}: {problem}"


def record_dropped(session: HostSession) -> None:
    if (state := session.state).is_out and not state.problem and state.controller == session.controller:
        session.change(lambda state: state.giving_up(DROPPED, unreachable=True))


def free_place(session: HostSession) -> None:
    if session.run_dir and not session.is_open:
        with suppress(OSError), session.lock_fleet_state() as fleet:
            fleet.places.pop(session.host, None)
