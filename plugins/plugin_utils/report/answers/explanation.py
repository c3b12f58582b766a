"""The report's sections on where the extra time goes: by the counters of the timed runs, and then by the profiles."""

from collections.abc import Iterator

import pandas as pd

from ...common.metric import RATE_AT_SLO
from ...common.text import count
from ...results.analysis.time_split import CPU_PARTS, EVENTS, TIME_PARTS, Splits, split_time
from ...results.analysis.verdicts import SLOWER
from ...results.decisions.profiles import compare_profiles
from ...results.decisions.study import Study
from .. import attribution, fleet, notation
from ..findings import RESULT, Finding
from ..tables import Row, Table, blank_unknowns, list_rows
from . import profiles
from .causes import describe_cause
from .section import Section, build_table, split_by_pool

KEY = "explain"
MOST_PRINTED = 12
_HEADINGS = dict(zip(TIME_PARTS, ("User (%)", "Kernel (%)", "Waiting (%)"), strict=True))
_FIELDS = [
    *("config", "baseline", "workload", "metric", "overhead_pct", "verdict"),
    *(f"{part}{end}_pct" for part in (*CPU_PARTS, *TIME_PARTS) for end in ("", "_low", "_high")),
    *(f"{event}_per_s" for event in EVENTS),
    *("counted_for", "cause", "sentence"),
]
_NOTE = (
    "Each figure is a percentage of the time that the baseline took. User, kernel and waiting add up to the overhead. "
    "Their 95% intervals are in brackets."
)
_WHOLE_HOST_NOTE = "* Its work ran outside its own processes, so the counters of the whole host were used."


def build_sections(study: Study) -> Iterator[Section]:
    if splits := split_time(study.analysis):
        yield _build_section(splits, study)
        comparisons, problems = compare_profiles(splits, study)
        if comparisons or problems:
            yield profiles.build_section(comparisons, problems, len(study.dataset.hosts) > 1)


def _build_section(splits: Splits, study: Study) -> Section:
    hosts, pools = _add_causes(splits.hosts), _add_causes(splits.pools)
    machines = study.rows["machine_id"].nunique()
    shown = [(f"{row['pool']} ({count(row['hosts'], 'host')})", row) for row in pools if row["sentence"]]
    # In a fleet, a pool's line speaks for its hosts.
    spoken_for = {_identify(row) for _, row in shown} if machines > fleet.FEW_HOSTS else set()
    for row, kernel in zip(hosts, study.rows.loc[splits.hosts.index, "kernel_label"], strict=True):
        if row["sentence"] and _identify(row) not in spoken_for:
            shown.append((notation.label_host(row["host"], kernel) if machines > 1 else "", row))
    # An attribution's sentences name mitigations, and not the configs that lack them.
    steps = attribution.list_steps(study.analysis)
    whole = [each for each in shown if (each[1]["pool"], each[1]["config"]) not in steps]
    largest = sorted(whole, key=lambda each: ("host" in each[1], -each[1]["overhead_pct"]))
    explained = [each for each in largest if each[1]["cause"] != "unexplained"]
    # A screen has room for few sentences, so each workload's largest comes first.
    firsts = {row["workload"]: row for _, row in reversed(largest)}
    printed = sorted(largest, key=lambda each: each[1] is not firsts[each[1]["workload"]])
    return Section(
        KEY,
        "Where the time goes",
        [],
        [_tabulate(own, pool) for pool, own in split_by_pool(shown, lambda each: each[1]["pool"]).items()],
        [],
        [blank_unknowns({name: row[name] for name in ("host", "kernel", *_FIELDS)}) for row in hosts],
        [Finding(RESULT, _write_sentence(*each)) for each in explained[:1]],
        more_data={f"{KEY}_pools": [blank_unknowns({n: row[n] for n in ("pool", "hosts", *_FIELDS)}) for row in pools]},
        printed=[_write_sentence(*each) for each in printed[:MOST_PRINTED]],
        is_empty=not shown,
    )


def _tabulate(shown: list[tuple[str, Row]], pool: str) -> Table:
    notes = [_NOTE, *([_WHOLE_HOST_NOTE] if any(row["whole_host"] == 1 for _, row in shown) else [])]
    lines, numbers = [_build_line(*each) for each in shown], ["Overhead (%)", *_HEADINGS.values()]
    return build_table("Extra time for the same work", lines, numbers=numbers, prose=["Why"], notes=notes, pool=pool)


def _add_causes(splits: pd.DataFrame) -> list[Row]:
    rows = list_rows(splits)
    for row in rows:
        cause, sentence = describe_cause(row) if row["verdict"] == SLOWER else ("", "")
        row["cause"], row["sentence"] = cause, sentence and notation.make_sentence(sentence)
        row["counted_for"] = "" if row["obstacle"] else "host" if row["whole_host"] else "workload"
    return rows


def _identify(row: Row) -> tuple[str, str, str]:
    return row["pool"], row["config"], row["workload"]


def _write_sentence(where: str, row: Row) -> str:
    overhead, place = notation.format_percent(row["overhead_pct"]), f" on {where}" if where else ""
    cost = f"needs {overhead}% more capacity" if row["metric"] == RATE_AT_SLO else f"takes {overhead}% more time"
    return f"Under '{row['config']}', {row['workload']} {cost}{place}. {row['sentence']}"


def _build_line(where: str, row: Row) -> dict[str, str]:
    parts = {
        heading: notation.format_with_interval(row[f"{part}_pct"], row[f"{part}_low_pct"], row[f"{part}_high_pct"])
        for part, heading in _HEADINGS.items()
    }
    return {
        "Where": where,
        "Configuration": row["config"],
        "Workload": row["workload"] + (" *" if row["whole_host"] == 1 else ""),
        "Overhead (%)": notation.format_percent(row["overhead_pct"]),
        **parts,
        "Why": row["sentence"],
    }
