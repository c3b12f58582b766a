"""Where each host of a run stands, and what to type next. For `sidelab status`, and for an interrupted run."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ....module_utils.lifecycle import Phase
from ...common.clock import format_duration, format_moment
from ...common.text import count, one_line, some
from ...store import controller
from ...store.host_state import HostState
from ...store.run_folder import HostFolder, RunFolder
from .invocations import HIDDEN, Invocation, read_invocations

RUNNING, INTERRUPTED, ENDED, ELSEWHERE = "running", "interrupted", "ended", "unknown"
_HEADINGS = {
    RUNNING: "is running",
    INTERRUPTED: "was interrupted",
    ENDED: "has ended",
    ELSEWHERE: "was started on another machine, or before this one restarted, and may still be running",
}


@dataclass(frozen=True)
class Overview:
    run: RunFolder
    starts: list[Invocation]
    hosts: dict[str, HostState]

    @classmethod
    def read(cls, run: RunFolder) -> "Overview":
        return cls(run, read_invocations(run), {folder.name: HostState.read(folder) for folder in run.hosts()})

    @property
    def state(self) -> str:
        # The playbook sidelab.fleet.restore and `sidelab step` store no invocation. Their hosts' records name them.
        working = [each.controller for each in self.hosts.values() if each.is_out and not each.problem]
        alive = [*(start.is_running for start in self.starts), *map(controller.is_alive, filter(None, working))]
        if True in alive or self.is_stepped:
            return RUNNING
        if None in alive:
            return ELSEWHERE
        return INTERRUPTED if working or not all(start.ended for start in self.starts) else ENDED

    @property
    def is_over(self) -> bool:
        return self.state == ENDED and not any(each.is_out for each in self.hosts.values())

    @property
    def is_stepped(self) -> bool:
        return any("step" in each.notes for each in self.hosts.values())

    def describe(self) -> str:
        lines = [f"The run {self.run.path.name} {_HEADINGS[self.state]}.", "", *self._list_hosts(), *self._advise()]
        return "\n".join(map(one_line, lines))

    def _list_hosts(self) -> Iterator[str]:
        """Yield a line for each host that is out of service, and for each group of others in the same state."""
        alike = defaultdict(list)
        for name, each in sorted(self.hosts.items(), key=lambda item: not item[1].is_out):
            alike[name if each.is_out else "", describe_host(each, self.run.host(name))].append(name)
        for (_, text), names in alike.items():
            yield f"  {some(names, 12)}: {text}"
        if not alike:
            yield "  No host was changed."

    def _advise(self) -> Iterator[str]:
        out = {name: each for name, each in self.hosts.items() if each.is_out}
        if self.is_stepped:
            yield from ["", "To go on, run `sidelab step` on that machine again. To give up, add --stop."]
            return
        if self.state == RUNNING or self.is_over:
            return
        yield ""
        sessions = [each.session for each in out.values() if not each.problem]
        if leases := [
            session["lock"]["lease_s"] for session in sessions if session.get("kind") and session.get("lock")
        ]:
            seen = datetime.fromisoformat(max(each.at for each in out.values())).timestamp()
            when = format_moment(seen)
            yield f"This is where the run last saw each host, by {when}. A host in a trial returns to its"
            yield f"stock boot by itself, {format_duration(max(leases))} after its workloads end."
        if any(session.get("drain") for session in sessions):
            yield "A drained host stays drained until you run one of these commands."
        unfinished = [start for start in self.starts if not start.ended or out.keys() & start.hosts]
        for start in {tuple(start.hosts): start for start in unfinished}.values():
            there = "" if Path(start.folder) == Path.cwd() else f"cd {shlex.quote(start.folder)} && "
            yield from ["To continue the run:", f"  {there}{start.command}"]
            if HIDDEN in start.command:
                yield f"  Type the value again in place of {HIDDEN}. It is not stored, as it may be a secret."
        if not unfinished:
            yield f"To continue the run, start it again with -e sidelab_run={shlex.quote(self.run.path.name)}"
        if out:
            yield "To give up instead, run the playbook sidelab.fleet.restore with the same inventory and options."


def describe_host(state: HostState, folder: HostFolder) -> str:
    trial = state.notes.get("trial") or state.notes.get("step", {}).get("trial") or {}
    config = f"'{trial['config']['name']}'" if trial else "a trial"
    where = {
        Phase.IN_SERVICE: "left out" if state.refused else "in service",
        Phase.LOCKED: "being drained" if state.session.get("drain") else "locked",
        Phase.DRAINED: "out of service, and preparing",
        Phase.ARMED: f"armed to boot {config}",
        Phase.IN_TRIAL: f"in a trial of {config}" if trial else "in a trial",
        Phase.RESTORING: "NOT RESTORED" if state.problem else "returning to stock",
        Phase.PROVEN_STOCK: "STILL DRAINED" if state.problem else "proven stock, and returning to service",
        Phase.LOST: "LOST",
    }[state.phase]
    stored = count_trials(folder)
    counted = f", {count(stored, 'trial')} stored" if stored or (state.is_out and not folder.run.is_change) else ""
    why = state.problem or state.stopped
    return f"{where}{counted}" + (f" ({why})" if why else "")


def count_trials(folder: HostFolder) -> int:
    return len(folder.proven_trials())
