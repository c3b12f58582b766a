"""Wait until a host may leave service, or learn that it never will."""

import time
from collections.abc import Callable, Collection

from ..fleet import board
from ..fleet.care import Care
from ..model.text import some
from .turn import Turn

LOOK_AGAIN_S = 0.5


def enter(turn: Turn, care: Care) -> None:
    """From here until its turn is closed, the host is ours to put right."""
    turn.note(drains=bool(care.drain or care.undrain), stopped_by=None, began=time.time())
    turn.folder.set_status("running")
    if care.drain:
        turn.expect_word_within(care.hook_s + care.lease_s, in_hook=True)


def note_drained(turn: Turn, care: Care) -> None:
    turn.note(drain_s=time.time() - turn.notes()["began"])
    turn.expect_word_within(care.pause_s + care.hook_s)


def await_place(turn: Turn, care: Care, hosts: int, in_play: Collection[str], say: Callable[[str], None]) -> str | None:
    """Return why the host does not start, if it does not. An interrupted one always does: it must be restored."""
    at_once, interrupted, told = care.at_once.of(hosts) if care.at_once else None, turn.is_open, False
    with turn.board() as fleet:
        fleet.drop_unreachable(turn.controller["id"], in_play)
    while True:
        if not interrupted and (reason := turn.why_no_more_trials()):
            return reason
        with turn.board() as fleet:
            if not interrupted and len(fleet.lost) >= care.max_lost:
                return (
                    f"{some(fleet.lost)} did not come back to service. "
                    "Put that right with the playbook sidelab.fleet.restore, or raise sidelab_max_lost"
                )
            waiting = None if interrupted else fleet.why_wait(turn.host, turn.kind, at_once)
            if waiting is None:
                fleet.leave(turn.host, is_lost=False)
                fleet.out[turn.host] = board.Out(turn.kind, turn.controller, time.time() + care.pause_s + care.hook_s)
                return None
        if not told:
            say(f"{turn.host}: waits, as {waiting}")
            told = True
        time.sleep(LOOK_AGAIN_S)
