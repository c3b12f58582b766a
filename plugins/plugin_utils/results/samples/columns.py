"""Give each column of a table its role."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ...common.errors import InputError
from ...common.text import some
from . import frame, headings, wide
from .frame import OTHER, STATED
from .header import Header, list_headings
from .hints import IGNORE, PARAMETER, Hints, normalise_heading
from .wide import ValueColumn

# Several columns may make up one of these names.
_JOINED = ("host", "config", "workload", "metric", "boot")
_COUNT = re.compile(rf"(?:[a-z]|boot|trial|{'|'.join(headings.NUMBERINGS)})?[ _#-]*\d[\d.,:/ -]*(?:st|nd|rd|th)?", re.I)
# A Sidelab run records these readings. In another table, "load" is what the benchmark was told to apply.
_ONLY_OURS = ("load", "mhz", "runs", "offered_rate", "slo_limit", "missed_rate")


@dataclass
class Columns:
    # The positions of the table's columns, by samples column or by parameter.
    labels: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    values: list[ValueColumn] = field(default_factory=list)
    # Whether the configs have a column each.
    wide: bool = False
    # The config of all rows, where the name of the sheet or the file gives it.
    config: str = ""


def assign(head: Header, hints: Hints) -> Columns:
    absent = hints.headings("config") - set(map(normalise_heading, head.cells))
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
        found.values = _describe_value_columns(head, chosen or _guess_value_columns(head, free))
    elif len(chosen) == 1:
        raise wide.explain_missing_config(head, free, hints)
    else:
        found.values, found.wide = wide.find_config_columns(head, chosen, free, hints), True
    taken = {each.position for each in found.values}
    for position in (position for position in free if position not in taken):
        _take_other(head, position, found, ours)
    found.labels = dict(found.labels)
    return found


def _take_chosen(head: Header, hints: Hints, found: Columns) -> list[int]:
    keys, taken = [normalise_heading(head.name(at)) for at in range(len(head.cells))], set()
    for role, heading in hints.columns:
        wanted = normalise_heading(heading)
        positions = [at for at, key in enumerate(keys) if key == wanted]
        positions = positions or [at for at, key in enumerate(keys) if headings.strip_brackets(key) == wanted]
        # An ignored heading may also name a parameter of an imported file, which is no column.
        elsewhere = role == IGNORE or (role == "config" and wanted in hints.source)
        if not positions and not elsewhere and not hints.several_tables:
            raise InputError(
                f"--column names '{heading}', but its columns are {some(head.cells, 20)}", code="unknown-column"
            )
        for position in (position for position in positions if position not in taken):
            taken.add(position)
            if role != IGNORE:
                _add(head, found, STATED + head.name(position) if role == PARAMETER else role, position)
    return [position for position in range(len(keys)) if position not in taken]


def _add(head: Header, found: Columns, name: str, position: int) -> None:
    if found.labels[name] and name in frame.COLUMNS and name not in (*_JOINED, "value"):
        raise _refuse_duplicate(head, found.labels[name][0], position, name)
    found.labels[name].append(position)


def _refuse_duplicate(head: Header, first: int, second: int, name: str) -> InputError:
    return InputError(
        f"its columns '{head.cells[first]}' and '{head.cells[second]}' both give the {name}. Keep one",
        code="duplicate-column",
    )


def _take_named(head: Header, free: list[int], found: Columns) -> list[int]:
    # --column wins over a heading, and the exact name of a samples column wins over an alias.
    chosen, exact, left = set(found.labels), {head.cells[position].lower() for position in free}, []
    for position in free:
        cell = head.cells[position]
        name = headings.match_column(cell)
        if name is None or name in chosen or (name in exact and cell.lower() != name):
            left.append(position)
        elif name in found.labels and (name == "config" or (name == "value" and not headings.read_brackets(cell))):
            raise _refuse_duplicate(head, found.labels[name][0], position, name)
        else:
            _add(head, found, name, position)
    return left


def _take_implied(head: Header, free: list[int], found: Columns, ours: bool) -> list[int]:
    """Assign the columns whose role depends on the other columns. Return the positions that are still free."""
    words = {at: headings.normalise(head.cells[at]) for at in free}
    if "config" not in found.labels and not found.config:
        alike = [at for at in free if headings.CONFIG_LIKE.fullmatch(words[at]) and not head.is_numeric(at)]
        if alike:
            found.labels["config"] = alike[:1]
    stems = {at: re.sub(r" (id|no|nr|number|index)$", "", words[at]) for at in free}
    numbering = [at for name in headings.NUMBERINGS for at in free if stems[at] == name and _is_numbering(head, at)]
    if numbering and "boot" not in found.labels:
        found.labels["boot"] = found.labels.get("round", numbering)[:1]
    taken = {*numbering, *(position for positions in found.labels.values() for position in positions)}
    return [at for at in free if at not in taken and not (ours and words[at] == "file")]


def _is_numbering(head: Header, position: int) -> bool:
    """Tell whether a column numbers the trials. A column `run` may also hold cold and warm, or the configs."""
    kinds = (_COUNT, headings.SUMMARY, headings.EXTREME)
    cells = head.filled(position)
    return not any(map(headings.EXTREME.fullmatch, cells[:1])) and all(
        any(kind.fullmatch(cell) for kind in kinds) for cell in cells
    )


def _guess_value_columns(head: Header, free: list[int]) -> list[int]:
    """Find the columns of values in a table that has no column named `value`."""
    words = {at: headings.normalise(head.cells[at]) for at in free if head.cells[at]}
    others = [
        at for at in words if not headings.ASIDE.fullmatch(words[at]) and not headings.ROW_NUMBER.fullmatch(words[at])
    ]
    numeric = [at for at in others if head.is_numeric(at)]
    # If all numeric columns are parameters, the heading alone picks the value, even if its cells are not numeric.
    if all(headings.PARAMETER.fullmatch(words[at]) for at in numeric):
        numeric = [at for at in others if headings.is_measured(head.cells[at])] or numeric or others
    unknown = [at for at in numeric if not headings.PARAMETER.fullmatch(words[at]) and words[at] not in frame.RARE]
    unknown = [at for at in unknown if not headings.ORIGIN.fullmatch(words[at])] or numeric
    found = (
        [at for at in numeric if headings.NUMBERED_TRIAL.fullmatch(headings.strip_brackets(head.cells[at]))]
        or [at for at in numeric if headings.AVERAGE.fullmatch(words[at])][:1]
        or [at for at in numeric if headings.is_measured(head.cells[at])]
        or [at for at in unknown if headings.read_brackets(head.cells[at])]
    )
    if not found and len(unknown) != 1:
        example = " ".join(f"--column 'value={head.cells[at]}'" for at in unknown[:2]) or "--column value=HEADING"
        raise InputError(
            f"none of its columns ({list_headings(head.cells)}) is the value. "
            f"Name that column 'value', or pass each column of values, as in {example}",
            code="no-value-column",
        )
    return found or unknown


def _describe_value_columns(head: Header, positions: list[int]) -> list[ValueColumn]:
    found = []
    for position in positions:
        heading = f"{head.group(position)} {head.cells[position]}".strip()
        metric, boot = wide.split_trial_number(heading)
        if headings.match_column(metric) == "value" or headings.AVERAGE.fullmatch(headings.normalise(metric)):
            metric = metric if len(positions) > 1 else ""
        found.append(
            ValueColumn(position, heading, headings.strip_brackets(metric), headings.find_unit(heading), boot=boot)
        )
    return wide.make_metrics_distinct(found)


def _take_other(head: Header, position: int, found: Columns, ours: bool) -> None:
    heading = head.cells[position]
    words, name = headings.normalise(heading), heading.lower()
    if name in frame.RARE and name not in found.labels and (ours or name not in _ONLY_OURS or _has_ticks(head, name)):
        found.labels[name] = [position]
    elif headings.ROW_NUMBER.fullmatch(words) and all(re.fullmatch(r"\d+(\.0?)?", c) for c in head.filled(position)):
        pass  # such as the index that pandas and R write, or the empty edge of a Markdown table
    elif headings.REMARKS.fullmatch(words) and _tells_rows_apart(head, position, found):
        found.labels[OTHER + heading].append(position)
    elif headings.ASIDE.fullmatch(words) and (found.wide or words not in ("ratio", "loss")):
        pass
    elif found.wide and "workload" not in found.labels and wide.may_be_workload(head, position):
        found.labels["workload"] = [position]
    elif headings.PARAMETER.fullmatch(words) or name == "load":
        found.labels[STATED + heading].append(position)
    else:
        found.labels[OTHER + head.name(position)].append(position)


def _tells_rows_apart(head: Header, position: int, found: Columns) -> bool:
    """Tell whether a column of remarks is a parameter: every value has a remark, and all configs have the same ones."""
    remarks = defaultdict(set)
    for row in (dict(enumerate(row)) for row in head.rows if row != head.cells):
        if any(row.get(each.position) for each in found.values):
            remarks[tuple(row.get(at) for at in found.labels.get("config", []))].add(row.get(position, ""))
    first = next(iter(remarks.values()), set())
    is_distinct = len(first) > 1 and all(remark and not _COUNT.fullmatch(remark) for remark in first)
    return is_distinct and (found.wide or len(remarks) > 1) and all(own == first for own in remarks.values())


def _has_ticks(head: Header, name: str) -> bool:
    return name == "runs" and "tick" in map(str.lower, head.cells)
