"""Cross products: of lists of configs, and of a matrix with kernels."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from ...module_utils.runner.speculation import CONTROLS
from ..common import values
from ..common.config import Bios, Config, Switches
from ..common.errors import InputError, located
from ..mitigations import options
from ..mitigations.windows import switches
from .config_parsing import require_agreement
from .row import Row

_Value = TypeVar("_Value")


def cross(axes: Sequence[Sequence[Row]]) -> list[Row]:
    """The last axis changes fastest, and the firsts of all make the first."""
    return [reduce(_both, rows) for rows in itertools.product(*axes)]


def under_kernels(rows: Sequence[Row], kernels: Sequence[str]) -> list[Row]:
    """A config that names its own kernel stays one."""
    if not kernels:
        return list(rows)
    copies = [
        replace(row, config=replace(row.config, name=f"{name}, kernel {kernel}", kernel=kernel, copy_of=name))
        for kernel in kernels
        for row, name in ((row, row.config.name) for row in rows if not (row.config.kernel or row.lacking))
    ]
    return [*copies, *(row for row in rows if row.config.kernel or row.lacking)]


def _both(first: Row, second: Row) -> Row:
    one, other = first.config, second.config
    if lacking := first.lacking or second.lacking:
        return Row(Config(values.name(f"{one.name}, {other.name}")), lacking=lacking)
    with located(f"'{one.name}' with '{other.name}'"):
        if (one.sets_bios and other.manual) or (one.manual and other.sets_bios):
            raise InputError("one changes the BIOS itself and the other is done by hand. Give both a manual")
        lines = [line for line in (one.cmdline, other.cmdline) if line is not None]
        config = Config(
            values.name(f"{one.name}, {other.name}"),
            cmdline=options.parse([token for line in lines for token in line]) if lines else None,
            per_process=[each for each in CONTROLS if each in (*one.per_process, *other.per_process)],
            expect=_merged("expect", one.expect, other.expect),
            kernel=_either("kernel", one.kernel, other.kernel),
            microcode=_either("microcode", one.microcode, other.microcode),
            bios=_bios(one.bios, other.bios),
            smt=_either("smt", one.smt, other.smt),
            windows=_windows(one.windows, other.windows),
            manual=" Then: ".join(filter(None, [one.manual, other.manual])) or None,
        )
        require_agreement(config)
    return Row(config, [*dict.fromkeys([*first.also_off, *second.also_off])], first.optional or second.optional)


def _bios(one: Bios | None, other: Bios | None) -> Bios | None:
    if one is None or other is None:
        return one or other
    return Bios(
        _either("the BIOS version", one.version, other.version),
        _either("the BIOS image", one.sha256, other.sha256),
        _merged("the BIOS setting", one.settings, other.settings),
    )


def _windows(one: Switches | None, other: Switches | None) -> Switches | None:
    if one is None and other is None:
        return None
    return switches.parse(_merged("the Windows switch", one or {}, other or {}))


def _either(what: str, one: _Value | None, other: _Value | None) -> _Value | None:
    if None not in (one, other) and one != other:
        raise InputError(f"both set {what}, differently. Keep it to one list")
    return other if one is None else one


def _merged(what: str, one: Mapping[str, _Value], other: Mapping[str, _Value]) -> dict[str, _Value]:
    for key in one.keys() & other.keys():
        _either(f"{what} {key}", one[key], other[key])
    return {**one, **other}
