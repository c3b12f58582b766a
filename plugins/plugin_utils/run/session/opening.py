"""Start a run, or resume an unfinished one."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from ....module_utils.records.locks import Controller
from ...common import clock
from ...common.errors import InputError
from ...common.text import some
from ...store.host_state import HostState
from ...store.run_folder import RunFolder
from ..fleet import invocations
from ..fleet.jump_hosts import Hop, Relay
from ..planning import validate_run


class OpenRun(TypedDict):
    """What all hosts of a run share. The action _open_run returns it."""

    name: str
    path: str
    seed: int
    # The name of the run's folder on a host.
    key: str
    # The start and end of the maintenance window, for each sidelab_deadline as it was typed.
    windows: dict[str, list[float]]
    # The deadline of an earlier start of this run, if no host has one now.
    inherited_deadline: str | None
    controller: Controller
    # The hosts that another controller of this run is working on, each with that controller's name.
    taken: dict[str, str]
    # The stop request that existed at the start. Only a newer one counts.
    last_stop: str | None
    relays: list[Relay]
    hooks: list[str]


@dataclass(frozen=True)
class InventoryFacts:
    """What the inventory says of a host: how the controller gets to it, and its groups within the fleet."""

    route: Sequence[Hop]
    python: str | None
    always_becomes: bool
    groups: Sequence[str] = ()


def name_run(reports_dir: Path, request: str, follows_latest: bool) -> str:
    """Return the name of an unfinished run with this request, or else a new name from the time."""
    if unfinished := invocations.find_unfinished(reports_dir, request, follows_latest):
        return unfinished.path.name
    return name_by_time(reports_dir)


def name_by_time(parent: Path, prefix: str = "") -> str:
    while (parent / (name := prefix + time.strftime("%Y-%m-%d_%H%M%S"))).exists():
        time.sleep(0.5)
    return name


def find_taken(run: RunFolder, hosts: Collection[str]) -> dict[str, str]:
    """Return the hosts that another controller of this run is working on. Raise if that is all of them."""
    taken = invocations.find_taken(run, hosts)
    if len(taken) == len(hosts):
        raise InputError(
            f"{some([*taken])}: {next(iter(taken.values()))} is running already. Wait for it, or end it with "
            f"`sidelab stop {run.path.name}`.\nNo host was changed.",
            code="already-running",
        )
    return taken


def open_windows(run: RunFolder, checked: validate_run.Checked) -> dict[str, list[float]]:
    """Map each sidelab_deadline, as typed, to the start and end of its maintenance window."""
    earlier = [start for start in invocations.read_invocations(run) if start.windows]
    typed = {result["deadline"] for result in checked.values() if result["deadline"]}
    if not (typed or earlier):
        return {}
    states = [HostState.read(run.host(host)) for host in checked]
    is_unfinished = not all(start.ended for start in earlier) or any(each.is_out or each.stopped for each in states)
    inherited = {text: window for start in earlier if is_unfinished for text, window in start.windows.items()}
    windows = {text: clock.find_window(text, time.time(), inherited.get(text)) for text in typed}
    if inherited and not typed:
        # A deadline that came from -e is easily forgotten in a resume.
        text, window = min(earlier[-1].windows.items(), key=lambda item: item[1][1])
        windows = {text: clock.find_window(text, time.time(), window)}
    # However late it is, a host that is out of service must come back.
    if not any(each.is_out for each in states):
        validate_run.require_open_windows(windows, inherited)
    return windows
