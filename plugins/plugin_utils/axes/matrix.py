"""The matrix as a user writes it: presets by name, and configs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils.runner.speculation import CONTROLS
from ..mitigations import options
from ..mitigations.catalogue import catalogue
from ..mitigations.status import STATUSES
from ..model import values
from ..model.config import Config
from ..model.errors import InputError, located
from ..model.text import read_yaml

PRESETS = Path(__file__).with_name("presets")
MAX_CONFIGS = 64
CONFIG_KEYS = ("name", "cmdline", "per_process", "expect")


@dataclass(frozen=True)
class Row:
    """A config, and how a preset wants it fitted to each host."""

    config: Config
    # Mitigations to turn off as well, on the hosts that have them.
    also_off: list[str] = field(default_factory=list)
    # Left out, not refused, on a host that cannot give it.
    optional: bool = False


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yml"))


def parse(typed: object) -> list[Row]:
    entries = values.items(typed)
    if len(entries) > MAX_CONFIGS:
        raise InputError(f"it has {len(entries)} configs, and the limit is {MAX_CONFIGS}. Split the run")
    rows = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str):
            rows += _preset(values.choice(entry, preset_names(), "preset"))
        else:
            label = entry.get("name") if isinstance(entry, dict) else None
            with located(f"config '{label}'" if isinstance(label, str) else f"config {number}"):
                rows.append(Row(parse_config(entry)))
    if not rows:
        raise InputError(f"it is empty. List configs, or name a preset: {', '.join(preset_names())}")
    values.require_distinct((row.config.name for row in rows), "config")
    return rows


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
    with located("cmdline"):
        tokens = options.parse(given["cmdline"]) if "cmdline" in given else None
    with located("per_process"):
        chosen = {values.choice(x, CONTROLS, "control") for x in values.items(given.get("per_process"))}
    with located("expect"):
        expect = {key: _statuses(key, value) for key, value in values.mapping(given.get("expect", {})).items()}
    return Config(name, tokens, [control for control in CONTROLS if control in chosen], expect)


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


def _statuses(vulnerability: str, typed: object) -> list[str]:
    with located(vulnerability):
        if typed == "any":
            return list(STATUSES)
        chosen = [values.choice(status, STATUSES, "status") for status in values.items(typed)]
        if not chosen:
            raise InputError(f"it is empty. Choose from: {', '.join(STATUSES)}")
        return chosen


def _preset(name: str) -> list[Row]:
    rows: list[dict[str, Any]] = read_yaml(PRESETS / f"{name}.yml")["configs"]
    fitting = [{key: row.pop(key) for key in ("also_off", "optional") if key in row} for row in rows]
    return [Row(parse_config(row), **fit) for row, fit in zip(rows, fitting, strict=True)]
