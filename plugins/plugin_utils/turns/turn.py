"""What every step of a host's turn knows, and what the run folder remembers of a turn that has not ended."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from ..fleet import board
from ..fleet.clock import moment
from ..fleet.controller import is_alive
from ..model.errors import InputError
from ..planning.pace import Pace
from ..runfolder import HostFolder, RunFolder

# In the host's folder for exactly as long as the host may be out of service.
DOCUMENT = "turn"


@dataclass(frozen=True)
class Turn:
    host: str
    controller: dict[str, Any]
    # None where the playbook sidelab.fleet.restore knows of no run.
    run_dir: str | None = None
    lock: dict[str, Any] | None = None
    # How the host code that stays on the host is run: its Python, and whether every task becomes root.
    python: str | None = None
    always_becomes: bool = False
    kind: str | None = None
    # The first jump host's name and port.
    way: list[Any] | None = None
    # The machine that its BMC has shown to be its own. Without it, nothing is power-cycled.
    identity: dict[str, Any] | None = None
    hold: list[str] = field(default_factory=list)
    deadline: float | None = None
    last_stop: str | None = None
    pace: dict[str, Any] | None = None

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)

    @property
    def run(self) -> RunFolder:
        return RunFolder(Path(str(self.run_dir)))

    @property
    def folder(self) -> HostFolder:
        return self.run.host(self.host)

    @property
    def is_open(self) -> bool:
        return self.run_dir is not None and self.folder.has(DOCUMENT)

    @property
    def is_anothers(self) -> bool:
        """Whether another controller of this run has the host in hand. Its files are then that one's."""
        theirs = self.notes().get("turn", {}).get("controller", {})
        return theirs != self.controller and bool(is_alive(theirs))

    @property
    def is_lost(self) -> bool:
        return self.is_open and self.folder.status().get("state") == "lost"

    @property
    def timing(self) -> Pace | None:
        return Pace(**self.pace) if self.pace else None

    def notes(self) -> dict[str, Any]:
        with suppress(InputError):
            return self.folder.read(DOCUMENT)
        return {}

    def note(self, **changes: object) -> None:
        self.folder.write(DOCUMENT, {**self.notes(), **changes, "turn": asdict(self)})

    @contextmanager
    def board(self) -> Iterator[board.Board]:
        with board.opened(self.run.path) as opened:
            yield opened

    def expect_word_within(self, seconds: float, in_hook: bool = False) -> None:
        with self.board() as fleet:
            fleet.out[self.host] = board.Out(self.kind, self.controller, time.time() + seconds, in_hook)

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
        return f"another trial and the way back would not fit before the deadline, {moment(self.deadline or 0)}"
