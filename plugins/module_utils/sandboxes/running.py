"""The runner's calls for a workload that has a sandbox. Each runs as the workload's user, under its subreaper."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..observe import noise
from ..runner import execution
from ..runner.job import Job
from ..runner.process import STOP_WITHIN_S
from ..runner.usage import Meter
from . import kit
from .container import Container
from .guest import Guest
from .sandbox import Agent, Sandbox

if TYPE_CHECKING:
    from ..records.measured import WorkloadRecord


def open_sandbox(job: Job, folder: Path) -> Sandbox:
    return (Guest if _get_spec(job)["kind"] == Guest.kind else Container)(job, folder)


def survey(job: Job, work_dir: Path) -> dict[str, Any]:
    return open_sandbox(job, work_dir).survey()


def prepare(job: Job, folder: Path) -> None:
    open_sandbox(job, folder).prepare()


def clean_up(job: Job, folder: Path) -> None:
    open_sandbox(job, folder).clean_up()


def pack(job: Job, folder: Path) -> None:
    """Make the kit. Call this before the switch of user, as only the runner's own may read its code."""
    kit.build(folder, open_sandbox(job, folder).image_file)


def measure(
    job: Job,
    folder: Path,
    secrets: Mapping[str, str],
    await_load: execution.AwaitLoad | None,
    per_process: Sequence[str],
) -> WorkloadRecord:
    """Run a workload in a fresh sandbox, and return its record. The background load stays on the host."""
    sandbox, record = open_sandbox(job, folder), cast("WorkloadRecord", {"runs": [], "failure": None})
    in_guest = isinstance(sandbox, Guest)
    with execution.record_failure(record), ExitStack() as running:
        execution.pin(job.pin)
        on_host = replace(job, steps={}, chdir=None)
        background = execution.start_background_commands(on_host, execution.make_shell(on_host, folder, {}), running)
        agent = running.enter_context(sandbox.start())
        agent.send(
            {
                "job": asdict(_make_inner_job(job, agent, in_guest)),
                "secrets": secrets,
                # QEMU has inherited them. A guest's kernel makes its own choice.
                "per_process": [] if in_guest else per_process,
                "awaits_load": await_load is not None,
            }
        )
        limit_s = job.longest_s + job.timeout_s + 2 * STOP_WITHIN_S
        answer = agent.receive(limit_s)
        meter, before = Meter([each.process.pid for each in background]), noise.read_counters()
        while "record" not in answer:
            if await_load and "port" in answer:
                await_load(answer["port"])
                agent.send({"load_ended": True})
            answer = agent.receive(limit_s)
        record.update(answer["record"])
        record["inside"] = {"kind": sandbox.kind, "name": sandbox.identify(answer["state"]), "state": answer["state"]}
        if in_guest:
            # A guest's counters tell nothing of the host's other work, nor of how full the host was.
            record.update({"noise_before": before, "noise_after": noise.read_counters(), "usage": meter.finish()})
        for each in background:
            each.require_alive()
    return record


def _get_spec(job: Job) -> dict[str, Any]:
    return job.sandbox or {}


def _make_inner_job(job: Job, agent: Agent, in_guest: bool) -> Job:
    spec = _get_spec(job)
    return replace(
        job,
        sandbox=None,
        needs=spec["needs"],
        unprivileged=spec["unprivileged"],
        user=None,
        background=None,
        pin=[] if in_guest else job.pin,
        env=job.env if agent.boot_s is None else {**job.env, "SIDELAB_BOOT_SECONDS": f"{agent.boot_s:.4f}"},
    )
