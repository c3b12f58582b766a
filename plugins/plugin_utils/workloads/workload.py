"""A workload as one run uses it: every parameter settled."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from ...module_utils.runner.job import Job
from ..common.metric import Metric
from . import variables


@dataclass(frozen=True)
class Workload:
    job: Job
    parser: str
    metrics: list[Metric]
    # Mitigations that act on entering the kernel should not move it.
    control: bool
    # From each name in the workload's folder to a file on the controller, and their joint checksum.
    files: dict[str, str]
    files_digest: str
    # Skipped on a host that cannot run it, where any other has that host refused.
    optional: bool = False

    @property
    def name(self) -> str:
        return self.job.name

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        # Plans of format 1 hold the values of `env` themselves.
        job = Job(**{**stored["job"], "env": variables.conceal(stored["job"]["env"])})
        typed = {"job": job, "metrics": [Metric(**metric) for metric in stored["metrics"]]}
        return cls(**{**stored, **typed})


def list_demands(workloads: Sequence[Workload]) -> dict[str, Any]:
    """What the roles must know before they connect: whether to become root, and which other hosts take part."""
    return {
        "as_root": any(workload.job.user for workload in workloads),
        "loads": [{"name": each.name, "host": each.job.load_from} for each in workloads if each.job.load_from],
    }
