"""What the run folders know of a host that is out of service."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....module_utils.lifecycle import Phase
from ....module_utils.records.state import State
from ...axes.cmdline.command_line import hide_in_state
from ...common.errors import InputError
from ...settings.fleet_limits import FleetLimits
from ...store.host_state import HostState
from ...store.plan import Plan
from ...store.run_folder import RunFolder, list_runs
from .host_session import HostSession


def find_open_sessions(reports_dir: Path, host: str) -> Iterator[HostSession]:
    """Yield the host's open sessions in all runs, latest first."""
    states = [(HostState.read(run.host(host)), run) for run in list_runs(reports_dir)]
    for state, run in sorted(states, key=lambda pair: pair[0].at, reverse=True):
        if state.is_out:
            yield recall_session(host, state, run)


def recall_session(host: str, state: HostState, run: RunFolder) -> HostSession:
    session = HostSession.from_stored({"controller": {}, **state.session, "host": host, "run_dir": str(run.path)})
    # Release 0.2.0 noted only that a run had hooks.
    return replace(session, owes_undrain=session.owes_undrain or bool(state.notes.get("drains")))


def find_draining(sessions: Sequence[HostSession]) -> HostSession | None:
    return next((session for session in sessions if session.owes_undrain), None)


def choose_hooks(session: HostSession, limits: FleetLimits, earlier: HostSession | None) -> HostSession:
    """Return the session with its hooks.

    A drained host is undrained by the hook of the run that drained it. The current setting replaces that hook only if
    it is gone or has failed.
    """
    drain, undrain = (str(hook) if hook else None for hook in (limits.drain, limits.undrain))
    if earlier is None:
        return replace(session, drain=drain, undrain=undrain, owes_undrain=bool(undrain))
    own_drain, own = (hook if hook and Path(hook).is_file() else None for hook in (earlier.drain, earlier.undrain))
    has_failed = earlier.state.phase is Phase.PROVEN_STOCK and earlier.state.problem
    undrain = (undrain or own) if has_failed else (own or undrain)
    return replace(
        session, drain=drain or own_drain, undrain=undrain, owes_undrain=earlier.owes_undrain or bool(undrain)
    )


def find_stock(sessions: Sequence[HostSession]) -> State | None:
    """Return the stock state that was surveyed by the latest of these runs which changed the host."""
    for session in sessions:
        # Apply has made a proven config the default, which is the host's stock state from then on.
        if session.notes().get("written"):
            return None
        # The host must be restored even if these files are damaged.
        with suppress(InputError, KeyError, TypeError, ValueError):
            if Plan.read(session.folder).keeps_journal:
                return hide_in_state(session.folder.read_survey()["state"])
    return None
