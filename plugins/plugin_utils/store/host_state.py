"""The one record of a host's state in a run: `status.json` in its folder.

If the host's own journal or running state disagrees with this record, the host is right.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self, cast

from ...module_utils.lifecycle import Event, Phase, advance
from ...module_utils.records.locks import Controller
from ..common.errors import InputError
from .controller import is_alive
from .run_folder import STATUS, HostFolder, lock_file, now

NOT_STARTED = "its trials had not started"
# `stopped` starts with this on a host that already runs the kernel that `latest` means.
NO_CANDIDATE = "no new candidate"
NOT_RETURNED = "it is stock, but sidelab_undrain has not returned it to service"
# Format 1 of release 0.2.0 kept a host's time out of service in these files, and had only a word in status.json.
_EARLIER_FILES = ("turn", "step")
_EARLIER_PHASES = {"lost": Phase.LOST, "drained": Phase.PROVEN_STOCK, "not_stock": Phase.RESTORING}


@dataclass(frozen=True)
class HostState:
    phase: Phase = Phase.IN_SERVICE
    # Why its trials ended early, or never began.
    stopped: str = ""
    refused: bool = False
    # Why the host is not back in service. Once this is set, no controller is working on the host.
    problem: str = ""
    # What a resume or a restore needs.
    notes: dict[str, Any] = field(default_factory=dict)
    at: str = ""

    @classmethod
    def read(cls, folder: HostFolder) -> Self:
        if not folder.has(STATUS) and not any(map(folder.has, _EARLIER_FILES)):
            return cls()
        stored = folder.status()
        try:
            if "phase" not in stored:
                return cls._migrated(folder, stored)
            notes = dict(stored["notes"])
            return cls(
                Phase(stored["phase"]), stored["stopped"], stored["refused"], stored["problem"], notes, stored["at"]
            )
        except (InputError, KeyError, TypeError, ValueError):
            # The host may be in any state, so it must be restored before it counts as in service.
            return cls(Phase.LOST, problem="its status.json in the run folder is damaged", notes={"damaged": True})

    @classmethod
    def _migrated(cls, folder: HostFolder, stored: Mapping[str, Any]) -> Self:
        if not any(map(folder.has, _EARLIER_FILES)):
            return cls(stopped=stored["detail"], refused=stored["state"] == "refused", at=stored["at"])
        notes: dict[str, Any] = folder.read("turn") if folder.has("turn") else {"step": folder.read("step")}
        word, detail, at = (stored.get(key, "") for key in ("state", "detail", "at"))
        if word in _EARLIER_PHASES:
            return cls(_EARLIER_PHASES[word], notes.get("stopped_by") or "", problem=detail, notes=notes, at=at)
        return cls(Phase.IN_TRIAL, detail, notes=notes, at=at)

    def write(self, folder: HostFolder) -> None:
        shown = {"host": folder.name, "state": self.word, "detail": self.detail}
        folder.write(STATUS, {**shown, **asdict(self), "phase": self.phase.value, "at": now()})
        for name in _EARLIER_FILES:
            folder.remove(name)

    def after(self, event: Event, problem: str = "", touched: bool = False) -> Self:
        phase = advance(self.phase, event, touched)
        if event is Event.LOCK:
            return replace(self, phase=phase, stopped="", refused=False, problem="")
        # Keep the reason why a host was lost after it is back: it explains the gaps in the report.
        stopped = self.stopped or (self.problem if self.phase is Phase.LOST and event is not Event.LOSE else "")
        notes = {} if phase is Phase.IN_SERVICE else self.notes
        return replace(self, phase=phase, stopped=stopped, problem=problem, notes=notes)

    def noting(self, **notes: object) -> Self:
        return replace(self, notes={**self.notes, **notes})

    def stopping(self, reason: str) -> Self:
        return replace(self, stopped=reason, refused=False)

    def refusing(self, reason: str) -> Self:
        """Return the state with a refusal. The phase stays, so a host that is out of service is still reported."""
        return replace(self, stopped=reason, refused=True)

    def giving_up(self, problem: str, unreachable: bool = False) -> Self:
        if self.phase is Phase.PROVEN_STOCK:
            return replace(self, problem=f"{NOT_RETURNED}: {problem}")
        if unreachable:
            return self if self.phase is Phase.LOST else self.after(Event.LOSE, problem)
        return self.after(Event.RESTORE, problem)

    @property
    def is_out(self) -> bool:
        """Whether the host may be out of service."""
        return self.phase is not Phase.IN_SERVICE

    @property
    def takes_trials(self) -> bool:
        return self.phase in (Phase.DRAINED, Phase.ARMED, Phase.IN_TRIAL) and not self.stopped

    @property
    def session(self) -> dict[str, Any]:
        """The fields of its HostSession. Empty if no playbook has it out of service."""
        return dict(self.notes.get("turn", {}))

    @property
    def controller(self) -> Controller:
        """The controller that took the host out of service, or has taken it over."""
        return cast(Controller, dict(self.session.get("controller", {})))

    @property
    def word(self) -> str:
        """The state as reports name it."""
        if self.phase is Phase.IN_SERVICE:
            return "refused" if self.refused else "stock"
        if self.phase in (Phase.LOST, Phase.PROVEN_STOCK):
            return "lost" if self.phase is Phase.LOST else "drained"
        if self.problem:
            return "not_stock"
        return "stopped" if self.stopped or self.phase is Phase.RESTORING else "running"

    @property
    def detail(self) -> str:
        return self.problem or (NOT_RETURNED if self.phase is Phase.PROVEN_STOCK else self.stopped)


def update(folder: HostFolder, change: Callable[[HostState], HostState], controller: Controller | None = None) -> None:
    """Change a host's record. With `controller`, leave it alone if another controller may be working on the host."""
    folder.path.mkdir(parents=True, exist_ok=True)
    with lock_file(folder.path / f".{STATUS}.lock"):
        before = HostState.read(folder)
        theirs = before.controller
        if controller and theirs not in ({}, controller) and is_alive(theirs) is not False:
            return
        if (after := change(before)) != before or not folder.has(STATUS):
            after.write(folder)
