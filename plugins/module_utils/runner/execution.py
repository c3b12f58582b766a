"""Run one workload in a trial: set up, start its service and background load, measure, and always tear down."""

from __future__ import annotations

import contextlib
import os
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError
from ..observe import noise
from . import cpu_log, masking, offered_load
from .counters import RunCounter
from .job import LOOPBACK, Job
from .process import BackgroundCommand, Shell
from .usage import Meter

if TYPE_CHECKING:
    from ..records.measured import Repeat, Slo, WorkloadRecord

READY_WITHIN_S = 300
READY_EVERY_S = 0.1
# A pause, so that the background load is running before the first run starts.
BACKGROUND_LEAD_S = 1.0
BACKGROUND = "background load"
# The limit on the output of all runs of one workload. It is held in memory, and then in the work folder.
MAX_KEPT_OUTPUT = 128 * 2**20
# Takes the service's port, and returns when the load from another host has ended.
AwaitLoad = Callable[[str], None]


def make_shell(job: Job, folder: Path, secrets: Mapping[str, str]) -> Shell:
    env = {"SIDELAB_PORT": str(_find_free_port()), **job.environment(folder), **secrets}
    return Shell(job.directory(folder), env, job.timeout_s, masking.values_to_mask(job.env, secrets), secrets)


def run_step(job: Job, step: str, shell: Shell, leftovers: ExitStack | None = None) -> None:
    """Run an untimed step, if the workload has it."""
    if step in job.steps:
        failure = shell.run(job.steps[step], leftovers=leftovers).get("failure")
        if failure:
            raise HostError(f"failed in its step '{step}', which {failure}", code="step-failed")


def measure(
    job: Job,
    folder: Path,
    secrets: Mapping[str, str],
    await_load: AwaitLoad | None,
    make_counter: Callable[[list[int]], RunCounter] = RunCounter,
) -> WorkloadRecord:
    """Run the workload and return its record. This changes the CPU affinity, so call it in a process of its own."""
    record: WorkloadRecord = {"runs": [], "failure": None}
    with record_failure(record), ExitStack() as leftovers:
        pin(job.pin)
        record["cpus"] = len(os.sched_getaffinity(0))
        shell = make_shell(job, folder, secrets)
        with record_failure(record), ExitStack() as running:
            run_step(job, "setup", shell, leftovers)
            background = start_background_commands(job, shell, running)
            background_pids = [each.process.pid for each in background if each.what == BACKGROUND]
            meter, counter = Meter(background_pids), make_counter(background_pids)
            record["noise_before"] = noise.read_counters()
            try:
                if job.slo:
                    with counter.counting() as record["counters"]:
                        _search(job, job.slo, shell, meter, await_load, record)
                elif await_load:
                    with counter.counting() as record["counters"]:
                        await_load(shell.env["SIDELAB_PORT"])
                else:
                    _repeat(job, shell, meter, counter, record["runs"])
            finally:
                record["noise_after"] = noise.read_counters()
                # A dead server explains a failed run better than the run can.
                for each in background:
                    each.require_alive()
            record["usage"] = meter.finish()
        run_step(job, "teardown", shell)
    return record


@contextlib.contextmanager
def record_failure(record: WorkloadRecord) -> Iterator[None]:
    try:
        yield
    except (HostError, OSError) as error:
        record["failure"] = record["failure"] or (
            f"could not start: {error}" if isinstance(error, OSError) else str(error)
        )


def pin(cpus: list[int]) -> None:
    if cpus:
        try:
            os.sched_setaffinity(0, cpus)
        except OSError:
            raise HostError("is pinned to CPUs of which none is online", code="cpus-offline") from None


def start_background_commands(job: Job, shell: Shell, running: ExitStack) -> list[BackgroundCommand]:
    background = []
    if "service" in job.steps:
        background.append(running.enter_context(shell.run_in_background("service", job.steps["service"])))
    if "ready" in job.steps:
        _await_ready(job.steps["ready"], shell, background)
    if job.background:
        for _ in range(job.background["workers"] or len(os.sched_getaffinity(0))):
            background.append(running.enter_context(shell.run_in_background(BACKGROUND, job.background["command"])))
        time.sleep(BACKGROUND_LEAD_S)
    return background


def _await_ready(command: str, shell: Shell, services: list[BackgroundCommand]) -> None:
    timeout_s = min(shell.timeout_s, READY_WITHIN_S)
    deadline = time.monotonic() + timeout_s
    while failure := shell.run(command).get("failure"):
        for service in services:
            service.require_alive()
        if time.monotonic() > deadline:
            raise HostError(f"was not ready within {timeout_s:g} s: its step 'ready' {failure}", code="not-ready")
        time.sleep(READY_EVERY_S)


def _search(
    job: Job, slo: Slo, shell: Shell, meter: Meter, await_load: AwaitLoad | None, record: WorkloadRecord
) -> None:
    """Find the rate at SLO."""

    def run_before() -> None:
        if "before" in job.steps:
            with meter.paused():
                run_step(job, "before", shell)

    try:
        with contextlib.nullcontext() if slo.get("on_generator") else cpu_log.logging(record):
            if await_load:
                await_load(shell.env["SIDELAB_PORT"])
            else:
                offered_load.search(job, slo, shell, meter, run_before, record["runs"])
    finally:
        if not await_load:
            cpu_log.move_to_steps(record)


def _repeat(job: Job, shell: Shell, meter: Meter, counter: RunCounter, runs: list[Repeat]) -> None:
    kept = 0
    for number in range(job.warmup + job.repeats):
        if "before" in job.steps:
            with meter.paused():
                run_step(job, "before", shell)
        warmup = number < job.warmup
        # Watch only the first run, in every config. That run is a warm-up, if there is one.
        with meter.watching_connections() if number == 0 else contextlib.nullcontext(), counter.counting() as counted:
            result = shell.run(job.steps["run"], job.keep_output and not warmup)
        runs.append(
            {"warmup": warmup, "seconds": result["seconds"], "stdout": result["stdout"], "stderr": result["stderr"]}
        )
        runs[-1]["counters"] = counted
        if "failure" in result:
            raise HostError(result["failure"], code="run-failed")
        kept += len(result["stdout"]) + len(result["stderr"])
        if kept > MAX_KEPT_OUTPUT:
            runs.clear()
            raise HostError(
                f"printed more than {MAX_KEPT_OUTPUT >> 20} MiB in its repeats together. "
                "Send what is not needed to /dev/null",
                code="too-much-output",
            )


def _find_free_port() -> int:
    with socket.socket() as probe, contextlib.suppress(OSError):
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])
    return 0  # a host without loopback can still run what needs no port
