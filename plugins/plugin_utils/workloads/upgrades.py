"""Lets a stored run resume with a built-in workload whose files have changed since the run began."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .definition import BUILT_IN
from .workload import Workload

# The digests of syscall, context_switch and compute (on Linux, then Windows) and of os, when they printed only their
# fastest batch. Today's files time it the same way, and print it on lines that the stored patterns match.
_FASTEST_BATCH_ONLY = (
    *("9ee3f5097b2b120b", "6273817ab426ab95", "cddf4fd51d6bd317"),
    *("a6e0417b5ed083e2", "4e6b881825da27a3", "79b2945e4a0822bb"),
    "811680cdf042b9ad",
)


def keep_stored_metrics(workloads: Sequence[Workload], stored: Sequence[Workload]) -> list[Workload]:
    """Keep the old metrics for a run that began by timing fastest batches, which cannot be pooled with means."""
    older = {each.name: each for each in stored if each.files_digest in _FASTEST_BATCH_ONLY}
    return [
        replace(each, metrics=older[each.name].metrics, files_digest=older[each.name].files_digest)
        if each.name in older and _is_built_in(each)
        else each
        for each in workloads
    ]


def _is_built_in(workload: Workload) -> bool:
    return bool(workload.files) and all(Path(path).is_relative_to(BUILT_IN) for path in workload.files.values())
