"""A workload as one run uses it: every parameter settled."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from ..model.metric import Metric


@dataclass(frozen=True)
class Job:
    """The part that a host gets."""

    name: str
    # The workload's folder on the host.
    key: str
    steps: dict[str, str]
    needs: dict[str, Any]
    env: dict[str, str]
    chdir: str | None
    warmup: int
    repeats: int
    timeout_s: float
    keep_output: bool
    secret_names: list[str] = field(default_factory=list)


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

    @property
    def name(self) -> str:
        return self.job.name

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        typed = {"job": Job(**stored["job"]), "metrics": [Metric(**metric) for metric in stored["metrics"]]}
        return cls(**{**stored, **typed})
