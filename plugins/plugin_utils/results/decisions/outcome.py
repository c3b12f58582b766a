"""How a whole run ended, in one word. It tells a verdict on the candidate from a run that went wrong."""

from collections.abc import Iterable

from ...store.last_result import BROKEN, MEASURED, NO_CANDIDATE
from ..evidence.dataset import Dataset
from .cases import FAIL, PASS, UNKNOWN
from .gate import Gate

_WORST_FIRST = (FAIL, BROKEN, UNKNOWN, MEASURED, PASS, NO_CANDIDATE)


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


def classify_hosts(dataset: Dataset, gate: Gate | None) -> dict[str, str]:
    """Classify each host by the same rules. It gets the verdict on its pool, so a pool's outcome is their worst."""
    with_gaps, verdicts = {gap.host for gap in dataset.open_gaps()}, _list_verdicts(gate) if gate else {}
    found = {}
    for name, host in dataset.hosts.items():
        outcomes = verdicts.get(name, [UNKNOWN]) if gate else [MEASURED]
        if host.status != "stock" or (name in with_gaps and not gate):
            outcomes.append(BROKEN)
        if gate and (name in with_gaps or host.newer_kernel):
            outcomes.append(UNKNOWN)
        found[name] = NO_CANDIDATE if host.lacks_candidate else find_worst(outcomes)
    return found


def find_worst(outcomes: Iterable[str]) -> str:
    return min(outcomes, key=_WORST_FIRST.index)


def _list_verdicts(gate: Gate) -> dict[str, list[str]]:
    by_pool, of_run = gate.by_pool, [case.outcome for case in gate.cases if not (case.pool or case.host)]
    verdicts: dict[str, list[str]] = {}
    for scope in gate.scopes:
        for host in scope.members:
            verdicts.setdefault(host, [*of_run]).append(by_pool[scope.label])
    for case in gate.cases:
        if case.host and not case.pool:
            verdicts.setdefault(case.host, [*of_run]).append(case.outcome)
    return verdicts
