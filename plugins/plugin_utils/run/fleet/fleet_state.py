"""The places out of service that a run's hosts have taken, shared by every worker and controller of that run.

A host takes its place before it is locked. Its own record says what has become of it since, so a damaged board is
made again from the records. Nothing here goes by the time of day, which can jump.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ....module_utils import files
from ...store.host_state import HostState
from ...store.run_folder import RunFolder, alone, with_reserve

FILE = ".board.json"


@dataclass
class Place:
    # Hosts of one kind share their hardware, system and configs. None where nothing reboots.
    kind: str | None
    # The sets of like hosts that it belongs to.
    likes: list[str]
    controller: dict[str, Any]
    # Its controller counts `beat` up at each step, and promises the next one within `patience_s`.
    patience_s: float
    beat: int = 0
    # A resumed run is about to take the host up again, whatever its record says.
    reserved: bool = False
    silent: bool = False
    paused: bool = False


@dataclass
class FleetState:
    places: dict[str, Place] = field(default_factory=dict)
    # The kinds of which one host has come back from every config.
    cleared: list[str] = field(default_factory=list)

    def is_outage(self, given_up: Collection[str]) -> bool:
        """Most hosts do not fall silent together for reasons of their own.

        Hosts that were given up in a pause still count, or the last host of an outage would think itself alone.
        """
        silent = [place.silent for name, place in self.places.items() if place.paused or name not in given_up]
        return sum(silent) >= 2 and sum(silent) > len(silent) / 2

    def read_states(self, run: Path) -> dict[str, HostState]:
        return {name: HostState.read(RunFolder(run).host(name)) for name in self.places}


@contextmanager
def opened(run: Path) -> Iterator[FleetState]:
    """Alone, to read and to change."""
    with alone(run / f"{FILE}.lock"):
        before = files.read(run / FILE) or ""
        board = _parse(before) or _from_records(run)
        yield board
        if (after := json.dumps(asdict(board))) != before:
            with_reserve(run, lambda: files.replace(run / FILE, after.encode()))


def _parse(text: str) -> FleetState | None:
    try:
        stored = json.loads(text)
        return FleetState({name: Place(**each) for name, each in stored["places"].items()}, stored["cleared"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _from_records(run: Path) -> FleetState:
    board = FleetState()
    for folder in RunFolder(run).hosts():
        if (state := HostState.read(folder)).is_out:
            session = state.notes.get("turn", {})
            board.places[folder.name] = Place(session.get("kind"), session.get("likes", []), state.controller, 0)
    return board
