"""Tables with several columns of values: one for each config, metric or trial."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
import pandas as pd

from ...common import numbers
from ...common.errors import InputError
from ...common.metric import parse_unit_direction
from ...common.text import some
from . import frame, headings
from .header import Header, list_headings
from .hints import Hints

# Such a word makes `KPTI off, 8 threads` a config, although it ends like a parameter.
_CONFIG_WORD = re.compile(rf"{headings.TYPICAL_CONFIG.pattern}\b")


class NoConfigError(InputError):
    """No column says which config a value belongs to."""


@dataclass(frozen=True)
class ValueColumn:
    """A column of values, and what its heading says about them."""

    position: int
    heading: str
    metric: str
    unit: str
    config: str = ""
    boot: str = ""


def find_config_columns(head: Header, chosen: list[int], free: list[int], hints: Hints) -> list[ValueColumn]:
    """Find the column of each config, in a table that has no column `config`."""
    found = [_read_config_heading(head, at) for at in chosen or free if chosen or _may_be_config(head, at)]
    if not chosen:
        _require_configs(head, found, free, hints)
    if all(not each.config for each in found):
        found = [replace(each, config=each.heading, metric="", unit="") for each in found]
    # `off (req)` and `on (req)` share a unit that we do not know.
    if len({headings.read_brackets(each.config) for each in found}) == 1 and headings.read_brackets(found[0].config):
        found = [
            replace(each, config=headings.strip_brackets(each.config), unit=headings.find_unit(each.config))
            for each in found
        ]
    configs = list(dict.fromkeys(each.config for each in found))
    if len(configs) < 2 or "" in configs:
        raise explain_missing_config(head, free, hints)
    if not chosen:
        hints.tell(f"it has a column for each config: {some(configs, 10)}")
        taken = {each.position for each in found}
        left = [at for at in free if at not in taken and head.cells[at] and head.is_numeric(at)]
        if left := [at for at in left if not headings.PARAMETER.fullmatch(headings.normalise(head.cells[at]))]:
            names = some([head.cells[at] for at in left])
            hints.tell(f"not read as configs: {names}. To choose the configs, pass --column value=HEADING for each")
    return make_metrics_distinct(found)


def explain_missing_config(head: Header, free: list[int], hints: Hints) -> NoConfigError:
    texts = [at for at in range(len(head.cells)) if head.filled(at) and not head.is_numeric(at)]
    texts = [at for at in texts if not headings.ASIDE.fullmatch(headings.normalise(head.cells[at]))]
    varied = [at for at in texts if len(set(head.filled(at))) > 1]
    likely = [at for at in varied if at in free] or varied or [at for at in texts if at in free]
    # Kernels and BIOS versions read like numbers.
    likely = likely or [at for at, cell in enumerate(head.cells) if headings.PART_OF_CONFIG.fullmatch(cell.lower())]
    example = f"'config={head.name(likely[0])}'" if likely else "config=HEADING"
    part = "sheet" if "sheet" in hints.source else "file"
    return NoConfigError(
        f"none of its columns ({list_headings(head.cells)}) is the config. "
        + (f"If each {part} is a config, pass --column config={part}. Else name" if hints.several_tables else "Name")
        + f" that column 'config', or say which it is, as in --column {example}. "
        "If each config has a column of its own, pass --column value=HEADING for each",
        code="no-config-column",
    )


def split_trial_number(heading: str) -> tuple[str, str]:
    """Split `patched, run 2 (s)` into `patched (s)` and the trial's number."""
    name = headings.strip_brackets(heading)
    found = headings.NUMBERED_TRIAL.fullmatch(name)
    return (f"{found[1]}{heading[len(name) :]}".strip(), found[2]) if found else (heading, "")


def make_metrics_distinct(columns: list[ValueColumn]) -> list[ValueColumn]:
    """Add the unit to the metric's name where needed: `read (MB/s)` and `read (IOPS)` are two metrics."""
    units = Counter(key[:2] for key in {(each.config, each.metric, each.unit) for each in columns})
    several = {metric for (_, metric), number in units.items() if number > 1}
    return [
        replace(each, metric=f"{each.metric} {each.unit}".strip()) if each.metric in several else each
        for each in columns
    ]


def may_be_workload(head: Header, position: int) -> bool:
    """Tell whether an unknown column can hold the names of the workloads."""
    words = headings.normalise(head.cells[position])
    kinds = (headings.PARAMETER, headings.PART_OF_CONFIG)
    return bool(head.filled(position)) and not head.is_numeric(position) and not any(k.fullmatch(words) for k in kinds)


def stack(table: pd.DataFrame, cells: pd.DataFrame, columns: list[ValueColumn]) -> pd.DataFrame:
    """Give each value a row. The column `heading` says which of `columns` it came from."""
    if len(columns) == 1 and not columns[0].boot:
        return table.assign(value=cells.iloc[:, 0], heading=0)
    rows = np.repeat(np.arange(len(table)), len(columns))
    heading = np.tile(np.arange(len(columns)), len(table))
    stacked = table.iloc[rows].assign(value=cells.to_numpy().ravel(), heading=heading)
    if columns[0].config:
        stacked["config"] = pd.Categorical([each.config for each in columns])[heading]
    if any(each.boot for each in columns):
        own = pd.Categorical([each.boot for each in columns])[heading]
        stacked["boot"] = frame.join_labels([stacked["boot"].array, own]) if "boot" in stacked else own
    return stacked


