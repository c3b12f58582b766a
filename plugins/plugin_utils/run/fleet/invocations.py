"""Each invocation of a run's playbook: its hosts, its command, its deadline, and whether it has ended."""

import itertools
import json
import re
import shlex
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ....module_utils import files
from ....module_utils.records.locks import Controller
from ...common.clock import DAY_S, TOO_LATE
from ...store import controller
from ...store.controller import make_holder
from ...store.host_state import HostState
from ...store.last_result import OLD_DAYS
from ...store.run_folder import RunFolder, list_runs_in, write_with_reserve

FOLDER = ".starts"
HIDDEN = "AS-BEFORE"
# What follows these options is shown only where it cannot be a secret.
_VARIABLE_OPTIONS = ("-e", "--extra-vars")
_SSH_OPTIONS = ("--ssh-common-args", "--ssh-extra-args", "--scp-extra-args", "--sftp-extra-args")
_MAY_HOLD_A_SECRET = ("sidelab_bmc", "sidelab_bios_updater", "sidelab_workloads", "sidelab_checks")


@dataclass(frozen=True)
class Invocation:
    controller: Controller
    hosts: list[str]
    # A digest that is equal for invocations which measure the same on the same hosts.
    request: str
    command: str
    folder: str
    # Maps sidelab_deadline, as typed, to the times at which that maintenance window opens and closes.
    windows: dict[str, list[float]] = field(default_factory=dict)
    began: float = field(default_factory=time.time)
    ended: bool = False

    def write(self, run: RunFolder) -> None:
        path = run.path / FOLDER / f"{self.controller['id']}.json"
        path.parent.mkdir(exist_ok=True)
        write_with_reserve(run.path, lambda: files.replace(path, json.dumps(asdict(self)).encode()))

    @property
    def is_running(self) -> bool | None:
        """None if the controller is on another machine."""
        return False if self.ended else controller.is_alive(self.controller)


def read_invocations(run: RunFolder) -> list[Invocation]:
    """Return the run's invocations, oldest first. Skip a damaged one: no host's safety depends on it."""
    found = []
    for path in (run.path / FOLDER).glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            found.append(Invocation(**json.loads(path.read_bytes())))
    return sorted(found, key=lambda start: start.began)


def end_invocation(run: RunFolder, controller_id: str) -> None:
    """Mark this invocation as ended, and also the interrupted ones whose hosts it has taken over."""
    starts = read_invocations(run)
    ours = next((start for start in starts if start.controller["id"] == controller_id), None)
    if ours is None:
        return
    for start in starts:
        if start is ours or (not (start.ended or start.is_running) and {*start.hosts} <= {*ours.hosts}):
            replace(start, ended=True).write(run)


def end_if_restored(run: RunFolder) -> None:
    """Mark interrupted invocations as ended once their hosts are back. After that, only its name resumes the run."""
    for start in read_invocations(run):
        if not (start.ended or start.is_running or any(find_out_of_service(run, start.hosts))):
            replace(start, ended=True).write(run)


def find_out_of_service(run: RunFolder, hosts: Collection[str]) -> Iterator[str]:
    return (host for host in hosts if HostState.read(run.host(host)).is_out)


def find_unfinished(reports_dir: Path, request: str, follows_latest: bool = False) -> RunFolder | None:
    """Return the latest run with this request that was interrupted, left a host out of service, or ran late.

    With `kernel: latest` the same request comes back every month. An old run then counts only for its hosts' sake.
    """
    runs = list_runs_in(reports_dir)
    alike = [(start, run) for run in runs for start in read_invocations(run) if start.request == request]
    for start, run in sorted(alike, key=lambda pair: -pair[0].began):
        is_outdated = follows_latest and not start.is_running and time.time() - start.began > OLD_DAYS * DAY_S
        is_interrupted = not (start.ended or is_outdated)
        if is_interrupted or any(find_out_of_service(run, start.hosts)) or _waits_for_next_window(start, run):
            return run
    return None


def _waits_for_next_window(start: Invocation, run: RunFolder) -> bool:
    """Tell whether the deadline stopped it within the last day. Next month's job must be a new run."""
    is_recent = any(time.time() < closes + DAY_S for _, closes in start.windows.values())
    return is_recent and any(TOO_LATE in HostState.read(run.host(host)).stopped for host in start.hosts)


def find_taken(run: RunFolder, hosts: Collection[str]) -> dict[str, str]:
    """Map each host that another controller of this run is working on to that controller's name."""
    running = [start for start in read_invocations(run) if start.is_running]
    named = {host: make_holder(start.controller, name=run.path.name) for start in running for host in start.hosts}
    return {host: controller.name_holder(named[host]) for host in hosts if host in named}


def build_resume_command(words: Sequence[str], run_name: str, sidelab_run: str | None) -> str:
    """Return the playbook's command line with the run's name added, and with possible secrets hidden."""
    shown = [Path(words[0]).name]
    for previous, word in itertools.pairwise(words):
        option, value = _split_option(word) or ("", word)
        name = option.rstrip("=") or previous
        hides = _is_one_of(name, _SSH_OPTIONS) or (_is_one_of(name, _VARIABLE_OPTIONS) and not _is_harmless(value))
        # Keep the name of a single variable, so that the user knows which value to type again.
        named = re.fullmatch(r"(\w+=)\S*", value) if _is_one_of(name, _VARIABLE_OPTIONS) else None
        shown.append(option + ((named[1] if named else "") + HIDDEN if hides else value))
    return shlex.join(shown if sidelab_run else [*shown, "-e", f"sidelab_run={run_name}"])


def _split_option(word: str) -> tuple[str, str] | None:
    """Split an option that has its value in the same word."""
    if word.startswith("--") and "=" in word:
        return word[: word.index("=") + 1], word.partition("=")[2]
    # Other short options may come before the e, as in -veNAME=VALUE.
    joined = re.fullmatch(r"(-[a-zA-Z]*?e)(.+)", word, re.DOTALL)
    return (joined[1], joined[2]) if joined else None


def _is_one_of(word: str, options: Sequence[str]) -> bool:
    """Tell whether a word is one of the options. Long ones may be shortened, and short ones joined as in -ve."""
    if word.startswith("--"):
        return len(word) > 2 and any(option.startswith(word) for option in options)
    return word.startswith("-") and word.endswith("e") and "-e" in options


def _is_harmless(variables: str) -> bool:
    if variables.startswith("@"):
        return True
    try:
        given: Mapping[str, Any] = (
            json.loads(variables)
            if variables.startswith("{")
            else dict(pair.split("=", 1) for pair in shlex.split(variables))
        )
    except ValueError:
        return False
    return all(_is_harmless_variable(name, value) for name, value in given.items())


def _is_harmless_variable(name: str, value: object) -> bool:
    if name in _MAY_HOLD_A_SECRET:
        # A list of plain names, as in sidelab_workloads=redis,nginx, holds none.
        return str(value).replace(",", "").isidentifier()
    return name.startswith("sidelab_") and name != "sidelab_bios_password"
