"""A workload as one run uses it, with a value for every parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypedDict

from ...module_utils.runner.job import Job
from ..common.metric import Metric
from . import variables


@dataclass(frozen=True)
class Workload:
    job: Job
    parser: str
    metrics: list[Metric]
    # A control workload: mitigations that act on entry to the kernel should not change its result.
    control: bool
    # From each name in the workload's folder to a file on the controller, and their joint checksum.
    files: dict[str, str]
    files_digest: str
    # A host that cannot run it skips it. If it is not optional, that host is refused.
    optional: bool = False

    @property
    def name(self) -> str:
        return self.job.name

    def without_paths(self) -> Self:
        """Leave out where the controller keeps its files, so that it can be compared. `files_digest` stays."""
        return replace(self, files={})

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        # Plans of format 1 hold the values of `env` themselves.
        job = Job(**{**stored["job"], "env": variables.conceal(stored["job"]["env"])})
        typed = {"job": job, "metrics": [Metric(**metric) for metric in stored["metrics"]]}
        return cls(**{**stored, **typed})


class Load(TypedDict):
    # The workload, and the host that generates its load.
    name: str
    host: str


class Demands(TypedDict):
    as_root: bool
    loads: list[Load]


def list_demands(workloads: Sequence[Workload]) -> Demands:
    """Return what the roles must know before they connect: whether they need root, and the load generators."""
    return {
        "as_root": any(workload.job.user or workload.job.profile == "root" for workload in workloads),
        "loads": [{"name": each.name, "host": each.job.load_from} for each in workloads if each.job.load_from],
    }
