"""A run's result for a job that nobody watches: one outcome, and the words for it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ..common.text import count, one_line, some
from ..results.decisions.cases import PASS, UNKNOWN
from ..results.decisions.outcome import classify_run
from ..results.evidence.dataset import Dataset
from ..store import last_result
from ..store.last_result import BROKEN, MEASURED, NO_CANDIDATE, OLD_DAYS, LastResult
from . import notation
from .answers.gate import describe_verdict
from .content import Content


def summarise_run(content: Content) -> LastResult:
    dataset, gate = content.dataset, content.answers.gate
    outcome, period = classify_run(dataset, gate), dataset.measured_between()
    return LastResult(
        outcome,
        one_line(" ".join(_write_sentences(content, outcome))),
        run=dataset.title,
        measured=notation.format_timestamp(period[1]) if period else None,
        kernels=_list_tried_kernels(dataset),
        pools=gate.by_pool if gate else {},
        hosts_without_candidate=[name for name, host in dataset.hosts.items() if host.lacks_candidate],
        incomplete_hosts=dataset.incomplete_hosts() if dataset.hosts else [],
    )


def conclude_result(content: Content, reports_dir: Path, report: Path) -> LastResult:
    """Return the result of the playbook that is ending now."""
    result, period = summarise_run(content), content.dataset.measured_between()
    if result.outcome in (PASS, MEASURED) and period and (days := notation.count_days_since(period[1])) >= OLD_DAYS:
        old = f"Nothing new was measured: the last trial is {count(days, 'day')} old. Leave sidelab_run out."
        result = replace(result, outcome=UNKNOWN, message=f"{old} {result.message}")
    now = last_result.format_now()
    return replace(result, started=last_result.read_start(reports_dir) or now, ended=now, report=str(report))


def describe_newer_kernels(dataset: Dataset, hosts: Collection[str]) -> Iterator[str]:
    if newer := {
        name: host.newer_kernel for name, host in dataset.hosts.items() if host.newer_kernel and name in hosts
    }:
        yield (
            f"Kernel {some(sorted({*newer.values()}))} was installed on {some([*newer])} after this run began, "
            "and was not measured. Start a new run to check it."
        )


def _list_tried_kernels(dataset: Dataset) -> dict[str, list[str]]:
    """Map each kernel that a config has booted in place of stock's to its hosts."""
    kernels = defaultdict(list)
    for name, host in dataset.hosts.items():
        stock = host.survey["state"]["kernel"] if host.survey else ""
        for release in sorted({state["kernel"] for state in host.states.values()} - {stock}):
            kernels[release].append(name)
    return dict(kernels)


def _write_sentences(content: Content, outcome: str) -> Iterator[str]:
    dataset, gate = content.dataset, content.answers.gate
    if outcome == NO_CANDIDATE:
        yield "No new candidate: every host already runs its newest kernel. Nothing was measured or rebooted."
        return
    yield from describe_newer_kernels(dataset, dataset.hosts)
    verdict = describe_verdict(gate) if gate else ""
    if incomplete := dataset.incomplete_hosts():
        first = dataset.hosts.get(incomplete[0])
        why = f" {first.name}: {first.detail.rstrip('.')}." if first and first.detail not in verdict else ""
        yield f"The run is incomplete: see {some(incomplete)} in the report.{why}"
    elif outcome == BROKEN:
        yield "Nothing was measured."
    if kernels := _list_tried_kernels(dataset):
        yield f"It tried kernel {some([*kernels])}."
    if gate:
        yield verdict
    elif outcome == MEASURED:
        yield "The run is complete. It has no sidelab_budget, so there is no verdict."
    if idle := [name for name, host in dataset.hosts.items() if host.lacks_candidate]:
        yield f"No new candidate on {some(idle)}."
    yield from content.answers.unanswered
