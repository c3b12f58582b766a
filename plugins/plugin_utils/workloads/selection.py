"""`sidelab_workloads` as a user writes it."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model import values
from ..model.errors import InputError, located
from . import definition, shipping
from .definition import Definition
from .workload import Job, Workload

MAX_WORKLOADS = 100
MAX_REPEATS = 1000
_COMMON_KEYS = ("name", "warmup", "repeats", "timeout", "env", "secret_env")
_COMMAND_KEYS = ("command", "metrics", "files", "chdir", "control")
_SHELL_WORDS = re.compile(
    r"cd|exec|for|if|while|until|case|export|set|ulimit|umask|trap|command|eval|exit|read|wait|\.|:|!"
)


@dataclass(frozen=True)
class Context:
    """What a workload takes from the run unless it says otherwise."""

    project: Path
    # Where a user's command runs if it brings no files and names no folder.
    home: str
    warmup: int | None
    repeats: int | None
    timeout_s: float


def parse(typed: object, context: Context) -> list[Workload]:
    entries = values.items(typed)
    if not 1 <= len(entries) <= MAX_WORKLOADS:
        raise InputError(f"list 1 to {MAX_WORKLOADS} workloads, such as: {', '.join(definition.built_in_names())}")
    workloads = []
    for number, entry in enumerate(entries, 1):
        given = _as_mapping(entry)
        label = given.get("name")
        with located(f"workload '{label}'" if isinstance(label, str) else f"workload {number}"):
            workloads.append(_workload(given, number, context))
    values.require_distinct((workload.name for workload in workloads), "workload")
    return workloads


def secrets(typed: object) -> dict[str, dict[str, str]]:
    """Secret variables by workload. They are read again for each trial, so that no plan holds them."""
    entries = [entry for entry in values.items(typed) if isinstance(entry, dict) and "secret_env" in entry]
    return {values.name(entry["name"]): _variables(entry["secret_env"]) for entry in entries}


def _as_mapping(entry: object) -> dict[str, Any]:
    return values.mapping(entry) if isinstance(entry, dict) else {"name": values.text(entry)}


def _workload(given: dict[str, Any], number: int, context: Context) -> Workload:
    if "name" not in given:
        raise InputError("it has no name. Add one, such as name: checkout")
    name = values.name(given["name"])
    own = "command" in given or not _names_a_definition(given)
    found, chdir = _own_command(given, context) if own else (_defined(given), None)
    with located("env"):
        env = _variables(given.get("env", {}))
    with located("secret_env"):
        secret_names = sorted(_variables(given.get("secret_env", {})))
    job = Job(
        name=name,
        key=f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}",
        steps=found.steps,
        needs=found.needs,
        env={**_parameters(found, given), **env},
        chdir=chdir,
        keep_output=found.parser != "timed",
        secret_names=secret_names,
        **_counts(given, context, found),
    )
    return Workload(job, found.parser, found.metrics, found.control, found.files, shipping.digest(found.files))


def _names_a_definition(given: dict[str, Any]) -> bool:
    """A bare name must be a definition's; with other keys it is more likely a command gone wrong."""
    return "use" in given or given["name"] in definition.built_in_names() or {*given} <= {*_COMMON_KEYS}


def _defined(given: dict[str, Any]) -> Definition:
    chosen = values.choice(given.get("use", given["name"]), definition.built_in_names(), "workload")
    found = definition.load(definition.BUILT_IN / chosen)
    values.mapping(given, [*_COMMON_KEYS, "use", *found.parameters])
    return found


def _own_command(given: dict[str, Any], context: Context) -> tuple[Definition, str | None]:
    values.mapping(given, [*_COMMON_KEYS, *_COMMAND_KEYS])
    with located("command"):
        command = values.text(given.get("command"))
        program = _program(command)
    chdir = values.text(given["chdir"]) if "chdir" in given else None
    with located("files"):
        files = shipping.named(given.get("files"), context.project)
    # `./load.sh` beside the playbook means that file, on every host.
    beside = program and "/" in program and not program.startswith(("/", "../")) and chdir is None
    on_project = context.home == str(context.project) and not files
    if program and beside and not on_project and (context.project / program).is_file():
        files |= shipping.named([program], context.project)
    shipped = program is not None and chdir is None and str(Path(program)) in files
    parser = "patterns" if "metrics" in given else "timed"
    found = Definition(
        steps={"run": command},
        parser=parser,
        metrics=definition.parse_metrics(given.get("metrics"), parser),
        needs={"programs": [program] if program and not shipped else []},
        control=values.boolean(given.get("control", False)),
        files=files,
    )
    return found, chdir or (None if files else context.home)


def _program(command: str) -> str | None:
    """The program that a command starts with, where that is plain to see."""
    try:
        words = shlex.split(command, comments=True)
    except ValueError:
        words = command.split()  # a here-document, say; the shell will judge it
    if not words:
        raise InputError("it is empty")
    plain = re.fullmatch(r"[\w./+ -]+", words[0]) and not _SHELL_WORDS.fullmatch(words[0])
    return words[0] if plain else None


def _counts(given: dict[str, Any], context: Context, found: Definition) -> dict[str, Any]:
    usual_warmup = found.warmup if context.warmup is None else context.warmup
    with located("warmup"):
        warmup = values.integer(given.get("warmup", usual_warmup), 0, MAX_REPEATS)
    with located("repeats"):
        repeats = values.integer(given.get("repeats", context.repeats or found.repeats), 1, MAX_REPEATS)
    with located("timeout"):
        timeout_s = values.seconds(given.get("timeout", context.timeout_s))
    return {"warmup": warmup, "repeats": repeats, "timeout_s": timeout_s}


def _parameters(found: Definition, given: dict[str, Any]) -> dict[str, str]:
    """Parameters reach the steps as environment variables, so they can never become shell code."""
    env = {}
    for name, spec in found.parameters.items():
        with located(name):
            value = given.get(name, spec["default"])
            numeric = isinstance(spec["default"], int | float)
            env[f"PARAM_{name.upper()}"] = f"{values.number(value):g}" if numeric else values.text(value)
    return env


def _variables(typed: object) -> dict[str, str]:
    if not isinstance(typed, dict):
        raise InputError("a mapping such as {NAME: value} is needed here")
    for name, value in typed.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII):
            raise InputError(f"'{name}' cannot name an environment variable")
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise InputError(f"the value of {name} is not text. Put it in quotes")
    return {str(name): str(value) for name, value in typed.items()}
