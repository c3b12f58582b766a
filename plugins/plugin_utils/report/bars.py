"""Bar charts that are tables too: each line has its figure, its interval and its verdict beside its bar."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..results.analysis.attribution import REMAINDER, TOTAL
from ..results.analysis.run import Analysis
from ..results.analysis.screening import Screening
from ..results.analysis.verdicts import FASTER, SLOWER
from . import attribution, fleet
from .answers import screening as screening_section
from .attribution import PoolCosts
from .notation import Estimate
from .tables import Row, list_rows

WIDTH = 500
# The axis spans at least this many percent, so that a small overhead looks small.
LEAST_SPAN = 10
_PART_VERDICTS = {SLOWER: "a clear cost", FASTER: "a clear gain"}


@dataclass(frozen=True)
class Bar:
    name: str
    estimate: Estimate
    verdict: str
    # Each host's own figure.
    hosts: Sequence[float] = ()


@dataclass
class Chart:
    # Of the columns with a group's name, a bar's name, its figure and its bounds.
    headings: tuple[str, str, str, str]
    groups: dict[str, list[Bar]]
    limits: tuple[float, float] = field(init=False)

    def __post_init__(self) -> None:
        """Make room for every figure. An interval from two trials can be huge, so it may run off the edge."""
        bars = [bar for group in self.groups.values() for bar in group if bar.estimate.is_known]
        values = [0, *(value for bar in bars for value in (bar.estimate.value, *bar.hosts))]
        bounds = [end for bar in bars if bar.estimate.interval for end in (bar.estimate.low, bar.estimate.high)]
        span = max(max(values) - min(values), LEAST_SPAN)
        low = max(min([*values, *bounds]), min(values) - span / 2)
        high = min(max([*values, *bounds]), max(values) + span / 2)
        self.limits = low, max(high, low + LEAST_SPAN)

    @property
    def has_hosts(self) -> bool:
        return any(bar.hosts for group in self.groups.values() for bar in group)

    def place(self, value: float) -> int:
        low, high = self.limits
        return round(WIDTH * (min(max(value, low), high) - low) / (high - low))

    def draw_hosts(self, bar: Bar) -> str:
        return "".join(f"M{left} 15v5" for left in sorted({*map(self.place, bar.hosts)}))


def chart_pools(analysis: Analysis, order: Sequence[str]) -> Chart:
    """Chart every pool's mean over its workloads."""
    groups, steps = defaultdict(list), attribution.list_steps(analysis)
    several = analysis.pools.summaries["baseline"].nunique() > 1
    for row in list_rows(analysis.pools.summaries.query("not is_baseline")):
        if (row["pool"], row["config"]) not in steps:
            name = f"{row['config']} against {row['baseline']}" if several else row["config"]
            groups[row["pool"]].append(Bar(name, Estimate.from_row(row), row["verdict"]))
    return Chart(("Pool", "Config", "Overhead", "95% interval"), {pool: groups[pool] for pool in order if groups[pool]})


def chart_workloads(rows: Iterable[Row], host_rows: Iterable[Row]) -> Chart:
    """Chart one pool's configs at each of its workloads."""
    groups, hosts = defaultdict(list), defaultdict(list)
    for row in host_rows:
        if not math.isnan(row["overhead_pct"]):
            hosts[row["workload"], row["config"]].append(row["overhead_pct"])
    for row in rows:
        own = hosts[row["workload"], row["config"]]
        bar = Bar(row["config"], Estimate.from_row(row), row["verdict"], own if len(own) > 1 else ())
        groups[fleet.label_workload(row["workload"])].append(bar)
    return Chart(("Workload", "Config", "Overhead", "95% interval"), groups)


def group_pool_rows(analysis: Analysis) -> dict[str, list[Row]]:
    """Return each pool's candidates: over all workloads if it has several, and then at each workload."""
    found = defaultdict(list)
    means, rows = analysis.pools.summaries.query("workloads > 1"), analysis.pools.rows.query("primary")
    for row in (*list_rows(means), *list_rows(rows)):
        if not row["is_baseline"]:
            found[row["pool"]].append(row)
    return found


def chart_attribution(by_workload: Sequence[PoolCosts]) -> Chart:
    groups = {}
    for costs in by_workload:
        named = costs.parts | {attribution.NAMES[REMAINDER]: costs.rest, attribution.NAMES[TOTAL]: costs.total}
        groups[fleet.label_workload(costs.workload)] = [_draw_part(name, cost) for name, cost in named.items() if cost]
    bounds = "Lowest to highest host" if len(by_workload[0].hosts) > 1 else "95% interval"
    return Chart(("Workload", "Mitigation", "Cost", bounds), groups)


def chart_screening(screening: Screening) -> Chart:
    groups = {
        fleet.label_workload(breakdown.workload): [
            _draw_part(screening_section.name_cost(cost), Estimate.from_row(vars(cost), "cost_pct"))
            for cost in breakdown.costs
        ]
        for breakdown in screening.breakdowns
    }
    return Chart(("Workload", "Mitigation", "Cost", "95% interval"), groups)


def _draw_part(name: str, cost: Estimate) -> Bar:
    return Bar(name, cost, _PART_VERDICTS.get(cost.verdict, cost.verdict))
