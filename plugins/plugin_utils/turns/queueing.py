"""Wait until a host may leave service, or learn that it never will."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ...module_utils.lifecycle import Event
from ..fleet import board, limits
from ..fleet.care import Care
from ..fleet.controller import is_alive
from . import closing
from .turn import Turn

LOOK_AGAIN_S = 0.5


def enter(turn: Turn, care: Care) -> None:
    """Once the host is locked. From here until it is back in service, it is ours to put right."""
    turn.take_over(Event.LOCK, began=time.monotonic())
    if turn.drain:
        closing.expect_hook(turn, care)
    else:
        note_drained(turn, care)


def note_drained(turn: Turn, care: Care) -> None:
    turn.change(lambda state: state.after(Event.DRAIN).noting(drain_s=time.monotonic() - state.notes["began"]))
    turn.expect_word_within(care.pause_s + care.hook_s)


def await_place(
    turn: Turn, care: Care, most_out: Mapping[str, int], in_play: Collection[str], say: Callable[[str], None]
) -> str | None:
    """Return why the host does not start, if it does not. An interrupted one always does: it must be restored."""
    if turn.is_open:
        return None
    told, silence = False, _Silence()
    with turn.board() as fleet:
        for name in fleet.places.keys() - {*in_play}:
            closing.record_dropped(replace(turn, host=name))
    while not (reason := turn.why_no_more_trials()):
        with turn.board() as fleet:
            fleet.places.pop(turn.host, None)
            given_up, abandoned = _find_stuck(fleet, turn, silence)
            verdict = limits.judge_start(fleet, turn.kind, most_out, care.max_lost, given_up, abandoned)
            if verdict is None:
                patience_s = care.pause_s + care.hook_s
                fleet.places[turn.host] = board.Place(turn.kind, turn.likes, turn.controller, patience_s)
                return None
        if verdict.final:
            return verdict.reason
        if not told:
            say(f"{turn.host}: waits, as {verdict.reason}")
            told = True
        time.sleep(LOOK_AGAIN_S)
    return reason


class _Silence:
    """Times each host's silence with a clock that cannot jump."""

    def __init__(self) -> None:
        self._first_seen: dict[tuple[str, int], float] = {}

    def is_too_long(self, host: str, place: board.Place) -> bool:
        since = self._first_seen.setdefault((host, place.beat), time.monotonic())
        return time.monotonic() - since >= place.patience_s


def _find_stuck(fleet: board.Board, turn: Turn, silence: _Silence) -> tuple[list[str], list[str]]:
    """The hosts that have been given up, and those whose controller has gone. Places that are not in use are freed."""
    given_up, abandoned = [], []
    for name, state in fleet.read_states(turn.run.path).items():
        place = fleet.places[name]
        is_gone = is_alive(place.controller) is False or silence.is_too_long(name, place)
        if state.problem and (is_gone or not place.reserved):
            given_up.append(name)
        elif is_gone and state.is_out:
            abandoned.append(name)
        elif is_gone:
            del fleet.places[name]
    return given_up, abandoned
