"""overhead.json and overhead.csv: the report for programs."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ..results.samples.writing import write_table
from . import notation
from .answers import pools
from .content import Content
from .tables import blank_unknowns, list_json_rows

FORMAT = 1
ROW_FIELDS = [
    *("host", "config", "baseline", "workload", "metric", "unit", "trials", "value", "change_pct", *pools.FIGURES),
    *("better", "primary", "test", "rounds_needed", "same_state_as", "note", "cmdline", "kernel", "cpu", "machine"),
    *("looks", "pool"),
]
SUMMARY_FIELDS = ["host", "kernel", "config", "baseline", "workloads", *pools.FIGURES]
PER_TICK_FIELDS = [
    *("host", "kernel", "workload", "config", "baseline", "ticks", "runs", "baseline_runs"),
    *("minimum_pct", "sum_pct", "sum_as_stated_pct", "notes"),
]


def write(content: Content, folder: Path) -> None:
    analysis, by_pool = content.analysis, content.analysis.pools.rows
    rows = analysis.rows[ROW_FIELDS].astype({"rounds_needed": "Int64", "looks": int})
    write_table(rows, folder / "overhead.csv")
    document = {
        "format": FORMAT,
        "run": content.dataset.title,
        "date": notation.format_timestamp(content.dataset.date),
        "measured": notation.format_period_for_json(content.dataset.measured_between()),
        "negligible_pct": analysis.negligible_pct,
        "findings": [finding.text for finding in content.findings],
        "rows": list_json_rows(rows),
        "summaries": list_json_rows(analysis.summaries[SUMMARY_FIELDS]),
        "pools": list_json_rows(
            by_pool.loc[~by_pool["is_baseline"], [*pools.FIELDS, *pools.FIGURES, "primary", "cpu"]]
        ),
        "explain": [],
        "standouts": list_json_rows(analysis.standouts),
        "warnings": [asdict(suspicion) for suspicion in analysis.suspicions],
        "gaps": [asdict(gap) for gap in content.dataset.gaps],
        "hosts": [
            {"host": host.name, "status": host.status, "detail": host.detail or None}
            for host in content.dataset.hosts.values()
        ],
    }
    if inside := list(_list_insides(content)):
        document["inside"] = inside
    if analysis.per_tick:
        document["per_tick"] = [
            blank_unknowns({name: getattr(each, name) for name in PER_TICK_FIELDS}) for each in analysis.per_tick
        ]
    for key, table in (("attribution", analysis.attribution), ("precision", analysis.precision)):
        if len(table):
            document[key] = list_json_rows(table)
    for section in content.answers.sections:
        document |= {section.key: section.data, **section.more_data}
    # One record to a line: easy to grep and to diff, and far quicker to write than indented JSON.
    parts = (f"{json.dumps(key)}: {_encode_by_line(value)}" for key, value in document.items())
    (folder / "overhead.json").write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


def _list_insides(content: Content) -> Iterator[dict[str, object]]:
    """Yield what each workload's container or guest reported in each config."""
    for host in content.dataset.hosts.values():
        for workload, by_config in host.insides.items():
            for config, inside in by_config.items():
                labels = {"host": host.name, "config": config, "workload": workload}
                seen = {key: value for key, value in inside["state"].items() if key != "boot_id"}
                yield {**labels, "kind": inside["kind"], "name": inside["name"], **seen}


def _encode_by_line(value: object) -> str:
    encode = json.JSONEncoder(allow_nan=False).encode
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f" {encode(item)}" for item in value) + "\n]"
    if isinstance(value, dict):
        return "{\n" + ",\n".join(f"{encode(key)}: {_encode_by_line(part)}" for key, part in value.items()) + "\n}"
    return encode(value)
