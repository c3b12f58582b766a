"""The matrix as a user writes it: presets by name, configs, and cross products of those."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..common import values
from ..common.errors import InputError, located
from ..common.systems import LINUX, WINDOWS
from ..common.text import read_yaml
from . import cross_product
from .config_parsing import parse_config
from .presets import generated
from .row import Row, narrow_to_system

PRESETS = Path(__file__).with_name("presets")
MAX_CONFIGS = 64


def preset_names() -> list[str]:
    return sorted([*(path.stem for path in PRESETS.glob("*.yml")), *generated.PRESETS])


def parse(typed: object, kernels: Sequence[str] = (), system: str = LINUX) -> list[Row]:
    rows = _rows(typed, system)
    if system == WINDOWS and kernels:
        rows[0] = replace(rows[0], note="Windows has no kernel axis, so sidelab_kernels does not apply")
        kernels = ()
    rows = cross_product.cross_with_kernels(rows, kernels)
    generated.require_none(rows if kernels else [], "sidelab_kernels")
    generated.require_screening_alone(rows)
    _require_at_most(len(rows))
    values.require_distinct((row.config.name for row in rows), "config")
    return rows


def _rows(typed: object, system: str) -> list[Row]:
    entries = values.items(typed)
    _require_at_most(len(entries))
    rows = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str):
            rows += [narrow_to_system(row, system) for row in _preset(values.choice(entry, preset_names(), "preset"))]
        elif isinstance(entry, dict) and "cross" in entry:
            with located("cross"):
                rows += _cross(entry, system)
        else:
            label = entry.get("name") if isinstance(entry, dict) else None
            with located(f"config '{label}'" if isinstance(label, str) else f"config {number}"):
                rows.append(narrow_to_system(Row(parse_config(entry)), system))
    if not rows:
        raise InputError(f"it is empty. List configs, or name a preset: {', '.join(preset_names())}", code="empty")
    return rows


def _cross(entry: dict[str, Any], system: str) -> list[Row]:
    typed = values.items(entry["cross"])
    if len(entry) > 1 or len(typed) < 2:
        raise InputError(
            "it takes two or more lists of configs, or presets, and no other key beside it", code="bad-cross"
        )
    lists = []
    for number, each in enumerate(typed, 1):
        with located(f"list {number}"):
            lists.append(_rows(each, system))
            generated.require_none(lists[-1], "other lists")
        _require_at_most(math.prod(map(len, lists)))
    return cross_product.cross(lists)


def _require_at_most(configs: int) -> None:
    if configs > MAX_CONFIGS:
        raise InputError(
            f"it has {configs} configs, and the limit is {MAX_CONFIGS}. Split the run", code="too-many-configs"
        )


def _preset(name: str) -> list[Row]:
    if name in generated.PRESETS:
        return generated.list_placeholders(name)
    rows: list[dict[str, Any]] = read_yaml(PRESETS / f"{name}.yml")["configs"]
    extras = [{key: row.pop(key) for key in ("also_off", "optional") if key in row} for row in rows]
    return [Row(parse_config(row), **extra) for row, extra in zip(rows, extras, strict=True)]
