"""What changed between two runs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from ...common.text import count, some
from ...results.analysis.verdicts import FASTER, NEGLIGIBLE, SLOWER
from ...results.decisions.comparison import DAY_TO_DAY_PCT, HAS_ZERO, Comparison
from ...results.decisions.costs import SURGE
from ...results.decisions.state_changes import AS_FOUND
from .. import notation
from ..findings import RESULT, Finding
from ..tables import Row, Table, list_json_rows, list_rows
from .section import MOST_ROWS, Section, build_table

KEY = "comparison"
_NUMBERS = ("Old", "New", "Extra time (%)", "Old (%)", "New (%)", "Shift (%)")
_DAY_TO_DAY_NOTE = (
    "Two runs cannot show how much a host varies from day to day. The interval of the extra time assumes "
    f"{DAY_TO_DAY_PCT}%, or the variation between trials if that is more. A config's overhead is measured within each "
    "run, and needs no such allowance. To see a smaller change, measure both states in one run."
)


def build_section(comparison: Comparison) -> Section:
    rows = comparison.rows
    moved = ~rows["primary"] & (rows["verdict"].isin([SLOWER, FASTER]) | _mark_surges(rows))
    shifted = (rows["primary"] & rows["shift_verdict"].notna()) | _mark_shifts(rows)
    sentences = [
        *([_describe_cost(comparison)] if len(rows) or comparison.pools.empty else []),
        *_describe_pools(comparison.pools),
        *_describe_other_metrics(rows[moved]),
        *_describe_state(comparison),
        *_describe_dates(comparison),
    ]
    data = {
        "old": comparison.old,
        "new": comparison.new,
        "rows": list_json_rows(rows),
        "pools": list_json_rows(comparison.pools),
        "states": [
            asdict(change)
            | {
                "config": change.config or None,
                "changes": [dict(zip(("what", "old", "new"), each, strict=True)) for each in change.changes],
            }
            for change in comparison.states
        ],
        "notes": comparison.notes,
    }
    tables = [
        *_tabulate_states(comparison),
        *_tabulate_shifts(comparison.pools[comparison.pools["primary"] | _mark_shifts(comparison.pools)], "pool's"),
        *_tabulate_times(rows[rows["primary"] | moved]),
        *_tabulate_shifts(rows[shifted], "host's"),
    ]
    notes = [*comparison.notes, _DAY_TO_DAY_NOTE]
    findings = [Finding(RESULT, " ".join(sentences))]
    return Section(KEY, f"What changed since {comparison.old}", sentences, tables, notes, data, findings)


def _describe_cost(comparison: Comparison) -> str:
    rows = comparison.rows[comparison.rows["primary"]].dropna(subset="overhead_pct")
    if rows.empty:
        return f"No result can be compared with one of '{comparison.old}'."
    verdicts = rows["verdict"].value_counts()
    words = {SLOWER: "slower", FASTER: "faster", NEGLIGIBLE: "unchanged"}
    tally = some(
        [f"{number:,} {words.get(str(verdict), 'without a clear change')}" for verdict, number in verdicts.items()]
    )
    text = f"Of {count(len(rows), 'result')} against '{comparison.old}': {tally}."
    clear = rows[rows["verdict"].isin([SLOWER, FASTER])]
    if clear.empty:
        return text
    most = clear.iloc[int(clear["overhead_pct"].abs().argmax())]
    size = notation.format_signed_percent(most["overhead_pct"])
    return f"{text} The largest change is {size} for {most['workload']} under '{most['config']}' on {most['host']}."


def _mark_shifts(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["shift_verdict"].isin([SLOWER, FASTER])


def _describe_pools(pools: pd.DataFrame) -> Iterator[str]:
    changes = [
        f"'{row['config']}' at {row['workload']} in {row['pool']}, from "
        + " to ".join(notation.format_signed_percent(row[f"{run}_overhead_pct"]) for run in ("old", "new"))
        for row in list_rows(pools[pools["primary"] & _mark_shifts(pools)])
    ]
    if len(pools):
        yield f"These overheads changed: {some(changes)}." if changes else "No pool's overhead changed clearly."


def _mark_surges(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the counts with zeros, such as errors, that grew or shrank many times over."""
    values = rows[["old_value", "new_value"]]
    return (rows["note"] == HAS_ZERO) & (values.max(axis=1) > SURGE * values.min(axis=1))


