"""Everything that a report says, before it takes a format."""

from dataclasses import dataclass, replace

from ..results.analysis.run import Analysis
from ..results.decisions.study import Study
from ..results.evidence.dataset import Dataset, Gap
from ..results.samples.hints import Hints
from ..settings.questions import Questions
from . import age, attribution, findings, hosts, precision
from .answers.asking import Answers, ask
from .findings import Finding
from .hosts import HostSection

# A report says in its findings that trials are this old.
OLD_DAYS = 7
METHOD = (
    "Overhead is the extra time for the same work. Each trial counts once, by the mean time of its repeats. "
    "Intervals are 95% t intervals on the logarithms of trials, paired by round where there are rounds. "
    "'slower' and 'faster' hold after Holm's correction within each table and for repeated looks, and the "
    "opening findings after correction over the whole report. "
    "'negligible' means that the interval lies within ±{margin:g}%."
)


@dataclass(frozen=True)
class Content:
    # The study's, with the gaps that only its analysis shows.
    dataset: Dataset
    scope: str
    findings: list[Finding]
    hosts: list[HostSection]
    study: Study
    answers: Answers

    @property
    def analysis(self) -> Analysis:
        return self.study.analysis

    @property
    def method(self) -> str:
        staged = [precision.METHOD] * bool(len(self.analysis.precision))
        return " ".join([METHOD.format(margin=self.analysis.negligible_pct), *staged])


def compose(
    dataset: Dataset, told: Questions | None = None, defaults: Questions | None = None, hints: Hints | None = None
) -> Content:
    study = Study.ask(dataset, told, defaults)
    analysis, answers = study.analysis, ask(study, hints)
    dataset = replace(dataset, gaps=[*dataset.gaps, *_gaps_in_values(dataset, analysis)])
    found = [
        *(Finding("result", text) for text in attribution.findings(analysis)),
        *findings.list_findings(dataset, analysis),
        *(finding for section in answers.sections for finding in section.findings),
        *(Finding("caution", text) for text in (*precision.cautions(analysis), *answers.unanswered)),
    ]
    scope = findings.scope(analysis)
    if period := dataset.measured_between():
        scope += f", measured {age.describe_period(period)}"
        if age.days_since(period[0]) >= OLD_DAYS:
            advice = "To measure the hosts as they are now, start a run under a new name."
            found.append(Finding("caution", f"The trials were measured {age.describe_period(period)}. {advice}"))
    found.sort(key=lambda finding: findings.KINDS.index(finding.kind))
    return Content(dataset, scope, found, hosts.sections(dataset, analysis), study, answers)


def _gaps_in_values(dataset: Dataset, analysis: Analysis) -> list[Gap]:
    """Impossible values, and the holes in a CSV, which has no record of why they are there."""
    rows = analysis.rows
    holes = (rows["trials"] == 0) & ~rows["host"].isin(list(dataset.hosts))
    found = rows.loc[holes | rows["bad_value"].notna(), ["host", "config", "workload", "metric", "note"]]
    return [
        Gap(host, f"({metric}): {note}", config, workload=workload)
        for host, config, workload, metric, note in found.to_numpy()
    ]
