"""Run a workload once more, under perf. That run's time and output are thrown away, so they can enter no result.

perf runs as the runner's user, who may be root, and the workload as its own. perf's file never leaves the host.
"""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from ..alarm import alarm
from ..errors import HostError
from ..observe import commands
from . import accounts, containment, execution, masking, stacks
from .counters import RunCounter
from .job import Job

if TYPE_CHECKING:
    from ..records.measured import Profile, RunCounters, WorkloadRecord
    from ..records.survey import PerfAccess

# The sampling rate is chosen to give about this many samples, which bounds perf's file and the time to read it.
SAMPLES, MAX_HZ = 60_000, 1999
# For perf to start, to write its file, and to read it.
PERF_LIMIT_S = 300
# Other programs' functions are kept only if they did this share of the work, as a server outside the workload does.
OTHERS_SHARE = 0.25
# The kernel keeps this many characters of a program's name.
PROGRAM_NAME_LENGTH = 15
# The first line of input starts perf, and the second ends it. perf starts its command once it is sampling.
_ON_DEMAND = """read -r pids && exec "$@" ${pids:+--pid "$pids"} -- /bin/sh -c 'echo; read -r _ || :'"""


def check_access() -> PerfAccess:
    """Find out what perf may watch, by trying it. Nothing is written."""
    if not commands.find("perf"):
        return {"installed": False, "whole_host": False, "problem": "perf is not installed"}
    problem = None
    for whole_host in (True, False):
        command = [*_build_record_command(whole_host, 1, "-"), "--", "true"]
        with tempfile.TemporaryFile() as errors, _start(command, errors, subprocess.DEVNULL) as perf:
            if not perf.wait():
                return {"installed": True, "whole_host": whole_host, "problem": None}
            problem = _describe_failure(errors)
    return {"installed": True, "whole_host": False, "problem": problem}


def profile(
    job: Job, folder: Path, secrets: Mapping[str, str], login_uid: int | None, timed: WorkloadRecord, scratch: Path
) -> Profile:
    """Return the profile, or a record with only `failure`. `timed` has the same workload's measured runs."""
    try:
        with tempfile.TemporaryDirectory(dir=scratch) as private:
            data = os.path.join(private, "perf.data")
            processes = _record(job, folder, secrets, accounts.find_account(job, login_uid), timed, data)
            return _read(data, processes, _needs_others(timed), masking.values_to_mask(job.env, secrets))
    except (HostError, OSError) as error:
        return {"failure": str(error)}


class _Sampler(RunCounter):
    """Turns perf on around the run. It lives in the workload's process, which inherits the pipes to perf."""

    def __init__(self, perf: subprocess.Popen[bytes], whole_host: bool, background_pids: Collection[int]) -> None:
        super().__init__(background_pids)
        self._to_perf, self._from_perf = cast("IO[bytes]", perf.stdin), cast("IO[bytes]", perf.stdout)
        self._whole_host = whole_host
        self.processes = stacks.Processes(os.getpid(), [], list(background_pids))

    @contextlib.contextmanager
    def counting(self) -> Iterator[RunCounters]:
        living = sorted(self._find_living().keys() - {self._subreaper})
        self.processes = self.processes._replace(own=living)
        watched = "" if self._whole_host else ",".join(map(str, [os.getpid(), *living]))
        self._to_perf.write(f"{watched}\n".encode())
        with alarm(PERF_LIMIT_S, _give_up):
            if not self._from_perf.readline():
                raise HostError("perf did not start", code="perf-failed")
        try:
            yield {"own": {}, "host": {}}
        finally:
            self._to_perf.write(b"\n")


