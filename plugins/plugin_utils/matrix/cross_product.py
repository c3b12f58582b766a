"""Cross products: of lists of configs, and of a matrix with kernels."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from ..axes.axis import merge_mappings
from ..axes.registry import AXES, complete_config
from ..common import values
from ..common.config import Config
from ..common.errors import located
from .row import Row


def cross(lists: Sequence[Sequence[Row]]) -> list[Row]:
    """Combine the lists. The last one changes fastest, so the first row combines the first row of each."""
    return [reduce(_combine, rows) for rows in itertools.product(*lists)]


def cross_with_kernels(rows: Sequence[Row], kernels: Sequence[str]) -> list[Row]:
    """Return a copy of each row for each kernel. A config that names its own kernel is not copied."""
    if not kernels:
        return list(rows)
    copies = [
        replace(row, config=replace(row.config, name=f"{name}, kernel {kernel}", kernel=kernel, copy_of=name))
        for kernel in kernels
        for row, name in ((row, row.config.name) for row in rows if not (row.config.kernel or row.lacking))
    ]
    return [*copies, *(row for row in rows if row.config.kernel or row.lacking)]


def _combine(first: Row, second: Row) -> Row:
    one, other = first.config, second.config
    if lacking := first.lacking or second.lacking:
        return Row(Config(values.name(f"{one.name}, {other.name}")), lacking=lacking)
    with located(f"'{one.name}' with '{other.name}'"):
        fields: dict[str, Any] = {
            axis.key: axis.merge(one, other) for axis in AXES if axis.is_set(one) or axis.is_set(other)
        }
        expect = merge_mappings("expect", one.expect, other.expect)
        config = complete_config(Config(values.name(f"{one.name}, {other.name}"), expect=expect, **fields))
    return Row(config, [*dict.fromkeys([*first.also_off, *second.also_off])], first.optional or second.optional)
