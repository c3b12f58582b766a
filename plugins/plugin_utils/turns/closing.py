"""Record how a host was left, and give its place to the next."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...module_utils.lifecycle import Event
from ..fleet import starts
from ..fleet.care import Care
from ..planning.failures import failure_text
from .turn import Turn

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


def record_not_begun(turn: Turn, reason: str, unreachable: bool) -> str:
    """Return a line for the user."""
    if turn.is_open:
        return record_failure(turn, {"msg": reason, "lost": unreachable})
    with suppress(OSError):
        turn.change(lambda state: state.refusing(reason))
    free_place(turn)
    return f"{turn.host}: REFUSED: {reason}"


def record_return(turn: Turn) -> None:
    """Only a host that is proven stock gets past this."""
    try:
        turn.advance(Event.RETURN)
    finally:
        free_place(turn)


def record_restored(turn: Turn) -> None:
    """For each run that had the host out of service, once the playbook sidelab.fleet.restore has returned it."""
    turn.take_over(Event.RESTORE)
    turn.advance(Event.PROVE_STOCK)
    record_return(turn)
    give_up_run(turn)


def give_up_run(turn: Turn) -> None:
    with suppress(OSError):
        starts.end_if_restored(turn.run)


def expect_hook(turn: Turn, care: Care) -> None:
    """Before a hook, which may end in a way that Ansible tells us nothing of."""
    if turn.run_dir:
        with suppress(OSError):
            turn.expect_word_within(care.hook_s + care.lease_s)


def record_failure(turn: Turn, failure: Mapping[str, Any]) -> str:
    """Return a line for the user. The host keeps its place, for a resumed run or the playbook sidelab.fleet.restore."""
    problem, lost = failure_text(failure), bool(failure.get("lost"))
    with suppress(OSError):
        turn.change(lambda state: state.giving_up(problem, lost) if state.is_out else state)
        if turn.is_open:
            with turn.board() as fleet:
                if (place := fleet.places.get(turn.host)) and place.controller == turn.controller:
                    place.reserved = False
    if (state := turn.state).problem:
        return f"{turn.host}: {_ALARMS[state.word]}: {state.problem}"
    word = "drained" if failure.get("still_drained") else "lost" if lost else "not_stock"
    return f"{turn.host}: {_ALARMS[word]}: {problem}"


def record_dropped(turn: Turn) -> None:
    if (state := turn.state).is_out and not state.problem and state.controller == turn.controller:
        turn.change(lambda state: state.giving_up(DROPPED, unreachable=True))


def free_place(turn: Turn) -> None:
    if turn.run_dir and not turn.is_open:
        with suppress(OSError), turn.board() as fleet:
            fleet.places.pop(turn.host, None)