def _read_config_heading(head: Header, position: int) -> ValueColumn:
    heading, boot = split_trial_number(head.cells[position])
    config, measure = headings.split_config_and_metric(heading)
    unit = headings.find_unit(measure) or (measure if parse_unit_direction(measure) else "")
    metric = headings.strip_brackets(measure).removesuffix(unit).strip()
    if (group := head.group(position)) and (not config or _has_configs_above(head)):
        config, metric = group, f"{config} {metric}".strip()
    elif group:
        metric, measure = f"{headings.strip_brackets(group)} {metric}".strip(), f"{group} {measure}".strip()
        unit = unit or headings.find_unit(group)
    return ValueColumn(position, measure, metric, unit, config, boot)


def _has_configs_above(head: Header) -> bool:
    """Tell whether the upper of two header rows names the configs, as Before and After do above Read and Write."""
    below = [
        headings.split_config_and_metric(cell)[0] for cell, times in Counter(head.cells).items() if cell and times > 1
    ]
    if any(map(headings.is_typical_config, below)):
        return False
    are_metrics = all(headings.TYPICAL_METRIC.fullmatch(headings.normalise(name)) for name in below)
    return are_metrics or any(map(headings.is_typical_config, head.above))


def _is_extreme(head: Header, position: int) -> bool:
    """Tell whether a column is a minimum or maximum next to an average, such as `off min` next to `off mean`."""
    name, _, last = headings.normalise(head.cells[position]).rpartition(" ")
    if not name or not headings.EXTREME.fullmatch(last):
        return False
    others = (headings.normalise(cell).rpartition(" ") for cell in head.cells)
    return any(start == name and headings.AVERAGE.fullmatch(end) for start, _, end in others)


def _may_be_config(head: Header, position: int) -> bool:
    heading, cells = head.cells[position], head.filled(position)
    words = headings.normalise(heading)
    if not heading or re.search(r"(?<!\d)%", heading) or (cells and all(cell.endswith(("%", "x")) for cell in cells)):
        return False
    compared = re.split(r" ?/ ?| vs\.? ", headings.strip_brackets(heading).lower())
    if len(compared) == 2 and set(compared) <= {headings.strip_brackets(cell).lower() for cell in head.cells}:
        return False
    if _is_extreme(head, position):
        return False
    if not cells:
        # A config that gave no result must show as missing.
        is_likely = bool(headings.find_direction(heading)) or headings.is_typical_config(heading)
        return is_likely and not headings.ASIDE.fullmatch(words)
    kinds = (headings.ASIDE, headings.ROW_NUMBER, headings.AVERAGE, headings.PARAMETER)
    named_as_config = _CONFIG_WORD.match(words) and not headings.ASIDE.fullmatch(words)
    return head.is_numeric(position) and bool(named_as_config or not any(kind.fullmatch(words) for kind in kinds))


def _require_configs(head: Header, found: list[ValueColumn], free: list[int], hints: Hints) -> None:
    """Refuse a table if its numeric columns may be something other than configs."""
    if head.cells[0].lower() == "command" and any(cell.lower().endswith("stddev") for cell in head.cells):
        raise InputError("it is hyperfine's CSV. Convert it with `sidelab import` first", code="needs-import")

    def typical(names: list[str]) -> int:
        return sum(map(headings.is_typical_config, set(names)))

    texts = [at for at in range(len(head.cells)) if not head.is_numeric(at)]
    in_rows = not typical([each.config for each in found]) and any(typical(head.filled(at)) for at in texts)
    are_metrics = all(headings.TYPICAL_METRIC.fullmatch(headings.normalise(each.config)) for each in found)
    if len(found) < 2 or in_rows or are_metrics or not all(each.config for each in found):
        raise explain_missing_config(head, free, hints)
    sizes = [_parse_values(head, each.position) for each in found]
    usual = median(median(values) for values in sizes[1:] if values) if any(sizes[1:]) else 0
    for column, values in list(zip(found, sizes, strict=True))[:-2]:
        alike = [each for each in found if each.unit == column.unit and each.metric == column.metric]
        if not values or typical([column.config]) or not all(value.is_integer() for value in values):
            continue
        swept = column.position == 0 and values == sorted(values) and values[-1] >= 2 * values[0]
        if len(alike) == 1 or swept or (len(alike) == len(found) and not usual / 10 < median(values) < usual * 10):
            heading = head.cells[column.position]
            raise InputError(
                f"its column '{heading}' may be a config or a parameter. Pass --column 'parameter={heading}', "
                "or --column value=HEADING for each config",
                code="unclear-column",
            )


def _parse_values(head: Header, position: int) -> list[float]:
    return [value for cell in head.filled(position) if (value := numbers.parse_alone(cell)) is not None]
