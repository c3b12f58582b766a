"""Everything that a report says, independent of any format."""

from dataclasses import dataclass, replace

from ..results.analysis.run import Analysis
from ..results.decisions.study import Study
from ..results.evidence.dataset import Dataset, Gap
from ..results.samples.hints import Hints
from ..settings.questions import Questions
from . import attribution, findings, hosts, notation, precision
from .answers.asking import Answers, collect_answers
from .findings import Finding
from .hosts import HostSection

# The findings warn about trials that are at least this many days old.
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
    # The study's dataset, plus the gaps that the analysis found.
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
        staged = [precision.METHOD] if len(self.analysis.precision) else []
        return " ".join([METHOD.format(margin=self.analysis.negligible_pct), *staged])


def compose(
    dataset: Dataset, overrides: Questions | None = None, defaults: Questions | None = None, hints: Hints | None = None
) -> Content:
    study = Study.ask(dataset, overrides, defaults)
    analysis, answers = study.analysis, collect_answers(study, hints)
    dataset = replace(dataset, gaps=[*dataset.gaps, *_find_gaps_in_values(dataset, analysis)])
    found = [
        *(Finding("result", text) for text in attribution.write_findings(analysis)),
        *findings.list_findings(dataset, analysis),
        *(finding for section in answers.sections for finding in section.findings),
        *(Finding("caution", text) for text in (*precision.list_cautions(analysis), *answers.unanswered)),
    ]
    scope = findings.describe_scope(analysis)
    if period := dataset.measured_between():
        scope += f", measured {notation.describe_period(period)}"
        if notation.count_days_since(period[0]) >= OLD_DAYS:
            advice = "To measure the hosts as they are now, start a run under a new name."
            found.append(Finding("caution", f"The trials were measured {notation.describe_period(period)}. {advice}"))
    found.sort(key=lambda finding: findings.KINDS.index(finding.kind))
    return Content(dataset, scope, found, hosts.build_host_sections(dataset, analysis), study, answers)


def _find_gaps_in_values(dataset: Dataset, analysis: Analysis) -> list[Gap]:
    """List impossible values as gaps, and also a CSV's missing values, for which no reason is recorded."""
    rows = analysis.rows
    holes = (rows["trials"] == 0) & ~rows["host"].isin(list(dataset.hosts))
    found = rows.loc[holes | rows["bad_value"].notna(), ["host", "config", "workload", "metric", "note"]]
    return [
        Gap(host, f"({metric}): {note}", config, workload=workload)
        for host, config, workload, metric, note in found.to_numpy()
    ]
