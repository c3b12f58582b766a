"""How a whole run ended, in one word. It tells a verdict on the candidate from a run that went wrong."""

from ...store.last_result import BROKEN, MEASURED, NO_CANDIDATE
from ..evidence.dataset import Dataset
from .cases import FAIL, UNKNOWN
from .gate import Gate


def classify_run(dataset: Dataset, gate: Gate | None) -> str:
    if dataset.lacks_candidate:
        return NO_CANDIDATE
    # A candidate that panics also leaves gaps, and may cost a host. The verdict on it stands.
    if gate and gate.outcome == FAIL:
        return FAIL
    if len(dataset.hosts_that_are("stock")) < len(dataset.hosts) or dataset.samples["value"].isna().all():
        return BROKEN
    if gate is None:
        return BROKEN if dataset.hosts and dataset.open_gaps() else MEASURED
    is_superseded = any(host.newer_kernel for host in dataset.hosts.values())
    return UNKNOWN if is_superseded or (dataset.hosts and dataset.open_gaps()) else gate.outcome