def _record(
    job: Job,
    folder: Path,
    secrets: Mapping[str, str],
    account: accounts.Account | None,
    timed: WorkloadRecord,
    data: str,
) -> stacks.Processes:
    access = check_access()
    if access["problem"]:
        raise HostError(access["problem"], code="no-perf")
    seconds = max(run["seconds"] for run in timed["runs"])
    hz = max(1, min(MAX_HZ, round(SAMPLES / seconds / (os.cpu_count() or 1))))
    command = ["/bin/sh", "-c", _ON_DEMAND, "sh", *_build_record_command(access["whole_host"], hz, data)]
    with tempfile.TemporaryFile() as errors, _start(command, errors, subprocess.PIPE, limited=False) as perf:

        def work() -> dict[str, Any]:
            samplers: list[_Sampler] = []

            def make_sampler(background_pids: Collection[int]) -> RunCounter:
                samplers.append(_Sampler(perf, access["whole_host"], background_pids))
                return samplers[0]

            once = replace(job, warmup=0, repeats=1, keep_output=False)
            failure = execution.measure(once, folder, secrets, None, make_sampler)["failure"]
            return {"failure": failure, "processes": samplers[0].processes if samplers else None}

        ran = containment.run(work, account)
        with alarm(PERF_LIMIT_S, _give_up):
            perf.communicate()
        if perf.returncode and errors.tell():
            raise HostError(_describe_failure(errors), code="perf-failed")
    if ran["failure"]:
        raise HostError(f"under perf, the workload {ran['failure']}", code="run-failed")
    return stacks.Processes(*ran["processes"])


def _read(data: str, processes: stacks.Processes, with_others: bool, hidden: Mapping[str, str]) -> Profile:
    @functools.cache
    def mask(name: str) -> str:
        cut = {variable: value[:PROGRAM_NAME_LENGTH] for variable, value in hidden.items()}
        return masking.mask_text(masking.mask_text(name, hidden), cut)

    fields = stacks.FIELDS + (",uregs" if _has_sysret() else "")
    command = [_find_perf(), "script", "--input", data, "--no-inline", "--show-task-events", "--fields", fields]
    with tempfile.TemporaryFile() as errors, _start(command, errors, subprocess.PIPE) as perf:
        with open(cast("IO[bytes]", perf.stdout).fileno(), errors="replace", encoding="utf-8", closefd=False) as lines:
            folded = stacks.fold(lines, processes, with_others, mask)
        if perf.wait():
            raise HostError(_describe_failure(errors), code="perf-failed")
    if not (folded["samples"] or "other_samples" in folded):
        raise HostError("perf took no sample of it, because it used too little CPU time", code="no-samples")
    return folded


def _build_record_command(whole_host: bool, hz: int, output: str) -> list[str]:
    """Sample the CPU's cycles. Where there is no such counter, perf uses a timer by itself.

    Watching all CPUs also sees the switch from one process to the next, where some mitigations act.
    """
    return [
        *(_find_perf(), "record", "--event", "cycles", "--freq", str(hz), "-g", "--output", output),
        *("--no-buildid", "--no-buildid-cache", "--no-bpf-event"),
        *(["--user-regs=cx"] if _has_sysret() else []),
        *(["--all-cpus"] if whole_host else []),
    ]


def _find_perf() -> str:
    return commands.find("perf") or "perf"


def _has_sysret() -> bool:
    return os.uname().machine == "x86_64"


def _needs_others(timed: WorkloadRecord) -> bool:
    usage = timed.get("usage", {})
    outside = usage.get("outside_ticks", 0)
    return outside > 0 and outside >= OTHERS_SHARE * (outside + usage.get("own_ticks", 0))


@contextlib.contextmanager
def _start(
    command: Sequence[str], errors: IO[bytes], output: int, limited: bool = True
) -> Iterator[subprocess.Popen[bytes]]:
    """Start perf, without the user's settings and with no server to ask for symbols. Kill it if the block fails."""
    env = {"PATH": commands.search_path(), "LC_ALL": "C", "PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}
    with subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=output, stderr=errors, env=env, start_new_session=True
    ) as perf:
        try:
            with alarm(PERF_LIMIT_S, _give_up) if limited else contextlib.nullcontext():
                yield perf
        finally:
            if perf.poll() is None:
                os.killpg(perf.pid, signal.SIGKILL)


def _give_up() -> None:
    raise HostError(f"perf did not answer in {PERF_LIMIT_S} s", code="timed-out")


def _describe_failure(errors: IO[bytes]) -> str:
    errors.seek(0)
    lines = (line.strip() for line in errors.read(2000).decode(errors="replace").splitlines())
    said = next((line for line in lines if len(line.split()) > 1), "it gave no reason")
    return f"perf failed: {said[:200].rstrip('.')}"
