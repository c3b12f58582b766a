"""What each mitigation costs, in tables and sentences."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from ..common.text import some
from ..results.analysis.attribution import ALONE, LADDER, PART, REMAINDER, TOTAL
from ..results.analysis.layout import label_kernels
from ..results.analysis.run import Analysis
from ..results.analysis.summaries import ALL_WORKLOADS
from ..results.analysis.verdicts import MISSING, SLOWER
from . import notation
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
        subject = notation.add_kernel(workload or "All workloads", kernel)
        found[host].append(_build_table(subject, list(rows), explain=not found[host]))
    return found


def _build_table(subject: str, rows: list[Row], explain: bool) -> Table:
    ladder, alone = ([row for row in rows if row["view"] == view] for view in (LADDER, ALONE))
    notes = [VIEWS] if explain else []
    if same := list(dict.fromkeys(f"'{_name_part(row)}'" for row in rows if row["same_state"])):
        notes.append(f"{some(same)}: a 0.0 with no interval is between configs that proved to be the same state.")
    if any(row["verdict"] == MISSING for row in rows):
        notes.append("A figure is missing where one of its configs gave no number.")
    return Table(
        f"{subject}: what each mitigation costs",
        [
            Column("Part", [_name_part(row) for row in ladder]),
            *_build_columns("Ladder (%)", ladder),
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


def write_findings(analysis: Analysis) -> Iterator[str]:
    """Name the most expensive mitigation for each of the workloads with the largest overhead."""
    known = analysis.attribution[analysis.attribution["view"] == ALONE].dropna(subset="cost_pct")
    known = known[known["workload"] != ALL_WORKLOADS]
    totals = known[known["kind"] == TOTAL].groupby("workload", sort=False)["cost_pct"].median()
    for workload in totals.sort_values(ascending=False, kind="stable").index[:MOST_FINDINGS]:
        rows = known[known["workload"] == workload]
        parts = rows[rows["kind"] == PART].sort_values("cost_pct", ascending=False, kind="stable")
        if len(largest := parts.drop_duplicates(["host", "kernel"])):
            yield (
                _describe_one_host(largest.iloc[0], totals[workload])
                if len(largest) == 1
                else _describe_many_hosts(largest)
            )


def _describe_one_host(part: "pd.Series[Any]", total: float) -> str:
    bounds = notation.format_interval(part["ci_low_pct"], part["ci_high_pct"])
    saving = f"turning it off alone saves {notation.format_percent(part['cost_pct'])} points"
    largest = f"the largest part is {part['part']}: {saving}{f' (95% interval {bounds})' if bounds else ''}"
    where = f"{part['workload']} on {part['host']}"
    if part["verdict"] == SLOWER:
        return f"Of the {notation.format_percent(total)}% that mitigations add to {where}, {largest}."
    return f"No single mitigation is a clear cost to {where}. As measured, {largest}."


def _describe_many_hosts(largest: pd.DataFrame) -> str:
    workload, clear = largest["workload"].iloc[0], largest[largest["verdict"] == SLOWER]
    if clear.empty:
        return f"No single mitigation stands out as a cost to {workload} on any of {len(largest):,} hosts."
    groups = sorted(clear.groupby("part", sort=False)["cost_pct"], key=lambda group: -len(group[1]))
    phrases = [
        f"{part} on {len(costs):,} (median {notation.format_percent(costs.median())}%)" for part, costs in groups
    ]
    if len(clear) < len(largest):
        phrases.append(f"unclear on {len(largest) - len(clear):,}")
    return f"Of {len(largest):,} hosts, the mitigation that costs {workload} most is {some(phrases)}."
