"""Which hosts of a run are out of service. Every worker and controller of the run shares this file.

A host takes a place here before it is locked. Its status.json says what has happened since, so a damaged file is
rebuilt from those. Nothing here uses the time of day, which can jump.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ....module_utils import files
from ....module_utils.records.locks import Controller
from ...store.host_state import HostState
from ...store.run_folder import RunFolder, lock_file, write_with_reserve

FILE = ".board.json"


@dataclass
class Place:
    """One host's entry, for as long as the host is out of service."""

    # See HostSession for `kind` and `likes`.
    kind: str | None
    likes: list[str]
    controller: Controller
    # A heartbeat: the controller increments `beat`, and promises to do so again within `patience_s`.
    patience_s: float
    beat: int = 0
    # A resumed run is about to continue with the host, so it does not count as lost.
    reserved: bool = False
    silent: bool = False
    paused: bool = False


@dataclass
class FleetState:
    places: dict[str, Place] = field(default_factory=dict)
    # The kinds whose canary has come back from every config.
    cleared: list[str] = field(default_factory=list)

    def is_outage(self, given_up: Collection[str]) -> bool:
        """Tell whether most hosts stopped answering together, which points to a network or power outage.

        Hosts that were given up during a pause still count. Otherwise the last host of an outage would look like a
        single failure.
        """
        silent = [place.silent for name, place in self.places.items() if place.paused or name not in given_up]
        return sum(silent) >= 2 and sum(silent) > len(silent) / 2

    def read_states(self, run: Path) -> dict[str, HostState]:
        return {name: HostState.read(RunFolder(run).host(name)) for name in self.places}


@contextmanager
def lock_state(run: Path) -> Iterator[FleetState]:
    """Yield the state under an exclusive lock, and store any change to it."""
    with lock_file(run / f"{FILE}.lock"):
        before = files.read(run / FILE) or ""
        fleet = _parse(before) or _from_records(run)
        yield fleet
        if (after := json.dumps(asdict(fleet))) != before:
            write_with_reserve(run, lambda: files.replace(run / FILE, after.encode()))


def _parse(text: str) -> FleetState | None:
    try:
        stored = json.loads(text)
        return FleetState({name: Place(**each) for name, each in stored["places"].items()}, stored["cleared"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def _from_records(run: Path) -> FleetState:
    fleet = FleetState()
    for folder in RunFolder(run).hosts():
        if (state := HostState.read(folder)).is_out:
            session = state.session
            fleet.places[folder.name] = Place(session.get("kind"), session.get("likes", []), state.controller, 0)
    return fleet
