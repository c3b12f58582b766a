"""The kinds of value that settings have: each is a type for Ansible and a parser."""

import re
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Any

from ..axes import kernel
from ..axes.bios import bmc, request, windows_updater
from ..common import values
from ..common.errors import InputError
from ..common.systems import LINUX, WINDOWS
from ..matrix import desired
from ..matrix.presets import update
from ..mitigations import threats
from ..workloads import surroundings
from . import checks, fleet_limits, questions
from .setting import Host, Kind, plain


def whole_number(lowest: int, highest: int) -> Kind[int]:
    return plain("int", lambda value: values.integer(value, lowest, highest))


def rounds(highest: int) -> Kind[int | None]:
    """Make a kind for a number of rounds, or for `auto`, which it reads as None."""

    def parse(value: object) -> int | None:
        try:
            return None if str(value).strip().lower() == "auto" else values.integer(value, 1, highest)
        except InputError as error:
            raise InputError(f"{error}, or auto", code=error.code) from None

    return plain("str", parse)


def parse_pool(value: object) -> str:
    return values.name(_parse_text(value))


def parse_margin(value: object) -> float:
    percent = values.number(value, unit="%")
    if not 0 < percent < 100:
        raise InputError(f"'{value}' is not a percentage above 0 and below 100", code="out-of-range")
    return percent


def _parse_precision(value: object) -> float:
    return parse_margin(re.sub(r"^\s*(±|\+/?-)", "", str(value)))


def _parse_path(value: object, host: Host) -> Path:
    return host.project / Path(values.text(value)).expanduser()


def _list_package_files(value: object, host: Host) -> list[Path]:
    if value in (None, ""):
        return []
    folder = _parse_path(value, host)
    found = sorted([*folder.glob("*.deb"), *folder.glob("*.rpm")])
    if not found:
        raise InputError(f"{folder} is not a folder with .deb or .rpm files", code="no-packages")
    return found


def _parse_text(value: object) -> str:
    """Return a name or a path as text. YAML reads 2026-01-01 as a date, and 42 as a number."""
    return str(value) if type(value) is int or isinstance(value, date) else values.text(value)


def _parse_run_name(value: object) -> str:
    name = _parse_text(value)
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise InputError(
            f"'{name}' cannot name a folder. Use letters, digits, '.', '-' and '_'; "
            "sidelab_reports_dir says where the folder goes",
            code="bad-name",
        )
    return name


def _parse_host_folder(value: object, system: str = LINUX) -> str:
    path = values.text(value)
    if not (path.startswith(("/", "~")) or (system == WINDOWS and PureWindowsPath(path).is_absolute())):
        raise InputError(f"'{path}' is not an absolute path", code="relative-path")
    return path


def _parse_kernels(value: object, _: Host) -> list[str]:
    return [*dict.fromkeys(map(kernel.parse, values.items(value)))]


BOOLEAN = plain("bool", values.boolean)
NAME = plain("str", values.name)
NAMES = Kind("list", lambda value, _: [values.name(name) for name in values.items(value)], elements="str")
DURATION = plain("str", values.seconds)
DURATION_OR_ZERO = plain("str", lambda value: values.seconds(value, allow_zero=True))
PATH = Kind("path", _parse_path)

AT_ONCE = plain("str", fleet_limits.parse_at_once)
BIOS_UPDATER = plain("dict", windows_updater.parse)
BMC = Kind("dict", lambda value, host: bmc.parse(value, host.project), secret=True)
CPUS = Kind("list", lambda value, _: surroundings.parse_pin(value), elements="str")
DEADLINE = plain("str", fleet_limits.parse_deadline)
GOVERNOR = plain("str", lambda value: values.name(value).lower())
HOOK = Kind("path", lambda value, host: fleet_limits.require_hook(_parse_path(value, host)))
HOST_PATTERN: Kind[Any] = plain("str", lambda value: value)
KERNELS = Kind("list", _parse_kernels, elements="str")
LEASE = plain("str", fleet_limits.parse_lease)
LOCK_FOLDER = plain("str", _parse_host_folder)
MARGIN = plain("str", parse_margin)
PACKAGE_FOLDER = Kind("path", _list_package_files)
PASSWORD = plain("str", bmc.secret, secret=True)
POOL = plain("str", parse_pool)
PRECISION = plain("str", _parse_precision)
RUN_NAME = plain("str", _parse_run_name)
RUN_NAME_OR_PATH = plain("str", _parse_text)
SERVICES = Kind("list", lambda value, host: fleet_limits.parse_services(value, host.system), elements="str")
SERVICE_NAMES = Kind("list", lambda value, host: fleet_limits.parse_service_names(value, host.system), elements="str")
THREAT_MODEL = Kind("str", lambda value, _: threats.model(value), choices=threats.models)
WORK_FOLDER = Kind("str", lambda value, host: _parse_host_folder(value, host.system))

# These have several shapes. Ansible's type `list` would refuse one mapping in place of a list of mappings.
BACKGROUND = plain("raw", surroundings.parse_background)
BIOS_IMAGES = Kind("raw", lambda value, host: request.parse_images(value, host.project))
BUDGET = plain("raw", questions.parse_budget)
CANDIDATES = plain("raw", update.parse_candidates)
CAPACITY = plain("raw", questions.parse_sizing)
DESIRED = plain("raw", desired.parse_desired)
CHECKS = Kind("raw", lambda value, host: checks.parse_checks(value, host.project))
SECOND_OPINION = Kind("raw", lambda value, host: checks.parse_second_opinion(value, host.project))
# `Settings` parses it, because that needs other settings.
UNPARSED: Kind[Any] = plain("raw", lambda value: value)
