"""What every task of a host's session needs to know.

While the host is out of service, its status.json has a copy under the key "turn". The fields' names are therefore part
of the run folder's format.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from ....module_utils.lifecycle import Event, Phase
from ....module_utils.records.locks import Controller, Lock
from ....module_utils.records.survey import Identity
from ...common.clock import TOO_LATE, format_moment
from ...store import host_state
from ...store.host_state import HostState
from ...store.run_folder import HostFolder, RunFolder
from ..fleet import fleet_state
from ..planning.time_estimates import TimeEstimate


@dataclass(frozen=True)
class HostSession:
    host: str
    controller: Controller
    # None if the playbook sidelab.fleet.restore finds no run for the host.
    run_dir: str | None = None
    lock: Lock | None = None
    # How to run the code that stays on the host: with which Python, and whether every task becomes root.
    python: str | None = None
    always_becomes: bool = False
    # Equal for hosts with the same hardware, system and configs. Each kind has one canary. None if nothing reboots.
    kind: str | None = None
    # The sets of similar hosts that it belongs to. Each set has a limit on how many are out of service.
    likes: list[str] = field(default_factory=list)
    # The first jump host's name and port.
    way: list[Any] | None = None
    # The UUID and serial numbers that its BMC must report. Without them, the host is never power-cycled.
    identity: Identity | None = None
    # Whether the controller must start the watchdog in a trial's boot, because the init system cannot.
    starts_watchdog: bool = False
    deadline: float | None = None
    # The stop request that existed when the run started. Only a newer one stops the trials.
    last_stop: str | None = None
    # The fields of a TimeEstimate.
    pace: dict[str, Any] | None = None
    # The run's own settings. A later restore may be started without them.
    work_dir: str | None = None
    drain: str | None = None
    undrain: str | None = None
    # Whether a hook must return the host to service, even if that hook is not known now.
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
    def timing(self) -> TimeEstimate | None:
        return TimeEstimate(**self.pace) if self.pace else None

    def change(self, change: Callable[[HostState], HostState]) -> None:
        """Update the host's record, unless it belongs to another controller that may be alive."""
        if self.run_dir:
            host_state.update(self.folder, change, self.controller)

    def advance(self, event: Event, touched: bool = False) -> None:
        self.change(lambda state: state.after(event, touched=touched))

    def take_over(self, event: Event, **notes: object) -> None:
        """Store this session in the host's record, which then belongs to this controller."""
        host_state.update(self.folder, lambda state: state.after(event).noting(**notes, turn=asdict(self)))

    def notes(self) -> dict[str, Any]:
        return self.state.notes

    def note(self, **changes: object) -> None:
        self.change(lambda state: state.noting(**changes))

    @contextmanager
    def lock_fleet_state(self) -> Iterator[fleet_state.FleetState]:
        with fleet_state.lock_state(self.run.path) as fleet:
            yield fleet

    def renew_heartbeat(self, seconds: float, reserved: bool = False) -> None:
        """Tell the other hosts that this controller is alive, and will say so again within `seconds`."""
        with self.lock_fleet_state() as fleet:
            beat = fleet.places[self.host].beat + 1 if self.host in fleet.places else 0
            fleet.places[self.host] = fleet_state.Place(self.kind, self.likes, self.controller, seconds, beat, reserved)

    def seconds_for_trials(self) -> float | None:
        """Return the time left until the restore must begin, or None without a deadline."""
        if self.deadline is None or self.timing is None:
            return None
        # Returning it to service may take as long as draining it did.
        way_back_s = self.timing.longest_way_back_s() + float(self.notes().get("drain_s", 0))
        return self.deadline - time.time() - way_back_s

    def clear_canary(self) -> None:
        """Let the other hosts of its kind start."""
        if self.kind:
            with self.lock_fleet_state() as fleet:
                fleet.cleared = sorted({*fleet.cleared, self.kind})

    @property
    def stop_reason(self) -> str | None:
        """Why the run was asked to stop, if that has happened since it started."""
        if (request := self.run.last_stop()) and request != self.last_stop:
            return request.partition("\n")[2] or "the run was asked to stop"
        return None

    def why_no_more_trials(self) -> str | None:
        if reason := self.stop_reason:
            return reason
        if not self.run.has_room():
            return f"the controller's disk, which holds {self.run.path.parent}, is full"
        left_s = self.seconds_for_trials()
        if left_s is not None and self.timing and left_s < self.timing.longest_trial_s():
            return self.too_late
        return None

    @property
    def too_late(self) -> str:
        return f"{TOO_LATE}, {format_moment(self.deadline or 0)}"
