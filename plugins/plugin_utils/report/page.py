"""report.html: the decision, then each pool, then what concerns all pools, and last each host."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from . import attribution, bars, heatmap, host_page
from .answers import pools as pools_section
from .answers import screening
from .answers.section import Section
from .bars import Chart
from .content import Content
from .heatmap import HeatMap
from .plots.all_plots import Plots
from .shell import render_page
from .summary import page as summary_page
from .summary.model import NO_BUDGET, PoolSummary, Summary
from .tables import Table, list_rows

# The navigation bar names each pool if their names have at most this many characters in all.
MOST_LINKED = 70


@dataclass
class PoolPart:
    summary: PoolSummary
    anchor: str
    baseline: str = ""
    mitigations: Chart | None = None
    workloads: Chart | None = None
    heat: HeatMap | None = None
    # Its own tables from each section, by the section's title.
    tables: dict[str, list[Table]] = field(default_factory=dict)


def render(content: Content, summary: Summary, plots: Plots, title: str = "") -> str:
    parts = list(_build_pool_parts(content, summary))
    several = len(parts) > 1
    # The badges show the gate's verdict. And where nothing was asked, the chart of all pools is the answer.
    is_shown = (content.answers.gate and parts) or (several and not content.answers.asked)
    actions = {each.action for pool in summary.pools for each in pool.decisions}
    lead = [] if is_shown else [finding for finding in content.lead if finding.text not in actions]
    return render_page(
        "page",
        title=title or summary_page.TITLE,
        content=content,
        warnings=summary.warnings,
        lead=lead,
        findings=[
            finding
            for finding in content.findings
            if finding not in (*summary.warnings, *lead) and finding.text not in actions
        ],
        tally=list(summary_page.tally_outcomes([("", part.summary) for part in parts])),
        pools=parts,
        pools_by_label={part.summary.label: part for part in parts},
        has_decisions=any(each.badge != NO_BUDGET or each.config for pool in summary.pools for each in pool.decisions),
        linked=parts if several and sum(len(part.summary.title) + 3 for part in parts) <= MOST_LINKED else [],
        all_pools=bars.chart_pools(content.analysis, [part.summary.label for part in parts]) if several else None,
        sections=list(_deal_tables(content, parts if several else [])),
        plots=plots,
        steps=heatmap.STEPS,
        bar_width=bars.WIDTH,
        hosts=host_page.build(content),
    )


def _build_pool_parts(content: Content, summary: Summary) -> Iterator[PoolPart]:
    analysis = content.analysis
    pool_rows, host_rows, costs = bars.group_pool_rows(analysis), defaultdict(list), defaultdict(list)
    for row in list_rows(analysis.overview):
        host_rows[row["pool"]].append(row)
    for each in attribution.list_pool_costs(analysis):
        costs[each.pool].append(each)
    screenings, standouts = {each.pool: each for each in analysis.screenings}, {*analysis.standouts["name"]}
    for number, pool in enumerate(summary.pools, 1):
        part, label = PoolPart(pool, f"p{number}"), pool.label
        if not pool.configs:
            part.mitigations = bars.chart_screening(screenings[label])
        elif rows := pool_rows[label]:
            part.baseline = rows[0]["baseline"]
            part.mitigations = bars.chart_attribution(costs[label]) if costs[label] else None
            part.workloads = bars.chart_workloads(rows, host_rows[label])
            part.heat = heatmap.build(rows, host_rows[label], standouts)
        yield part


def _deal_tables(content: Content, parts: list[PoolPart]) -> Iterator[Section]:
    """Move each table that is about one pool into that pool's part, and return what is left of the sections."""
    by_label = {part.summary.label: part for part in parts if part.summary.configs}
    said = {finding.text for finding in content.findings}
    for section in content.answers.shown:
        for table in (table for table in section.tables if table.pool in by_label):
            by_label[table.pool].tables.setdefault(section.title, []).append(table)
        # The pools' charts have the figures of these two.
        is_charted = section.key in (pools_section.KEY, screening.KEY)
        rest = replace(
            section,
            tables=[] if is_charted else [table for table in section.tables if table.pool not in by_label],
            sentences=[text for text in section.sentences if text not in said],
            notes=[text for text in section.notes if text not in said],
        )
        if rest.tables or rest.notes or (rest.sentences and section.key != pools_section.KEY):
            yield rest
