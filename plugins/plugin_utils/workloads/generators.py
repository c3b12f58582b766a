"""Workloads whose load comes from another host, the load generator."""

from dataclasses import replace

from ...module_utils.records import WorkloadRecord
from ...module_utils.runner.job import Job
from .own_command import list_generator_needs
from .workload import Workload


def make_generator_half(workload: Workload, target: str) -> Workload:
    whole = workload.job
    job = Job(
        name=whole.name,
        key=whole.key,
        steps={"run": whole.steps["run"]},
        needs=list_generator_needs(whole.steps["run"]),
        env={"SIDELAB_TARGET": target, **whole.env},
        chdir=None,
        warmup=whole.warmup,
        repeats=whole.repeats,
        timeout_s=whole.timeout_s,
        keep_output=whole.keep_output,
        secret_names=whole.secret_names,
        entry=whole.entry,
        runs_own_programs=whole.steps["run"].lstrip().startswith("./"),
    )
    return replace(workload, job=job)


def join_records(served: WorkloadRecord, generated: WorkloadRecord, generator: str) -> WorkloadRecord:
    """Return the measured host's record, with the generator's runs in it."""
    failure = generated["failure"] and f"on its load generator {generator}, {generated['failure']}"
    return {**served, "runs": generated["runs"], "failure": served["failure"] or failure}
