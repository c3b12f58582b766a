"""What the run folders know of a host that is out of service."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils.lifecycle import Phase
from ..fleet.care import Care
from ..fleet.host_state import HostState
from ..model.errors import InputError
from ..planning.plan import Plan
from ..proof.command_line import hide_in_state
from ..runfolder import RunFolder
from .turn import Turn


def find_open_turns(reports_dir: Path, host: str) -> Iterator[Turn]:
    """Those of every run, the latest first."""
    runs = [RunFolder(header.parent) for header in reports_dir.glob("*/run.json")]
    states = [(HostState.read(run.host(host)), run) for run in runs]
    for state, run in sorted(states, key=lambda pair: pair[0].at, reverse=True):
        if state.is_out:
            yield recall_turn(host, state, run)


def recall_turn(host: str, state: HostState, run: RunFolder) -> Turn:
    turn = Turn.from_stored({"controller": {}, **state.notes.get("turn", {}), "host": host, "run_dir": str(run.path)})
    # Release 0.2.0 noted only that a run had hooks.
    return replace(turn, owes_undrain=turn.owes_undrain or bool(state.notes.get("drains")))


def find_draining(turns: Sequence[Turn]) -> Turn | None:
    return next((turn for turn in turns if turn.owes_undrain), None)


def with_hooks(turn: Turn, care: Care, earlier: Turn | None) -> Turn:
    """What a run's hook has drained, that run's hook undrains. Today's setting replaces one that is gone or failed."""
    drain, undrain = (str(hook) if hook else None for hook in (care.drain, care.undrain))
    if earlier is None:
        return replace(turn, drain=drain, undrain=undrain, owes_undrain=bool(undrain))
    own_drain, own = (hook if hook and Path(hook).is_file() else None for hook in (earlier.drain, earlier.undrain))
    has_failed = earlier.state.phase is Phase.PROVEN_STOCK and earlier.state.problem
    undrain = (undrain or own) if has_failed else (own or undrain)
    return replace(turn, drain=drain or own_drain, undrain=undrain, owes_undrain=earlier.owes_undrain or bool(undrain))


def find_stock(turns: Sequence[Turn]) -> dict[str, Any] | None:
    """The state in which the host was found, by the last run that has rebooted it and not brought it back."""
    for turn in turns:
        # Without these files the host must come back all the same.
        with suppress(InputError, KeyError, TypeError, ValueError):
            if Plan.of(turn.folder).reboots:
                return hide_in_state(turn.folder.read("survey")["state"])
    return None
