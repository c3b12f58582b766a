"""Workloads whose load comes from another host, the load generator."""

from dataclasses import replace

from ...module_utils.records.measured import WorkloadRecord
from ...module_utils.runner import cpu_log
from ...module_utils.runner.job import Job
from .own_command import list_generator_needs
from .workload import Workload


def make_generator_half(workload: Workload, target: str) -> Workload:
    whole = workload.job
    client = whole.client or {"steps": {}, "needs": list_generator_needs(whole.steps["run"])}
    job = Job(
        name=whole.name,
        key=whole.key,
        steps={**client["steps"], "run": whole.steps["run"]},
        needs=client["needs"],
        env={"SIDELAB_TARGET": target, **whole.env},
        chdir=None,
        warmup=whole.warmup,
        repeats=whole.repeats,
        timeout_s=whole.timeout_s,
        keep_output=whole.keep_output,
        secret_names=whole.secret_names,
        entry=whole.entry,
        unprivileged=whole.unprivileged and whole.client is not None,
        runs_own_programs="prepare" in client["steps"] or whole.steps["run"].lstrip().startswith("./"),
        slo=whole.slo and {**whole.slo, "on_generator": True},
    )
    return replace(workload, job=job)


def tell_address(workload: Workload, target: str) -> Workload:
    """Tell a built-in server the address at which its generator will look for it."""
    job = workload.job
    return replace(workload, job=replace(job, env={"SIDELAB_TARGET": target, **job.env}))


def join_records(served: WorkloadRecord, generated: WorkloadRecord, generator: str, offset_s: float) -> WorkloadRecord:
    """Return the measured host's record, with the generator's runs in it. `offset_s` is how far its clock is ahead."""
    failure = generated["failure"] and f"on its load generator {generator}, {generated['failure']}"
    joined: WorkloadRecord = {**served, "runs": generated["runs"], "failure": served["failure"] or failure}
    cpu_log.move_to_steps(joined, offset_s)
    return joined
