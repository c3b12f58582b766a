"""A workload's definition: a folder with workload.yml, or the same keys written in place."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..model import values
from ..model.errors import InputError, located
from ..model.metric import LOWER, Metric, direction_of_unit, direction_of_word
from ..model.text import read_yaml
from ..parsers.registry import PARSERS
from . import shipping

BUILT_IN = Path(__file__).with_name("definitions")
FILE_NAME = "workload.yml"
WALL_TIME = Metric("time", "s", LOWER, primary=True)
_KEYS = (
    "description",
    "parameters",
    "needs",
    "steps",
    "parser",
    "metrics",
    "control",
    "files",
    "warmup",
    "repeats",
)


@dataclass(frozen=True)
class Definition:
    steps: dict[str, str]
    parser: str
    metrics: list[Metric]
    description: str = ""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    needs: dict[str, Any] = field(default_factory=lambda: {"programs": []})
    control: bool = False
    # From each name in the workload's folder on a host to a file on the controller.
    files: dict[str, str] = field(default_factory=dict)
    warmup: int = 1
    repeats: int = 5


def built_in_names() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{FILE_NAME}"))


def load(folder: Path) -> Definition:
    with located(str(folder / FILE_NAME)):
        given = values.mapping(read_yaml(folder / FILE_NAME), _KEYS)
        steps = values.mapping(values.mapping(given.get("steps"), ["linux"]).get("linux"), ["run"])
        needs = values.mapping(given.get("needs", {}), ["programs"])
        parser = values.choice(given.get("parser", "timed"), PARSERS, "parser")
        return Definition(
            steps={step: values.text(command) for step, command in steps.items()},
            parser=parser,
            metrics=parse_metrics(given.get("metrics"), parser),
            description=values.text(given.get("description", "")),
            parameters=values.mapping(given.get("parameters", {})),
            needs={"programs": [values.text(program) for program in values.items(needs.get("programs"))]},
            control=values.boolean(given.get("control", False)),
            files=shipping.contents(folder, skip=FILE_NAME) | shipping.named(given.get("files"), folder),
            **{key: given[key] for key in ("warmup", "repeats") if key in given},
        )


def parse_metrics(typed: object, parser: str) -> list[Metric]:
    if parser == "timed":
        return [WALL_TIME]
    with located("metrics"):
        # Both [{name: x, ...}] and {x: {...}} come naturally.
        if isinstance(typed, dict) and all(isinstance(value, dict) for value in typed.values()):
            typed = [{"name": name, **rest} for name, rest in typed.items()]
        metrics = [_metric(entry, parser) for entry in values.items(typed)]
        values.require_distinct((metric.name for metric in metrics), "metric")
        primaries = sum(metric.primary for metric in metrics)
        if not metrics or primaries > 1:
            raise InputError("list at least one, and mark at most one as primary")
        return metrics if primaries else [replace(metrics[0], primary=True), *metrics[1:]]


def _metric(typed: object, parser: str) -> Metric:
    given = values.mapping(typed, ("name", "unit", "better", "pattern", "primary"))
    with located("name"):
        name = values.name(given.get("name", "result"))
    with located(f"'{name}'"):
        unit = values.text(given.get("unit", "")).strip()
        better = direction_of_word(values.text(given["better"])) if "better" in given else direction_of_unit(unit)
        if better is None:
            raise InputError("say which way is better, with better: lower or better: higher")
        with located("pattern"):
            pattern = _pattern(given.get("pattern")) if parser == "patterns" else None
        return Metric(name, unit, better, values.boolean(given.get("primary", False)), pattern)


def _pattern(typed: object) -> str:
    pattern = values.text(typed)
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise InputError(f"it is not a valid regular expression: {error}") from None
    if groups != 1:
        raise InputError(r"it needs exactly one group, around the number, as in 'rate: ([\d.]+)'")
    return pattern
