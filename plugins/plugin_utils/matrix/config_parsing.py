"""One config as a user writes it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ...module_utils.runner.speculation import CONTROLS
from ..axes import kernel
from ..axes.bios import request
from ..axes.cmdline.entry import NO_MICROCODE
from ..common import values
from ..common.config import FIRMWARE, Bios, Config, Microcode
from ..common.errors import InputError, located
from ..mitigations import options
from ..mitigations.catalogue import catalogue
from ..mitigations.status import STATUSES
from ..mitigations.windows import switches

CONFIG_KEYS = ("name", "cmdline", "per_process", "expect", "kernel", "microcode", "bios", "manual", "windows")
MAX_INSTRUCTION_LENGTH = 1000
_Value = TypeVar("_Value")


def parse_config(typed: object) -> Config:
    if not isinstance(typed, dict):
        values.text(typed)
    given = values.mapping(typed)
    for key, value in given.items():
        _refuse_stray_option(key, value)
    values.mapping(given, CONFIG_KEYS)
    if "name" not in given:
        raise InputError("it has no name. Add one, such as name: No SMT")
    with located("name"):
        name = values.name(given["name"])
    bios = _key(given, "bios", _bios)
    smt = [bool(value) for setting, value in bios.settings.items() if setting.lower() == "smt"] if bios else []
    config = Config(
        name,
        cmdline=_key(given, "cmdline", options.parse),
        per_process=_key(given, "per_process", _controls) or [],
        expect=_key(given, "expect", _expectations) or {},
        kernel=_key(given, "kernel", kernel.parse),
        microcode=_key(given, "microcode", microcode),
        bios=bios,
        smt=smt[0] if smt else None,
        manual=_key(given, "manual", _instruction),
        windows=_key(given, "windows", switches.parse),
    )
    require_agreement(config)
    return config


def require_agreement(config: Config) -> None:
    if config.microcode and NO_MICROCODE in (config.cmdline or []):
        raise InputError(f"microcode decides whether the kernel loads any. Leave {NO_MICROCODE} out of the cmdline")
    if config.manual and config.bios and (others := [name for name in config.bios.settings if name.lower() != "smt"]):
        raise InputError(
            f"of a BIOS that is changed by hand, only version and smt can be proven. Name {others[0]} in manual instead"
        )


def microcode(typed: object) -> Microcode:
    if isinstance(typed, int) and not isinstance(typed, bool):
        raise InputError(f"a file or folder is needed, not a revision. Or: {FIRMWARE}")
    source = values.text(typed).strip()
    if source.lower() in ("", "none", "bios", "off"):
        raise InputError(f"name a file or a folder, or write {FIRMWARE} for the BIOS's own revision")
    return Microcode(FIRMWARE if source.lower() == FIRMWARE else source)


def _key(given: Mapping[str, Any], key: str, parse: Callable[[Any], _Value]) -> _Value | None:
    with located(key):
        return parse(given[key]) if key in given else None


def _controls(typed: object) -> list[str]:
    chosen = {values.choice(each, CONTROLS, "control") for each in values.items(typed)}
    return [control for control in CONTROLS if control in chosen]


def _expectations(typed: object) -> dict[str, list[str]]:
    return {key: _statuses(key, value) for key, value in values.mapping(typed).items()}


def _statuses(vulnerability: str, typed: object) -> list[str]:
    with located(vulnerability):
        if typed == "any":
            return list(STATUSES)
        chosen = [values.choice(status, STATUSES, "status") for status in values.items(typed)]
        if not chosen:
            raise InputError(f"it is empty. Choose from: {', '.join(STATUSES)}")
        return chosen


def _bios(typed: object) -> Bios:
    if isinstance(typed, dict) and "smt" in typed:
        raise InputError("smt is one of its settings. Write: bios: {settings: {smt: false}}")
    bios = request.parse(typed)
    if bios == Bios():
        raise InputError("it is empty. Give version or settings, or leave it out")
    return bios


def _instruction(typed: object) -> str:
    text = re.sub(r"\s+", " ", values.text(typed)).strip()
    if not 0 < len(text) <= MAX_INSTRUCTION_LENGTH or not text.isprintable():
        raise InputError(f"an instruction needs 1 to {MAX_INSTRUCTION_LENGTH:,} printable characters")
    return text


def _refuse_stray_option(key: str, value: object) -> None:
    """An option where a key belongs: `mitigations: off`, or the half of a line after a comma in {...}."""
    if value is None and key not in CONFIG_KEYS:
        raise InputError(
            f"YAML read '{key}' as a key, because a comma ends a value inside {{...}}. Put the whole cmdline in quotes"
        )
    if key in catalogue().options:
        word = values.as_typed(value)
        token = key if options.effect_of(key) else f"{key}={word}"
        why = f" YAML also reads an unquoted {word} as a boolean." if isinstance(value, bool) else ""
        raise InputError(f"'{key}' is a kernel option, not a key.{why} Write: cmdline: \"{token}\"")
