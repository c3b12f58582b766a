"""Give each column of a table its role."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ...common.errors import InputError
from ...common.text import some
from . import frame, headings, wide
from .frame import OTHER, STATED
from .header import Header
from .hints import IGNORE, PARAMETER, Hints, heading_key
from .wide import ValueColumn

# Several columns may make up one of these names.
_JOINED = ("host", "config", "workload", "metric", "boot")
_COUNT = re.compile(rf"(?:[a-z]|boot|trial|{'|'.join(headings.COUNTERS)})?[ _#-]*\d[\d.,:/ -]*(?:st|nd|rd|th)?", re.I)
# A run's readings. In anyone else's table, a load is what the benchmark was told to apply.
_ONLY_OURS = ("load", "mhz", "runs")


@dataclass
class Columns:
    # The positions of each of our columns, and of each parameter.
    labels: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    values: list[ValueColumn] = field(default_factory=list)
    # Whether the configs have a column each.
    wide: bool = False
    # The config of all rows, where the name of the sheet or the file gives it.
    config: str = ""


def assign(head: Header, hints: Hints) -> Columns:
    absent = hints.headings("config") - set(map(heading_key, head.cells))
    try:
        return _assign(head, hints, ", ".join(name for part, name in hints.source.items() if part in absent))
    except wide.NoConfigError:
        name = hints.source.get("sheet") or hints.source.get("file", "")
        if not hints.several_tables or not headings.is_typical_config(name):
            raise
    hints.tell(f"no column is the config, so its rows are those of '{name}'")
    return _assign(head, hints, name)


def _assign(head: Header, hints: Hints, config: str) -> Columns:
    found = Columns(config=config)
    free = _take_chosen(head, hints, found)
    ours = {cell.lower() for cell in head.cells} >= set(frame.CORE)
    free = _take_named(head, free, found)
    free = _take_implied(head, free, found, ours)
    chosen = found.labels.pop("value", [])
    if "config" in found.labels or config:
        found.values = _long_values(head, chosen or _measured(head, free))
    elif len(chosen) == 1:
        raise wide.no_config(head, free, hints)
    else:
        found.values, found.wide = wide.value_columns(head, chosen, free, hints), True
    taken = {each.position for each in found.values}
    for position in (position for position in free if position not in taken):
        _take_other(head, position, found, ours)
    found.labels = dict(found.labels)
    return found


def _take_chosen(head: Header, hints: Hints, found: Columns) -> list[int]:
    keys, taken = [heading_key(head.name(at)) for at in range(len(head.cells))], set()
    for role, heading in hints.columns:
        wanted = heading_key(heading)
        positions = [at for at, key in enumerate(keys) if key == wanted]
        positions = positions or [at for at, key in enumerate(keys) if headings.plain(key) == wanted]
        # What is to be ignored may also be an imported file's parameter.
        elsewhere = role == IGNORE or (role == "config" and wanted in hints.source)
        if not positions and not elsewhere and not hints.several_tables:
            raise InputError(f"--column names '{heading}', but its columns are {some(head.cells, 20)}")
        for position in (position for position in positions if position not in taken):
            taken.add(position)
            if role != IGNORE:
                _add(head, found, STATED + head.name(position) if role == PARAMETER else role, position)
    return [position for position in range(len(keys)) if position not in taken]


def _add(head: Header, found: Columns, name: str, position: int) -> None:
    if found.labels[name] and name in frame.COLUMNS and name not in (*_JOINED, "value"):
        raise _given_twice(head, found.labels[name][0], position, name)
    found.labels[name].append(position)


def _given_twice(head: Header, first: int, second: int, name: str) -> InputError:
    return InputError(f"its columns '{head.cells[first]}' and '{head.cells[second]}' both give the {name}. Keep one")


def _take_named(head: Header, free: list[int], found: Columns) -> list[int]:
    # The user's word outranks a heading, and a column's own name outranks another that merely means the same.
    chosen, exact, left = set(found.labels), {head.cells[position].lower() for position in free}, []
    for position in free:
        cell = head.cells[position]
        name = headings.column(cell)
        if name is None or name in chosen or (name in exact and cell.lower() != name):
            left.append(position)
        elif name in found.labels and (name == "config" or (name == "value" and not headings.brackets(cell))):
            raise _given_twice(head, found.labels[name][0], position, name)
        else:
            _add(head, found, name, position)
    return left


def _take_implied(head: Header, free: list[int], found: Columns, ours: bool) -> list[int]:
    """Columns whose role depends on which others there are."""
    words = {at: headings.words(head.cells[at]) for at in free}
    if "config" not in found.labels and not found.config:
        alike = [at for at in free if headings.CONFIG_LIKE.fullmatch(words[at]) and not head.is_numeric(at)]
        found.labels.update({"config": alike[:1]} if alike else {})
    counted = {at: re.sub(r" (id|no|nr|number|index)$", "", words[at]) for at in free}
    counters = [at for name in headings.COUNTERS for at in free if counted[at] == name and _counts(head, at)]
    if counters and "boot" not in found.labels:
        found.labels["boot"] = found.labels.get("round", counters)[:1]
    taken = {*counters, *(position for positions in found.labels.values() for position in positions)}
    return [at for at in free if at not in taken and not (ours and words[at] == "file")]


def _counts(head: Header, position: int) -> bool:
    """A column `run` may as well hold cold and warm, or the configs."""
    kinds = (_COUNT, headings.SUMMARY, headings.EXTREME)
    cells = head.filled(position)
    return not any(map(headings.EXTREME.fullmatch, cells[:1])) and all(
        any(kind.fullmatch(cell) for kind in kinds) for cell in cells
    )


def _measured(head: Header, free: list[int]) -> list[int]:
    """The columns of values in a table that has none named so."""
    words = {at: headings.words(head.cells[at]) for at in free if head.cells[at]}
    others = [
        at for at in words if not headings.ASIDE.fullmatch(words[at]) and not headings.ROW_NUMBER.fullmatch(words[at])
    ]
    numeric = [at for at in others if head.is_numeric(at)]
    # Beside nothing but a count of threads, a time is the value however it is written.
    if all(headings.PARAMETER.fullmatch(words[at]) for at in numeric):
        numeric = [at for at in others if headings.is_measured(head.cells[at])] or numeric or others
    unknown = [at for at in numeric if not headings.PARAMETER.fullmatch(words[at]) and words[at] not in frame.RARE]
    unknown = [at for at in unknown if not headings.ORIGIN.fullmatch(words[at])] or numeric
    found = (
        [at for at in numeric if headings.NUMBERED_TRIAL.fullmatch(headings.plain(head.cells[at]))]
        or [at for at in numeric if headings.AVERAGE.fullmatch(words[at])][:1]
        or [at for at in numeric if headings.is_measured(head.cells[at])]
        or [at for at in unknown if headings.brackets(head.cells[at])]
    )
    if not found and len(unknown) != 1:
        example = " ".join(f"--column 'value={head.cells[at]}'" for at in unknown[:2]) or "--column value=HEADING"
        raise InputError(
            f"none of its columns ({some([cell for cell in head.cells if cell], 12)}) is the value. "
            f"Name that column 'value', or pass each column of values, as in {example}"
        )
    return found or unknown


def _long_values(head: Header, positions: list[int]) -> list[ValueColumn]:
    found = []
    for position in positions:
        heading = f"{head.group(position)} {head.cells[position]}".strip()
        metric, boot = wide.without_trial(heading)
        if headings.column(metric) == "value" or headings.AVERAGE.fullmatch(headings.words(metric)):
            metric = metric if len(positions) > 1 else ""
        found.append(ValueColumn(position, heading, headings.plain(metric), headings.unit(heading), boot=boot))
    return wide.with_distinct_metrics(found)


def _take_other(head: Header, position: int, found: Columns, ours: bool) -> None:
    heading = head.cells[position]
    words, name = headings.words(heading), heading.lower()
    if name in frame.RARE and name not in found.labels and (ours or name not in _ONLY_OURS or _has_ticks(head, name)):
        found.labels[name] = [position]
    elif headings.ROW_NUMBER.fullmatch(words) and all(re.fullmatch(r"\d+(\.0?)?", c) for c in head.filled(position)):
        pass  # such as the index that pandas and R write, or the empty edge of a Markdown table
    elif headings.REMARKS.fullmatch(words) and _tells_rows_apart(head, position, found):
        found.labels[OTHER + heading].append(position)
    elif headings.ASIDE.fullmatch(words) and (found.wide or words not in ("ratio", "loss")):
        pass
    elif found.wide and "workload" not in found.labels and wide.names_rows(head, position):
        found.labels["workload"] = [position]
    elif headings.PARAMETER.fullmatch(words) or name == "load":
        found.labels[STATED + heading].append(position)
    else:
        found.labels[OTHER + head.name(position)].append(position)


def _tells_rows_apart(head: Header, position: int, found: Columns) -> bool:
    """Whether every value has a remark, and every config has the same ones."""
    remarks = defaultdict(set)
    for row in (dict(enumerate(row)) for row in head.rows if row != head.cells):
        if any(row.get(each.position) for each in found.values):
            remarks[tuple(row.get(at) for at in found.labels.get("config", []))].add(row.get(position, ""))
    first = next(iter(remarks.values()), set())
    telling = len(first) > 1 and all(remark and not _COUNT.fullmatch(remark) for remark in first)
    return telling and (found.wide or len(remarks) > 1) and all(own == first for own in remarks.values())


def _has_ticks(head: Header, name: str) -> bool:
    return name == "runs" and "tick" in map(str.lower, head.cells)