def _describe_other_metrics(moved: pd.DataFrame) -> Iterator[str]:
    if names := [f"{metric} of {workload}" for workload, metric in moved[["workload", "metric"]].to_numpy()]:
        yield f"Of the other metrics, these changed clearly: {some(list(dict.fromkeys(names)), 6)}."


def _describe_dates(comparison: Comparison) -> Iterator[str]:
    old, new = comparison.measured
    if comparison.same_trials:
        yield "Both have the same trials, so nothing new was measured."
    elif old and new:
        then, now = notation.describe_period(old), notation.describe_period(new)
        yield f"The old run was measured {then}, and the new one {now}."
        if new[1] < old[0]:
            yield "The new one is the earlier: to see what has changed since, give them in the other order."


def _describe_state(comparison: Comparison) -> Iterator[str]:
    if not comparison.states_known:
        yield "States are compared only for hosts that are in two run folders."
    elif not comparison.states:
        yield "The state is the same."
    else:
        yield f"The state changed on {some(list({change.host: None for change in comparison.states}))}."
    for verb in ("opens", "closes"):
        if names := list({name: None for change in comparison.states for name in getattr(change, verb)}):
            yield f"That {verb} {some(names, 30)}."


def _tabulate_states(comparison: Comparison) -> Iterator[Table]:
    hosts = defaultdict(list)
    for change in comparison.states:
        for each in change.changes:
            hosts[change.config, *each].append(change.host)
    rows = [
        {"Hosts": some(names, 3), "Configuration": "(as found)" if config == AS_FOUND else config}
        | {"What": what, "Old": old, "New": new}
        for (config, what, old, new), names in hosts.items()
    ]
    if rows:
        yield build_table("State", rows, prose=["Old", "New"])


def _sort_if_too_many(rows: pd.DataFrame, prefix: str) -> list[Row]:
    """Put the clear and large changes first if the table cannot show all rows."""
    if len(rows) > MOST_ROWS:
        order = rows.assign(
            clear=rows[f"{prefix}verdict"].isin([SLOWER, FASTER]), size=rows[f"{prefix}overhead_pct"].abs()
        )
        rows = order.sort_values(["clear", "size"], ascending=False)
    return list_rows(rows)


def _label_row(row: Row) -> dict[str, str]:
    where = {"Pool": row["pool"]} if "pool" in row else {"Host": notation.label_host(row["host"], row["kernel"])}
    workload = row["workload"] if row["primary"] else f"{row['workload']}: {row['metric']}"
    return where | {"Configuration": row["config"], "Workload": workload}


def _format_figure(row: Row, prefix: str) -> str:
    return notation.format_with_interval(
        row[f"{prefix}overhead_pct"], row[f"{prefix}ci_low_pct"], row[f"{prefix}ci_high_pct"]
    )


def _tabulate_times(rows: pd.DataFrame) -> Iterator[Table]:
    cells = []
    for row in _sort_if_too_many(rows, ""):
        values = notation.format_column([row["old_value"], row["new_value"]])
        unit = "" if row["note"] else f" {row['unit']}".rstrip()
        cells.append(
            _label_row(row)
            | {"Old": values[0] + unit, "New": values[1] + unit}
            | {"Extra time (%)": _format_figure(row, "")}
            | {"Verdict": row["note"] if math.isnan(row["overhead_pct"]) else row["verdict"]}
        )
    if cells:
        title = "The new run's extra time for the same work, with its 95% interval"
        yield build_table(title, cells, numbers=_NUMBERS, prose=["Verdict"])


def _tabulate_shifts(rows: pd.DataFrame, whose: str) -> Iterator[Table]:
    cells = [
        _label_row(row)
        | {
            "Old (%)": notation.format_percent(row["old_overhead_pct"]),
            "New (%)": notation.format_percent(row["new_overhead_pct"]),
        }
        | {"Shift (%)": _format_figure(row, "shift_")}
        | {"Verdict": {SLOWER: "dearer", FASTER: "cheaper"}.get(row["shift_verdict"]) or row["shift_verdict"]}
        for row in _sort_if_too_many(rows, "shift_")
    ]
    if cells:
        yield build_table(f"Each {whose} overhead against its own run's baseline", cells, numbers=_NUMBERS)
