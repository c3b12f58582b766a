"""Make sure that rows are compared only if they have the same parameters, such as the number of threads.

A parameter is a column that Sidelab does not know, or an entry that `sidelab import` wrote in the column `parameters`.
"""

import json
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...workloads.parsers.base import OTHERS
from . import frame, headings
from .frame import OTHER, UNNAMED_HOST, UNNAMED_WORKLOAD, Codes, find_first_rows, number_groups
from .hints import IGNORE, Hints, normalise_heading

MAX_PARAMETERS = 1000
# The row's file shows that the parameter was not set. An empty label means that the file does not say.
NOT_SET = "not set"
_OF_HOST = re.compile("drive|disk|device|cpus|cores")
_ENTRY = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[^=|"]+)=("(?:[^"\\]|\\.)*"|[^|"]*)\s*(?:\||$)')


def write(parameters: Mapping[str, str]) -> str:
    def quoted(text: str, marks: str) -> str:
        return json.dumps(text, ensure_ascii=False) if set(text) & set(marks) else text

    entries = ((key[:100], value if len(value) <= 500 else _shorten(value)) for key, value in parameters.items())
    return " | ".join("=".join([quoted(key, '=|"'), quoted(value, '|"')]) for key, value in entries if value)


def parse(text: str) -> dict[str, str]:
    """Read a cell of the column `parameters`. Text in any other form is taken as one parameter."""
    found, position = {}, 0
    while entry := _ENTRY.match(text, position):
        try:
            key, value = (json.loads(part) if part.startswith('"') else part.strip() for part in entry.groups())
        except ValueError:
            break
        found[key], position = value, entry.end()
    return found if position == len(text) else {"parameters": text}


def separate(samples: pd.DataFrame, hints: Hints) -> pd.DataFrame:
    """Split each workload into one workload for each combination of parameters."""
    own = [name for name in samples.columns if frame.is_extra(name) or name == "parameters"]
    if not own:
        return samples
    columns, guessed = _collect_parameters(samples, hints)
    table = number_groups(*(samples[name] for name in frame.TABLE_KEYS))
    member = number_groups(table, samples["config"])
    work = number_groups(samples["workload"], samples["metric"])
    splitting: dict[str, pd.Series[str]] = {}
    kept: dict[str, pd.Series[str]] = {}
    for key, column in columns.items():
        words = headings.normalise(key)
        # Drives and processors may differ between hosts. But a figure for the fleet must not mix 1 thread with 64.
        fleet_wide = headings.PARAMETER.fullmatch(words) and not _OF_HOST.search(words)
        facts = _Spread(work if fleet_wide else table, member, column)
        is_part_of_config = bool(headings.PART_OF_CONFIG.fullmatch(words))
        if not facts.varies.any():
            is_aside = is_part_of_config or (key in guessed and not facts.is_setting(key))
            if not is_aside:
                kept[key] = column
        elif is_part_of_config and facts.one_per_config:
            continue
        elif key in guessed and not is_part_of_config and facts.is_incidental(key):
            hints.tell(
                f"the column '{key}' was ignored, because the configs do not share its values. "
                f"If its rows measure different things, pass --column 'parameter={key}'"
            )
        else:
            splitting[key] = column.where(facts.varies[work if fleet_wide else table], "")
            if not is_part_of_config:
                kept[key] = column
    result = samples.drop(columns=own)
    if splitting:
        _require_counterparts(samples, table, splitting)
        result["workload"] = _name_workloads(samples, splitting)
        hints.tell(f"rows that differ in {some(list(splitting))} are kept apart, each as a workload")
    if kept:
        # For a later comparison with another table.
        variant = number_groups(*kept.values())
        labels = [write(row) for row in _pick_rows(kept, find_first_rows(variant))]
        result["parameters"] = pd.Categorical(labels)[variant]
    return result


def require_alike(old: pd.DataFrame, new: pd.DataFrame) -> None:
    """Refuse to compare two separated tables of samples whose parameters differ."""
    if "parameters" not in old or "parameters" not in new:
        return
    has_one_host = old["host"].nunique() == new["host"].nunique() == 1
    keys = ["workload", "metric"] if has_one_host else ["host", "workload", "metric"]
    before, after = (each[[*keys, "parameters"]].drop_duplicates().astype(str) for each in (old, new))
    pairs = before.merge(after, on=keys).drop_duplicates(["parameters_x", "parameters_y"])
    for workload, *texts in pairs[["workload", "parameters_x", "parameters_y"]].to_numpy():
        then, now = map(parse, texts)
        values = {key: (_look_up(then, key), _look_up(now, key)) for key in then | now if key != OTHERS}
        if differing := {key: pair for key, pair in values.items() if all(pair) and pair[0] != pair[1]}:
            raise _refuse_comparison(f"the old and the new results of {workload}", differing)


class _Spread:
    """How the values of one parameter are distributed over the tables and their configs."""

    def __init__(self, table: Codes, member: Codes, column: "pd.Series[str]") -> None:
        known = np.flatnonzero((column != "").to_numpy())
        rows = pd.DataFrame({"table": table, "member": member, "value": column.cat.codes.to_numpy()}).iloc[known]
        seen = rows.drop_duplicates()
        self.labels = column.cat.categories[seen["value"].unique()]
        self.varies = np.bincount(seen.drop_duplicates(["table", "value"])["table"], minlength=table.max() + 1) > 1
        seen = seen[self.varies[seen["table"]]]
        self.one_per_config = not seen["member"].duplicated().any()
        # The share of the configs' values that another config has too.
        self.shared = float(seen.duplicated(["table", "value"], keep=False).mean()) if len(seen) else 0.0
        self.repeats = bool(self.varies[rows["table"]].sum() >= 2 * len(seen))

    def is_setting(self, key: str) -> bool:
        """Tell whether an unknown column looks like a setting, and not like a reading or a file name."""
        fractions = any(re.fullmatch(r"-?\d+[.,]\d+", label) for label in self.labels[:1000])
        return not (fractions or _is_reading_or_origin(key))

    def is_incidental(self, key: str) -> bool:
        """Tell whether a column only varies by chance, as a temperature does.

        A parameter's values recur in each config.
        """
        if _is_reading_or_origin(key):
            # Numbers are often equal by chance, so the configs must share all of them.
            return self.shared < (1 if all(re.match(r"\d", label) for label in self.labels[:1000]) else 0.5)
        if not self.is_setting(key):
            return self.shared < 0.5 and not self.repeats
        numbered = all(re.search(r"\d", label) or label == NOT_SET for label in self.labels[:1000])
        return self.shared < 0.5 and numbered and not self.one_per_config and not self.repeats


def _is_reading_or_origin(heading: str) -> bool:
    return headings.is_measured(heading) or bool(headings.ORIGIN.fullmatch(headings.normalise(heading)))


def _collect_parameters(samples: pd.DataFrame, hints: Hints) -> tuple[dict[str, "pd.Series[str]"], set[str]]:
    """Return the column of each parameter, and the names of the columns that may not be parameters."""
    found = [(name.partition(":")[2], samples[name]) for name in frame.list_extra_columns(samples)]
    guessed = {name.removeprefix(OTHER) for name in samples.columns if name.startswith(OTHER)}
    if "parameters" in samples:
        entries = [parse(text) for text in samples["parameters"].cat.categories]
        keys = dict.fromkeys(key for each in entries for key in each)
        if len(keys) > MAX_PARAMETERS:
            raise InputError(
                f"the column 'parameters' names more than {MAX_PARAMETERS:,} parameters", code="too-many-parameters"
            )
        for key in keys:
            labels = frame.relabel(samples["parameters"], [_look_up(each, key) for each in entries])
            found.append((key, pd.Series(labels, samples.index)))
    columns: dict[str, pd.Series[str]] = {}
    spelling: dict[str, str] = {}
    for key, column in found:
        # Several files may spell one heading in several ways.
        key = spelling.setdefault(normalise_heading(key), key)
        if key in columns:
            column = pd.Series(frame.join_labels([columns[key].array, column.array]), samples.index)
        columns[key] = column
    ignored = hints.headings(IGNORE)
    return {key: column for key, column in columns.items() if normalise_heading(key) not in ignored}, guessed


def _look_up(parameters: Mapping[str, str], key: str) -> str:
    return parameters.get(key, parameters.get(OTHERS, ""))


def _pick_rows(columns: Mapping[str, "pd.Series[str]"], at: Codes) -> list[dict[str, str]]:
    values = zip(*(column.iloc[at].tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def _name_workloads(samples: pd.DataFrame, splitting: Mapping[str, "pd.Series[str]"]) -> "pd.Categorical[str]":
    variant = number_groups(samples["workload"], *splitting.values())
    at = find_first_rows(variant)
    names = []
    for workload, row in zip(samples["workload"].iloc[at], _pick_rows(splitting, at), strict=True):
        detail = "; ".join(f"{key} {_shorten(value)}" for key, value in row.items() if value)
        names.append(f"{workload} ({detail})" if detail and workload != UNNAMED_WORKLOAD else detail or workload)
    return pd.Categorical(names)[variant]


def _require_counterparts(samples: pd.DataFrame, table: Codes, splitting: Mapping[str, "pd.Series[str]"]) -> None:
    """Refuse a config that shares no combination of parameters with any other config of its table."""
    variant = number_groups(table, *splitting.values())
    member = number_groups(table, samples["config"])
    at = find_first_rows(number_groups(variant, member))
    seen = pd.DataFrame({"table": table[at], "member": member[at], "variant": variant[at]}, at)
    matched = seen.duplicated("variant", keep=False).groupby(seen["member"]).transform("any")
    alone = seen[~matched & (seen.groupby("table")["member"].transform("nunique") > 1)]
    if alone.empty:
        return
    own = alone.iloc[0]
    other = seen.index[(seen["table"] == own["table"]) & (seen["member"] != own["member"])][0]
    rows = np.array(sorted([alone.index[0], other]))
    first, second = _pick_rows(splitting, rows)
    differing = {key: (first[key], second[key]) for key in first if first[key] != second[key]}
    host, workload = samples[["host", "workload"]].iloc[rows[0]]
    configs = " and ".join(f"'{config}'" for config in samples["config"].iloc[rows])
    in_workload = "" if workload == UNNAMED_WORKLOAD else f" in {workload}"
    on_host = "" if host == UNNAMED_HOST else f" on {host}"
    raise _refuse_comparison(f"{configs}{in_workload}{on_host}", differing)


def _refuse_comparison(what: str, differing: Mapping[str, tuple[str, str]]) -> InputError:
    shown = [
        f"{key} ({' against '.join(_shorten(value) or 'unknown' for value in pair)})" for key, pair in differing.items()
    ]
    options = " ".join(f"--column 'ignore={key}'" for key in differing)
    return InputError(
        f"{what} differ in {some(shown, 8)}, so they cannot be compared. Measure both in the same way. "
        f"If the difference does not matter, or is what you want to compare, pass {options}",
        code="different-parameters",
    )


def _shorten(value: str) -> str:
    return value if len(value) <= 100 else f"{value[:80]}... {frame.hash_text(value)[:8]}"
