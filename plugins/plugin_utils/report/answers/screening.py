"""What each mitigation costs in each pool that was screened."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ...common import foldover
from ...common.text import count, some
from ...results.analysis.attribution import PART, REMAINDER, TOTAL
from ...results.analysis.screening import Breakdown, Cost, Screening
from ...results.analysis.summaries import ALL_WORKLOADS
from ...results.analysis.verdicts import FASTER, MISSING, SLOWER
from .. import notation
from ..findings import CAUTION, RESULT, Finding
from ..tables import Table, blank_unknowns
from .section import MOST_POOLS, Section, build_table

KEY = "screening"
NAMES = {REMAINDER: "Unexplained", TOTAL: "All parts"}
# For each pool, the findings cover this many workloads.
MOST_FINDINGS = 3
MEANING = (
    "A part's cost is the time that it adds, averaged over mixes of the other parts, in % of the time with every part "
    "off. What two parts cost only together is shared equally between them. 'Unexplained' is the rest of the total: "
    "interactions of three or more parts, and noise."
)


def build_section(screenings: Sequence[Screening]) -> Section:
    shown = screenings[:MOST_POOLS]
    results = [text for screening in shown for text in describe_results(screening)]
    cautions = [text for screening in shown for text in list_cautions(screening)]
    if len(screenings) > MOST_POOLS:
        cautions.append(f"Only {MOST_POOLS} screened pools are shown. overhead.json has all {len(screenings):,}.")
    rows = [
        {"pool": screening.pool, "hosts": each.hosts, "pairs": each.pairs}
        | {"workload": each.workload, "metric": each.metric, **asdict(cost), "interaction_pct": each.interaction_pct}
        for screening in screenings
        for each in screening.breakdowns
        for cost in each.costs
    ]
    pools = [{"pool": each.pool, "hosts": each.hosts, "parts": each.parts} for each in screenings]
    return Section(
        KEY,
        "Screening",
        [MEANING],
        [_tabulate(screening, each) for screening in shown for each in screening.breakdowns],
        cautions,
        {"pools": pools, "rows": list(map(blank_unknowns, rows)), "notes": cautions},
        [*(Finding(RESULT, text) for text in results), *(Finding(CAUTION, text) for text in cautions)],
    )


def name_cost(cost: Cost) -> str:
    return cost.part or NAMES[cost.kind]


def _tabulate(screening: Screening, breakdown: Breakdown) -> Table:
    lines = [
        {
            "Part": name_cost(cost),
            "Cost (%)": notation.format_percent(cost.cost_pct),
            "95% interval": notation.format_interval(cost.ci_low_pct, cost.ci_high_pct),
            "Verdict": cost.verdict,
        }
        for cost in breakdown.costs
    ]
    basis = f"{count(breakdown.pairs, 'pair')} of boots on {count(breakdown.hosts, 'host')}"
    title = f"{screening.pool}, {breakdown.workload or 'all workloads'}: what each mitigation costs, from {basis}"
    return build_table(title, lines, numbers=("Cost (%)", "95% interval"))


def describe_results(screening: Screening) -> Iterator[str]:
    """Describe all workloads together, and then those whose parts cost most."""
    known = [each for each in screening.breakdowns if _rank_parts(each)]
    known.sort(key=lambda each: (each.workload != ALL_WORKLOADS, -_rank_parts(each)[0].cost_pct))
    if not known:
        yield f"The screening of {screening.pool} has too few whole pairs of boots to tell its parts apart."
    for breakdown in known[:MOST_FINDINGS]:
        ranked, total = _rank_parts(breakdown), breakdown.costs[-1]
        where = f"In {screening.pool}, {f'at {breakdown.workload}' if breakdown.workload else 'over all workloads'}"
        if clear := [f"{cost.part} costs {_format_cost(cost)}" for cost in ranked if cost.verdict == SLOWER]:
            sentence = f"{where}, {some(clear, len(clear))}."
        elif math.isnan(ranked[0].ci_low_pct):
            costs = some([f"{cost.part} costs {notation.format_percent(cost.cost_pct)}%" for cost in ranked], 8)
            sentence = f"{where}, {costs}. These figures have no interval: the pairs are too few, or do not vary."
        else:
            largest = f"{ranked[0].part}, at {_format_cost(ranked[0])}"
            sentence = f"{where}, no single mitigation is a clear cost. As measured, the largest is {largest}."
        if len(screening.parts) > 1 and total.verdict != MISSING:
            sentence += f" All {len(screening.parts)} parts together cost {_format_cost(total)}."
        yield sentence


def _rank_parts(breakdown: Breakdown) -> list[Cost]:
    known = (cost for cost in breakdown.costs if cost.kind == PART and cost.verdict != MISSING)
    return sorted(known, key=lambda cost: -cost.cost_pct)


def _format_cost(cost: Cost) -> str:
    bounds = notation.format_interval(cost.ci_low_pct, cost.ci_high_pct)
    return f"{notation.format_percent(cost.cost_pct)}% ({bounds or 'no interval'})"


def list_cautions(screening: Screening) -> Iterator[str]:
    pool, size = screening.pool, foldover.count_pairs(len(screening.parts))
    own = [each for each in screening.breakdowns if each.workload != ALL_WORKLOADS]
    if interacting := [_describe_interaction(each) for each in own if _interacts(each)]:
        yield (
            f"In {pool}, the parts' costs do not add up at {some(interacting, 3)}. Either the parts interact, or a "
            "host's speed drifted. Before you turn one part off, measure it alone with the preset attribution."
        )
    lacking = [f"{each.workload} ({each.pairs} of {size})" for each in own if each.pairs < size]
    if lacking := [*lacking, *(f"{workload} (0 of {size})" for workload in screening.unpaired)]:
        yield (
            f"In {pool}, some pairs of boots gave no number for {some(lacking)}. The figures use the whole pairs, and "
            "a part that those cannot tell from another is missing."
        )
    if any(each.hosts < each.pairs for each in own):
        yield (
            f"The screening of {pool} speaks only for the measured {'hosts' if screening.hosts[1:] else 'host'}, "
            f"{some(screening.hosts)}. Its intervals include how hosts differ only if each pair has a host of its own."
        )
    if screening.emulated:
        yield f"The hosts of {pool} are emulated. Such timings show Sidelab working, not what a CPU pays."


def _interacts(breakdown: Breakdown) -> bool:
    has_rest = any(cost.kind == REMAINDER and cost.verdict in (SLOWER, FASTER) for cost in breakdown.costs)
    return has_rest or not math.isnan(breakdown.interaction_pct)


def _describe_interaction(breakdown: Breakdown) -> str:
    if math.isnan(breakdown.interaction_pct):
        rest = notation.format_percent(breakdown.costs[-2].cost_pct)
        return f"{breakdown.workload} ({rest} points of the total are unexplained)"
    size = notation.format_percent(breakdown.interaction_pct)
    return f"{breakdown.workload} (a typical mix lies {size} points from the sum of its parts)"
