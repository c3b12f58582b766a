"""A workload's definition: a folder with workload.yml, or the same keys written in place."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..common import values
from ..common.errors import InputError, located
from ..common.metric import LOWER, Metric, parse_direction, parse_unit_direction
from ..common.systems import LINUX, SYSTEMS, WINDOWS
from ..common.text import read_yaml
from . import artifacts, needs, parameters, shipping
from .parameters import Parameter
from .parsers.registry import PARSERS

BUILT_IN = Path(__file__).with_name("definitions")
FILE_NAME = "workload.yml"
WALL_TIME = Metric("time", "s", LOWER, primary=True)
MAX_REPEATS = 1000
# Where a project keeps its own definitions.
OWN = "workloads"
# In the order in which they run.
STEPS = ("check", "prepare", "setup", "service", "ready", "before", "run", "teardown", "cleanup")
# The keys that any entry of sidelab_workloads may have. No parameter may have one of these names.
COMMON_KEYS = (
    *("name", "warmup", "repeats", "timeout", "env", "secret_env"),
    *("user", "pin", "background", "load_from", "optional", "artifacts"),
)
_SWITCHES = ("control", "optional", "unprivileged")
_KEYS = (
    "description",
    "parameters",
    "each",
    "needs",
    "steps",
    "parser",
    "metrics",
    "files",
    "warmup",
    "repeats",
    "artifacts",
    WINDOWS,
    *_SWITCHES,
)
# What the key `windows` may have. Its parameters are added to the others, and the rest replaces Linux's.
_WINDOWS_KEYS = ("description", "parameters", "needs", "parser", "files")


@dataclass(frozen=True)
class Definition:
    steps: dict[str, str]
    parser: str
    metrics: list[Metric]
    description: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    # The parameter that takes a list, and makes one workload of each item.
    each: str | None = None
    needs: dict[str, Any] = field(default_factory=lambda: {"programs": []})
    control: bool = False
    optional: bool = False
    unprivileged: bool = False
    # From each name in the workload's folder on a host to a file on the controller.
    files: dict[str, str] = field(default_factory=dict)
    warmup: int = 1
    repeats: int = 5
    artifacts: list[str] = field(default_factory=list)
    # The systems that it has steps for, and the parameters that only another one reads.
    systems: list[str] = field(default_factory=lambda: [LINUX])
    other_parameters: list[str] = field(default_factory=list)
    # Only for the built-in servers: the job's `client`, and the rates and unit of an slo.
    client: dict[str, Any] | None = None
    slo_defaults: dict[str, Any] = field(default_factory=dict)


def list_folders(project: Path) -> dict[str, Path]:
    """Return each workload's folder by name. The project's own win, so a new built-in one never replaces them."""
    found = [path.parent for home in (BUILT_IN, project / OWN) for path in sorted(home.glob(f"*/{FILE_NAME}"))]
    return {folder.name: folder for folder in found}


def find(typed: str, project: Path) -> Path:
    """Find a workload's folder by its name or its path."""
    if "/" in typed:
        path = project / Path(typed).expanduser()
        return path.parent if path.name == FILE_NAME else path
    known = list_folders(project)
    return known[typed if typed in known else values.choice(typed, known, "workload")]


def load(folder: Path, system: str = LINUX) -> Definition:
    """Load the definition for a system. If it has no steps for that system, load it for the other one."""
    with located(str(folder / FILE_NAME)):
        given = values.mapping(read_yaml(folder / FILE_NAME), _KEYS)
        with located("steps"):
            by_system = _parse_steps_by_system(given.get("steps"))
        system = system if system in by_system else next(iter(by_system))
        with located(WINDOWS):
            own = values.mapping(given.pop(WINDOWS, {}), _WINDOWS_KEYS)
            more = values.mapping(own.get("parameters", {}))
        if system == WINDOWS:
            shared = {key: value for key, value in given.items() if key not in ("needs", "files")}
            given = shared | own | {"parameters": values.mapping(given.get("parameters", {})) | more}
        with located("parameters"):
            declared = parameters.parse_declared(given.get("parameters", {}))
            if taken := declared.keys() & {*COMMON_KEYS, "use", "command"}:
                raise InputError(
                    f"every workload has '{min(taken)}' already. Choose another name", code="reserved-name"
                )
        with located("files"):
            files = _list_own_files(folder, system, WINDOWS in by_system) | shipping.find_named_files(
                given.get("files"), folder
            )
        plain = _parse_plain_keys(given, declared)
        parser = plain.pop("parser", choose_parser(given))
        return Definition(
            steps=by_system[system],
            parser=parser,
            metrics=parse_metrics(given.get("metrics"), parser),
            parameters=declared,
            needs=needs.parse(given.get("needs", {})),
            files=files,
            systems=list(by_system),
            other_parameters=sorted(more.keys() - declared.keys()),
            **plain,
        )


