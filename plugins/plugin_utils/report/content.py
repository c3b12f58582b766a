"""Everything that a report says, before it takes a format."""

from dataclasses import dataclass, replace

from ..analysis.run import Analysis, analyse
from ..evidence.dataset import Dataset, Gap
from . import findings, hosts
from .findings import Finding
from .hosts import HostSection

METHOD = (
    "Overhead is the extra time for the same work. Each trial counts once, by the median of its repeats. "
    "Intervals are 95% t intervals on the logarithms of trials, paired by round where there are rounds. "
    "'slower' and 'faster' hold after Holm's correction within each table, and the opening findings after "
    "correction over the whole report. 'negligible' means that the interval lies within ±{margin:g}%."
)


@dataclass(frozen=True)
class Content:
    dataset: Dataset
    analysis: Analysis
    scope: str
    findings: list[Finding]
    hosts: list[HostSection]

    @property
    def method(self) -> str:
        return METHOD.format(margin=self.analysis.negligible_pct)


def compose(dataset: Dataset, baseline: str | None, negligible_pct: float) -> Content:
    planned = {name: host.baseline for name, host in dataset.hosts.items() if host.baseline}
    analysis = analyse(dataset.samples, baseline, negligible_pct, planned)
    dataset = replace(dataset, gaps=[*dataset.gaps, *_gaps_in_values(dataset, analysis)])
    return Content(
        dataset,
        analysis,
        findings.scope(analysis),
        findings.of(dataset, analysis),
        hosts.sections(dataset, analysis),
    )


def _gaps_in_values(dataset: Dataset, analysis: Analysis) -> list[Gap]:
    """Impossible values, and the holes in a CSV, which has no record of why they are there."""
    rows = analysis.rows
    holes = (rows["trials"] == 0) & ~rows["host"].isin(list(dataset.hosts))
    found = rows.loc[holes | rows["bad_value"].notna(), ["host", "config", "workload", "metric", "note"]]
    return [
        Gap(host, f"({metric}): {note}", config, workload=workload)
        for host, config, workload, metric, note in found.to_numpy()
    ]
