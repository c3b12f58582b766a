"""Everything that a report says, independent of any format."""

from dataclasses import dataclass, replace

from ..common.text import count
from ..results.analysis.per_tick import ALL_MAPS
from ..results.analysis.run import Analysis
from ..results.analysis.summaries import ALL_WORKLOADS
from ..results.decisions.study import Study
from ..results.evidence.dataset import Dataset, Gap
from ..results.samples.hints import Hints
from ..settings.questions import Questions
from . import attribution, cautions, hosts, notation, overheads, precision
from .answers.asking import Answers, collect_answers
from .findings import ALARM, CAUTION, KINDS, RESULT, Finding
from .hosts import HostSection

# Where nothing was asked, this many results open the report.
MOST_LEADING = 3
METHOD = (
    "Overhead is the extra time for the same work. Each trial counts once, by the mean time of its repeats. "
    "A pool's figure is the mean of its hosts, and a figure over all workloads is their geometric mean. "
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
    def lead(self) -> list[Finding]:
        """The findings that answer what the user asked: the gate, or another question, or else the main results."""
        sections = [section for section in self.answers.sections if section.key in self.answers.asked]
        if self.answers.gate:
            return sections[0].findings
        asked = [finding for section in sections for finding in section.findings if finding.kind == RESULT]
        return (asked or [finding for finding in self.findings if finding.kind == RESULT])[:MOST_LEADING]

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
    results = [*attribution.write_findings(analysis), *overheads.describe_overheads(analysis)]
    doubts = [*precision.list_cautions(analysis), *answers.unanswered, *cautions.describe_age(dataset)]
    found = [
        *(Finding(ALARM, text) for text in cautions.list_alarms(dataset, analysis)),
        *(Finding(RESULT, text) for text in results),
        *(Finding(CAUTION, text) for text in cautions.list_cautions(dataset, analysis)),
        *(finding for section in answers.sections for finding in section.findings),
        *(Finding(CAUTION, text) for text in doubts),
    ]
    found.sort(key=lambda finding: KINDS.index(finding.kind))
    scope = _describe_scope(analysis)
    if period := dataset.measured_between():
        scope += f", measured {notation.describe_period(period)}"
    return Content(dataset, scope, found, hosts.build_host_sections(dataset, analysis), study, answers)


def _describe_scope(analysis: Analysis) -> str:
    if not (screenings := analysis.screenings):
        return _describe_comparisons(analysis)
    sizes = {
        "host": sum(len(each.hosts) for each in screenings),
        "part": len({part for each in screenings for part in each.parts}),
        "workload": len({own.workload for each in screenings for own in each.breakdowns} - {ALL_WORKLOADS}),
        "trial": sum(each.trials for each in screenings),
    }
    screened = ", ".join(count(number, noun) for noun, number in sizes.items())
    return f"{_describe_comparisons(analysis)}; screened: {screened}" if len(analysis.rows) else screened


def _describe_comparisons(analysis: Analysis) -> str:
    rows = analysis.rows
    if rows.empty and analysis.per_tick:
        return f"Per-tick timings of {count(len({each.workload for each in analysis.per_tick} - {ALL_MAPS}), 'map')}"
    measured = rows[rows["trials"] > 0]
    trials = int(measured.groupby("member")["trials"].max().sum())
    sizes = [count(measured[name].nunique(), name) for name in ("host", "config", "workload")]
    return f"{', '.join(sizes)}, {count(trials, 'trial')}"


def _find_gaps_in_values(dataset: Dataset, analysis: Analysis) -> list[Gap]:
    """List impossible values as gaps, and also a CSV's missing values, for which no reason is recorded."""
    rows = analysis.rows
    holes = (rows["trials"] == 0) & ~rows["host"].isin(list(dataset.hosts))
    found = rows.loc[holes | rows["bad_value"].notna(), ["host", "config", "workload", "metric", "note"]]
    return [
        Gap(host, f"({metric}): {note}", config, workload=workload)
        for host, config, workload, metric, note in found.to_numpy()
    ]
