"""What every step of a host's turn knows. The host's record keeps a copy for as long as the host is out of service."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from ....module_utils.lifecycle import Event, Phase
from ...common.clock import TOO_LATE, format_moment
from ...store import host_state
from ...store.host_state import HostState
from ...store.run_folder import HostFolder, RunFolder
from ..fleet import fleet_state
from ..planning.time_estimates import Pace


@dataclass(frozen=True)
class HostSession:
    host: str
    controller: dict[str, Any]
    # None where the playbook sidelab.fleet.restore knows of no run.
    run_dir: str | None = None
    lock: dict[str, Any] | None = None
    # How the host code that stays on the host is run: its Python, and whether every task becomes root.
    python: str | None = None
    always_becomes: bool = False
    kind: str | None = None
    # The sets of like hosts that it belongs to.
    likes: list[str] = field(default_factory=list)
    # The first jump host's name and port.
    way: list[Any] | None = None
    # The machine that its BMC has shown to be its own. Without it, nothing is power-cycled.
    identity: dict[str, Any] | None = None
    # Whether only the controller can start its watchdog in a trial's boot.
    starts_watchdog: bool = False
    deadline: float | None = None
    last_stop: str | None = None
    pace: dict[str, Any] | None = None
    # The run's own settings, which a later command may not be given.
    work_dir: str | None = None
    drain: str | None = None
    undrain: str | None = None
    # Whether only a hook returns it to service, even if that hook is not known now.
    owes_undrain: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    @property
    def run(self) -> RunFolder:
        return RunFolder(Path(str(self.run_dir)))

    @property
    def folder(self) -> HostFolder:
        return self.run.host(self.host)

    @property
    def state(self) -> HostState:
        return HostState.read(self.folder) if self.run_dir else HostState()

    @property
    def is_open(self) -> bool:
        return self.state.is_out

    @property
    def is_lost(self) -> bool:
        return self.state.phase is Phase.LOST

    @property
    def timing(self) -> Pace | None:
        return Pace(**self.pace) if self.pace else None

    def change(self, change: Callable[[HostState], HostState]) -> None:
        """Nothing is written while the record is another controller's."""
        if self.run_dir:
            host_state.update(self.folder, change, self.controller)

    def advance(self, event: Event, touched: bool = False) -> None:
        self.change(lambda state: state.after(event, touched=touched))

    def take_over(self, event: Event, **notes: object) -> None:
        """Make the record this controller's."""
        host_state.update(self.folder, lambda state: state.after(event).noting(**notes, turn=asdict(self)))

    def notes(self) -> dict[str, Any]:
        return self.state.notes

    def note(self, **changes: object) -> None:
        self.change(lambda state: state.noting(**changes))

    @contextmanager
    def board(self) -> Iterator[fleet_state.FleetState]:
        with fleet_state.opened(self.run.path) as opened:
            yield opened

    def expect_word_within(self, seconds: float, reserved: bool = False) -> None:
        with self.board() as fleet:
            beat = fleet.places[self.host].beat + 1 if self.host in fleet.places else 0
            fleet.places[self.host] = fleet_state.Place(self.kind, self.likes, self.controller, seconds, beat, reserved)

    def seconds_for_trials(self) -> float | None:
        """Until the host must start on its way back."""
        if self.deadline is None or self.timing is None:
            return None
        # Returning it to service may take as long as draining it did.
        way_back_s = self.timing.longest_way_back_s() + float(self.notes().get("drain_s", 0))
        return self.deadline - time.time() - way_back_s

    def why_no_more_trials(self) -> str | None:
        if self.run.last_stop() not in (None, self.last_stop):
            return "the run was asked to stop"
        if not self.run.has_room():
            return f"the controller's disk, which holds {self.run.path.parent}, is full"
        left_s = self.seconds_for_trials()
        if left_s is not None and self.timing and left_s < self.timing.longest_trial_s():
            return self.too_late
        return None

    @property
    def too_late(self) -> str:
        return f"{TOO_LATE}, {format_moment(self.deadline or 0)}"