def _parse_steps_by_system(typed: object) -> dict[str, dict[str, str]]:
    given = values.mapping(typed, SYSTEMS) or {LINUX: {}}
    by_system = {system: parse_steps(given[system]) for system in SYSTEMS if system in given}
    if not all("run" in steps for steps in by_system.values()):
        raise InputError("it has no step 'run', which is the one that is measured", code="no-run-step")
    return by_system


def _list_own_files(folder: Path, system: str, has_windows: bool) -> dict[str, str]:
    """List the files for a system. Those in the folder `windows` go only to Windows, next to the shared ones."""
    files = shipping.list_files(folder, skip=FILE_NAME)
    if not has_windows:
        return files
    shared = {name: path for name, path in files.items() if not name.startswith(f"{WINDOWS}/")}
    return shared | shipping.list_files(folder / WINDOWS) if system == WINDOWS else shared


def _parse_plain_keys(given: dict[str, Any], declared: dict[str, Parameter]) -> dict[str, Any]:
    readers: dict[str, Callable[[Any], object]] = {
        "description": values.text,
        "parser": lambda typed: values.choice(typed, PARSERS, "parser"),
        "each": lambda typed: values.choice(typed, declared, "parameter"),
        "warmup": lambda typed: values.integer(typed, 0, MAX_REPEATS),
        "repeats": lambda typed: values.integer(typed, 1, MAX_REPEATS),
        "artifacts": artifacts.parse,
        **dict.fromkeys(_SWITCHES, values.boolean),
    }
    found = {}
    for key in filter(given.__contains__, readers):
        with located(key):
            found[key] = readers[key](given[key])
    return found


def parse_steps(typed: object) -> dict[str, str]:
    steps = {}
    for step, command in values.mapping(typed, STEPS).items():
        with located(step):
            steps[step] = values.text(command)
            if not steps[step].strip():
                raise InputError("it is empty", code="empty-value")
    return steps


def choose_parser(given: dict[str, Any]) -> str:
    return "patterns" if "metrics" in given else "timed"


def parse_metrics(typed: object, parser: str) -> list[Metric]:
    if parser == "timed" and not typed:
        return [WALL_TIME]
    with located("metrics"):
        # Both [{name: x, ...}] and {x: {...}} are accepted.
        if isinstance(typed, dict) and all(isinstance(value, dict) for value in typed.values()):
            typed = [{"name": name, **rest} for name, rest in typed.items()]
        metrics = [_parse_metric(entry, parser) for entry in values.items(typed)]
        values.require_distinct((metric.name for metric in metrics), "metric")
        primaries = sum(metric.primary for metric in metrics)
        if not metrics or primaries > 1:
            raise InputError("list at least one, and mark at most one as primary", code="bad-metric-list")
        return metrics if primaries else [replace(metrics[0], primary=True), *metrics[1:]]


def _parse_metric(typed: object, parser: str) -> Metric:
    given = values.mapping(typed, ("name", "unit", "better", "pattern", "primary"))
    with located("name"):
        name = values.name(given.get("name", "result"))
    with located(f"'{name}'"):
        unit = values.text(given.get("unit", "")).strip()
        better = parse_direction(values.text(given["better"])) if "better" in given else parse_unit_direction(unit)
        if better is None:
            raise InputError("say which way is better, with better: lower or better: higher", code="no-direction")
        with located("pattern"):
            pattern = _parse_pattern(given.get("pattern")) if parser == "patterns" else None
        return Metric(name, unit, better, values.boolean(given.get("primary", False)), pattern)


def _parse_pattern(typed: object) -> str:
    pattern = values.text(typed)
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise InputError(f"it is not a valid regular expression: {error}", code="invalid-pattern") from None
    if groups != 1:
        raise InputError(
            r"it needs exactly one group, around the number, as in 'rate: ([\d.]+)'", code="pattern-groups"
        )
    return pattern
