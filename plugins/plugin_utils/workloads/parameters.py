"""A definition's parameters. They reach the steps as environment variables, so they can never become shell code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import urlsplit

from ...module_utils.payload import HASHES, checksum
from ..common import values
from ..common.errors import InputError, located
from ..common.systems import LINUX, WINDOWS
from . import needs, shipping

TYPES = ("text", "integer", "number", "path", "file", "folder")
_KEYS = ("description", "default", "type", "choices", "least", "checksum", "otherwise_needs")


@dataclass(frozen=True)
class Parameter:
    # `path` is on the host. `file` and `folder` are sent there.
    type: str
    description: str = ""
    # None: the user must give it.
    default: Any = None
    choices: list[str] = field(default_factory=list)
    least: int = 0
    # Whether a file must come with its checksum.
    checksum: bool = False
    # What the workload needs while this parameter is empty.
    otherwise_needs: dict[str, Any] = field(default_factory=dict)


@dataclass
class Settled:
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    downloads: dict[str, str] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    needs: list[dict[str, Any]] = field(default_factory=list)
    system: str = LINUX


def parse_declared(typed: object) -> dict[str, Parameter]:
    parameters = {}
    for name, spec in values.mapping(typed).items():
        with located(name):
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise InputError("a parameter's name takes small letters, digits and '_'", code="bad-name")
            given = values.mapping(spec, _KEYS) if isinstance(spec, dict) else {"default": spec}
            numeric = type(given.get("default")) in (int, float)
            parameters[name] = Parameter(
                type=values.choice(given.get("type", "number" if numeric else "text"), TYPES, "type"),
                description=values.text(given.get("description", "")),
                default=given.get("default"),
                choices=[_parse_word(choice) for choice in values.items(given.get("choices"))],
                least=values.integer(given.get("least", 0), 0, 10**15),
                checksum=values.boolean(given.get("checksum", False)),
                otherwise_needs=needs.parse(given.get("otherwise_needs", {})),
            )
    return parameters


def settle(
    parameters: Mapping[str, Parameter], given: Mapping[str, Any], project: Path, system: str = LINUX
) -> Settled:
    settled = Settled(system=system)
    for name, parameter in parameters.items():
        with located(name):
            value = parameter.default if given.get(name) is None else given[name]
            if value is None:
                raise InputError(f"it is needed. {parameter.description}".strip(), code="missing-value")
            if value == "" == parameter.default:
                settled.needs.append(parameter.otherwise_needs)
            elif parameter.type in ("file", "folder"):
                value = _place(PurePosixPath("inputs", name), parameter, value, project, settled)
            else:
                value = _parse_plain(parameter, value, system)
            settled.env[name_variable(name)] = value
    return settled


def name_variable(parameter: str) -> str:
    """Return the environment variable that holds a parameter's value."""
    return f"PARAM_{parameter.upper()}"


def make_label(value: object) -> str:
    """Return the text that names one item of a list in a workload's name."""
    if isinstance(value, dict):
        path = str(value.get("file") or value.get("on_host"))
        return (PureWindowsPath if PureWindowsPath(path).drive else PurePosixPath)(path).stem
    return str(value)


def _parse_plain(parameter: Parameter, value: object, system: str) -> str:
    if parameter.choices:
        return _match_choice(parameter, value)
    if parameter.type == "integer":
        return str(values.integer(value, parameter.least, 10**15))
    if parameter.type == "number":
        if values.number(value) < parameter.least:
            raise InputError(f"'{value}' is less than {parameter.least}", code="too-small")
        return f"{values.number(value):.15g}"
    return _parse_host_path(_parse_word(value), system) if parameter.type == "path" else _parse_word(value)


def _match_choice(parameter: Parameter, value: object) -> str:
    """Return the choice as the definition spells it, because the steps expect that spelling."""
    typed = _parse_word(value)
    if typed in parameter.choices:
        return typed
    for choice in parameter.choices:
        if _normalise(choice) == _normalise(typed):
            return choice
    raise InputError(
        f"'{typed}' is not a known choice. {values.choices_hint(typed, parameter.choices)}", code="unknown-choice"
    )


def _normalise(word: str) -> str:
    return re.sub(r"[- ]", "_", word.strip().casefold())


def _parse_word(value: object) -> str:
    return str(value) if type(value) is int else values.text(value)


def _parse_host_path(value: object, system: str) -> str:
    path = values.text(value)
    if not (path.startswith("/") or (system == WINDOWS and PureWindowsPath(path).is_absolute())):
        raise InputError(f"'{path}' is not an absolute path on the host", code="relative-path")
    return path


def _place(folder: PurePosixPath, parameter: Parameter, value: object, project: Path, settled: Settled) -> str:
    """Arrange for a file to be on the host, and return its path from the workload's folder."""
    given = values.mapping(value, ["file", "on_host", *HASHES.values()]) if isinstance(value, dict) else {"file": value}
    if ("file" in given) == ("on_host" in given):
        raise InputError("give either file (on the controller, or a URL) or on_host", code="conflicting-keys")
    source = None
    if "on_host" in given:
        place = _parse_host_path(given["on_host"], settled.system)
    elif re.match(r"https?://", typed := values.text(given["file"])) and parameter.type == "file":
        if "@" in urlsplit(typed).netloc or urlsplit(typed).query:
            raise InputError(
                "its URL may hold a secret, and would be stored in the run. Download it to the controller",
                code="secret-in-url",
            )
        place = str(folder / (PurePosixPath(urlsplit(typed).path).name.strip(".") or "download"))
        settled.downloads[place] = typed
    else:
        source = project / Path(typed).expanduser()
        if not (source.is_dir() if parameter.type == "folder" else source.is_file()):
            raise InputError(
                f"{source} is not a {parameter.type}. Relative paths start where ansible-playbook runs",
                code="missing-file",
            )
        place = str(folder / source.name)
        inside = shipping.list_files(source) if source.is_dir() else {"": str(source)}
        settled.files |= {str(PurePosixPath(place, name)): path for name, path in inside.items()}
    if wanted := _parse_checksum(given):
        settled.checksums[place] = wanted
    elif parameter.checksum or place in settled.downloads:
        now = f" The file now there has {checksum(source)}" if source else ""
        raise InputError(
            f"it needs a checksum: write {{{next(iter(given))}: ..., sha256: ...}}.{now}", code="missing-checksum"
        )
    return place


def _parse_checksum(given: Mapping[str, Any]) -> str | None:
    return next((values.checksum(given[kind], kind) for kind in HASHES.values() if kind in given), None)
