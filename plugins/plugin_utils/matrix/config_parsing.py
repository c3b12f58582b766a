"""One config as a user writes it."""

from collections.abc import Callable
from typing import Any

from ..axes.registry import AXES, complete_config
from ..common import values
from ..common.config import Config
from ..common.errors import InputError, located
from ..mitigations import options
from ..mitigations.catalogue import catalogue
from ..mitigations.status import STATUSES

CONFIG_KEYS = ("name", "expect", *(axis.key for axis in AXES))


def parse_config(typed: object) -> Config:
    if not isinstance(typed, dict):
        values.text(typed)  # for an unquoted `off` or a number, its error says more than that of `mapping`
    given = values.mapping(typed)
    for key, value in given.items():
        _refuse_stray_option(key, value)
    values.mapping(given, CONFIG_KEYS)
    if "name" not in given:
        raise InputError("it has no name. Add one, such as name: No SMT", code="missing-name")
    with located("name"):
        name = values.name(given["name"])
    parsers: dict[str, Callable[[object], Any]] = {axis.key: axis.parse for axis in AXES} | {"expect": _expectations}
    fields = {}
    for key in (key for key in parsers if key in given):
        with located(key):
            fields[key] = parsers[key](given[key])
    return complete_config(Config(name, **fields))


def _expectations(typed: object) -> dict[str, list[str]]:
    return {key: _statuses(key, value) for key, value in values.mapping(typed).items()}


def _statuses(vulnerability: str, typed: object) -> list[str]:
    with located(vulnerability):
        if typed == "any":
            return list(STATUSES)
        chosen = [values.choice(status, STATUSES, "status") for status in values.items(typed)]
        if not chosen:
            raise InputError(f"it is empty. Choose from: {', '.join(STATUSES)}", code="empty")
        return chosen


def _refuse_stray_option(key: str, value: object) -> None:
    """Raise for a kernel option that is written as a key: `mitigations: off`, or text after a comma in {...}."""
    if value is None and key not in CONFIG_KEYS:
        raise InputError(
            f"YAML read '{key}' as a key, because a comma ends a value inside {{...}}. Put the whole cmdline in quotes",
            code="needs-quotes",
        )
    if key in catalogue().options:
        word = values.as_typed(value)
        token = key if options.find_effect(key) else f"{key}={word}"
        why = f" YAML also reads an unquoted {word} as a boolean." if isinstance(value, bool) else ""
        raise InputError(
            f"'{key}' is a kernel option, not a key.{why} Write: cmdline: \"{token}\"", code="option-as-key"
        )
