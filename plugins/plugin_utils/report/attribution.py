"""What each mitigation costs, in tables and sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import pandas as pd

from ..common import ladder
from ..common.text import some
from ..results.analysis.attribution import ALONE, LADDER, PART, REMAINDER, TOTAL
from ..results.analysis.layout import label_kernels
from ..results.analysis.membership import EVERY_HOST
from ..results.analysis.run import Analysis
from ..results.analysis.summaries import ALL_WORKLOADS
from ..results.analysis.verdicts import INCONCLUSIVE, MISSING, SLOWER
from . import fleet, notation
from .notation import Estimate
from .tables import NUMBER, Column, Row, Table, list_rows

MOST_FINDINGS = 4
NAMES = {REMAINDER: "Unexplained", TOTAL: "All mitigations"}
VIEWS = (
    "Ladder: what a part adds to those above it. Alone: what is saved with only that part off. "
    "Both are in % of the time without mitigations, so each column adds up."
)


def build_tables(analysis: Analysis) -> dict[str, list[Table]]:
    """Build the tables of each host."""
    found: dict[str, list[Table]] = defaultdict(list)
    labelled = analysis.attribution.assign(kernel=label_kernels(analysis.attribution))
    for (host, kernel, workload), rows in groupby(list_rows(labelled), itemgetter("host", "kernel", "workload")):
        subject = notation.add_kernel(fleet.label_workload(workload), kernel)
        found[host].append(_build_table(subject, list(rows), explain=not found[host]))
    return found


def _build_table(subject: str, rows: list[Row], explain: bool) -> Table:
    rungs, alone = ([row for row in rows if row["view"] == view] for view in (LADDER, ALONE))
    notes = [VIEWS] if explain else []
    if same := list(dict.fromkeys(f"'{_name_part(row)}'" for row in rows if row["same_state"])):
        notes.append(f"{some(same)}: a 0.0 with no interval is between configs that proved to be the same state.")
    if any(row["verdict"] == MISSING for row in rows):
        notes.append("A figure is missing where one of its configs gave no number.")
    return Table(
        f"{subject}: what each mitigation costs",
        [
            Column("Part", [_name_part(row) for row in rungs]),
            *_build_columns("Ladder (%)", rungs),
            *_build_columns("Alone (%)", alone),
        ],
        notes,
    )


def _name_part(row: Row) -> str:
    return str(row["part"] or NAMES[row["kind"]])


def _build_columns(heading: str, rows: list[Row]) -> list[Column]:
    return [
        Column(heading, [notation.format_percent(row["cost_pct"]) for row in rows], NUMBER),
        Column(
            "95% interval", [notation.format_interval(row["ci_low_pct"], row["ci_high_pct"]) for row in rows], NUMBER
        ),
        Column("Verdict", [row["verdict"] for row in rows]),
    ]


@dataclass(frozen=True)
class PoolCosts:
    """What each part costs one workload in one pool, with only that part off."""

    pool: str
    workload: str
    hosts: list[str]
    # The largest first. With several hosts, each is their median, and its bounds are their lowest and highest.
    parts: dict[str, Estimate]
    rest: Estimate | None
    total: Estimate | None


def list_steps(analysis: Analysis) -> set[tuple[str, str]]:
    """Return the pool and name of each config that has only some parts off."""
    if analysis.attribution.empty:
        return set()
    labels = analysis.trials.groupby("row")["parts_off"].first().astype(str).str.casefold()
    steps = analysis.rows.loc[labels.index[~labels.isin(["", ladder.NONE, ladder.ALL])]]
    return {*zip(steps["pool"], steps["config"], strict=True)}


def list_pool_costs(analysis: Analysis) -> list[PoolCosts]:
    known = analysis.attribution[analysis.attribution["view"] == ALONE].dropna(subset="cost_pct")
    if known.empty:
        return []
    known = known.merge(analysis.rows[["host", "kernel", "pool"]].drop_duplicates())
    found = []
    for (pool, workload), rows in known.groupby(["pool", "workload"], sort=False):
        costs = {key: _summarise_hosts(own) for key, own in rows.groupby(["kind", "part"], sort=False)}
        parts = {str(part): cost for (kind, part), cost in costs.items() if kind == PART}
        parts = dict(sorted(parts.items(), key=lambda pair: -pair[1].value))
        rest, total = (costs.get((kind, "")) for kind in (REMAINDER, TOTAL))
        if parts:
            found.append(PoolCosts(str(pool), str(workload), rows["host"].unique().tolist(), parts, rest, total))
    return found


def _summarise_hosts(rows: pd.DataFrame) -> Estimate:
    if len(rows) == 1:
        return Estimate.from_row(list_rows(rows)[0], "cost_pct")
    costs, verdicts = rows["cost_pct"], rows["verdict"].value_counts()
    verdict = str(verdicts.index[0]) if verdicts.iloc[0] > len(rows) / 2 else INCONCLUSIVE
    return Estimate(costs.median(), costs.min(), costs.max(), verdict)


def write_findings(analysis: Analysis) -> Iterator[str]:
    """Describe the workloads that mitigations slow most."""
    own = [each for each in list_pool_costs(analysis) if each.workload != ALL_WORKLOADS]
    for costs in sorted(own, key=lambda each: -each.total.value if each.total else 0)[:MOST_FINDINGS]:
        where = costs.hosts[0] if len(costs.hosts) == 1 else f"{len(costs.hosts):,} hosts of {costs.pool}"
        yield describe_costs(costs, f" on {where.removesuffix(f' of {EVERY_HOST}')}")


def describe_costs(costs: PoolCosts, where: str = "") -> str:
    def format_cost(cost: Estimate) -> str:
        return f"{notation.format_percent(cost.value)}%" + (f" ({cost.interval})" if cost.interval else "")

    subject = f"At {costs.workload}{where}" if costs.workload else f"Over all workloads{where}"
    if clear := [f"{part} costs {format_cost(cost)}" for part, cost in costs.parts.items() if cost.verdict == SLOWER]:
        sentences = [f"{subject}, {some(clear, len(clear))}."]
    else:
        part, cost = next(iter(costs.parts.items()))
        sentences = [f"{subject}, no single mitigation is a clear cost. The largest is {part}, at {format_cost(cost)}."]
    if costs.total:
        sentences.append(f"All mitigations together cost {format_cost(costs.total)}.")
    if len(costs.hosts) > 1:
        sentences.append("Each figure is the hosts' median, with their lowest and highest.")
    return " ".join(sentences)
