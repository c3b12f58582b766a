"""The definition of a workload that is a user's own command, written in `sidelab_workloads`."""

import re
import shlex
from pathlib import Path
from typing import Any

from ..common import values
from ..common.errors import InputError, located
from ..common.systems import LINUX, SYSTEMS, WINDOWS
from . import definition, needs, shipping
from .definition import Definition

_OTHER_STEPS = [step for step in definition.STEPS if step != "run"]
KEYS = ("command", "metrics", "files", "chdir", "control", "needs", *_OTHER_STEPS)
_SHELL_WORDS = re.compile(
    r"cd|exec|for|if|while|until|case|export|set|ulimit|umask|trap|command|eval|exit|read|wait|\.|:|!"
)


def define(given: dict[str, Any], project: Path, home: str, system: str = LINUX) -> tuple[Definition, str | None]:
    """Return the definition, and the folder that it runs in (None for the workload's own folder)."""
    typed, given = given, _choose_for_system(given, system)
    parser = definition.choose_parser(given)
    if "command" in typed and "command" not in given:
        # Its command is for the other system, so it has no steps here and will be skipped.
        return Definition({}, parser, definition.parse_metrics(given.get("metrics"), parser)), None
    find_program = _find_windows_program if system == WINDOWS else _find_program
    steps = definition.parse_steps({step: given[step] for step in _OTHER_STEPS if step in given})
    with located("command"):
        steps["run"] = values.text(given.get("command"))
        program = find_program(steps["run"])
    chdir = values.text(given["chdir"]) if "chdir" in given else None
    with located("files"):
        files = shipping.find_named_files(given.get("files"), project)
    in_place = home == str(project) and not files and not {"user", "load_from", "prepare"} & {*given}
    programs = [*filter(None, map(find_program, steps.values()))]
    if chdir is None and not in_place:
        files |= shipping.find_named_files([each for each in programs if _is_project_file(project, each)], project)
    shipped = program is not None and chdir is None and str(Path(program)) in files
    stated = needs.parse(given.get("needs", {}))
    # The step `prepare` may build the program.
    implied = [] if not program or shipped or "prepare" in steps or program in stated["programs"] else [program]
    found = Definition(
        steps=steps,
        parser=parser,
        metrics=definition.parse_metrics(given.get("metrics"), parser),
        needs=needs.merge([stated, {"programs": [] if "load_from" in given else implied}]),
        control=values.boolean(given.get("control", False)),
        files=files,
    )
    own_folder = files or {"user", "prepare"} & {*given}
    return found, chdir or (None if own_folder else home)


def _is_project_file(project: Path, program: str) -> bool:
    """Return whether a program is a file of the project, such as `./load.sh`. That file is sent to every host."""
    return "/" in program and not program.startswith(("/", "../")) and (project / program).is_file()


def _choose_for_system(given: dict[str, Any], system: str) -> dict[str, Any]:
    """Pick this system's value where a step, or `chdir`, is a mapping with a value for each system."""
    chosen = dict(given)
    for key in ("command", "chdir", *_OTHER_STEPS):
        if isinstance(given.get(key), dict) and given[key].keys() & {*SYSTEMS}:
            with located(key):
                by_system = values.mapping(chosen.pop(key), SYSTEMS)
            chosen |= {key: by_system[system]} if system in by_system else {}
    return chosen


def _find_windows_program(command: str) -> str | None:
    """Return the file that a PowerShell command starts with. It gets forward slashes, which Windows accepts."""
    if not command.strip():
        raise InputError("it is empty", code="empty-value")
    found = re.match(r"""\s*(?:& *(['"])([^'"$`]+)\1|(?:& *)?([\w.:/\\+-]+))(?:\s|$)""", command)
    program = (found[2] or found[3]).replace("\\", "/") if found else ""
    return program if "/" in program or program.lower().endswith((".exe", ".bat", ".cmd", ".ps1")) else None


def list_generator_needs(command: str) -> dict[str, Any]:
    """Return what a load generator must have to run a command."""
    program = _find_program(command)
    return {"programs": [program] if program and ("/" not in program or program.startswith("/")) else []}


def _find_program(command: str) -> str | None:
    """Return the program that a shell command starts with, or None if that is not obvious."""
    try:
        words = shlex.split(command, comments=True)
    except ValueError:
        words = command.split()  # such as a here-document; the shell will check it
    if not words:
        raise InputError("it is empty", code="empty-value")
    plain = re.fullmatch(r"[\w./+ -]+", words[0]) and not _SHELL_WORDS.fullmatch(words[0])
    return words[0] if plain else None
