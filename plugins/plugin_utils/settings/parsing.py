"""The one parser of the `sidelab_*` variables. Their defaults are the role `sidelab`'s."""

import difflib
import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from ..axes import kernel
from ..axes.bios import bmc, request, windows_updater
from ..axes.microcode import library
from ..axes.registry import changes_at_run_time, needs_boot
from ..common import values
from ..common.errors import InputError, located
from ..common.systems import LINUX, WINDOWS
from ..common.text import read_yaml
from ..matrix import parsing
from ..matrix.presets import update
from ..matrix.row import Row
from ..mitigations import threats
from ..workloads import selection, surroundings, variables
from ..workloads.workload import Workload
from . import checks, fleet_limits, questions
from .fleet_limits import FleetLimits
from .questions import Questions

MAX_ROUNDS = 200
MIN_FIRST_ROUNDS = 3
MAX_TRIALS = 2000
_Value = TypeVar("_Value")


@cache
def defaults() -> dict[str, Any]:
    found: dict[str, Any] = read_yaml(Path(__file__).parents[3] / "roles/sidelab/defaults/main.yml")
    return found


class Settings:
    """One host's settings, each parsed when it is first needed."""

    def __init__(
        self,
        names: Iterable[str],
        lookup: Callable[[str], Any],
        project: Path,
        local: bool = False,
        system: str = LINUX,
    ):
        self._names = {name for name in names if name.startswith("sidelab")}
        self._lookup = lookup
        self._local = local
        self.project = project
        self.system = system

    def validate(self) -> None:
        for name in sorted(self._names - defaults().keys()):
            # Only near misses: other names with our prefix may be the user's own.
            stems = [known.removeprefix("sidelab_") for known in defaults()]
            if close := difflib.get_close_matches(name.removeprefix("sidelab").lstrip("_"), stems, 1, 0.75):
                raise InputError(f"{name} is not a setting. Did you mean sidelab_{close[0]}?")
        for name, member in vars(Settings).items():
            if isinstance(member, cached_property):
                getattr(self, name)
        if self.rounds * len(self.matrix) > MAX_TRIALS:
            raise InputError(f"sidelab_rounds: more than {MAX_TRIALS:,} trials per host. Ask for fewer rounds")

    @cached_property
    def matrix(self) -> list[Row]:
        releases, entries = self.kernels, self._matrix_entries
        return self._parse("matrix", lambda _: parsing.parse(entries, releases, self.system))

    @cached_property
    def _matrix_entries(self) -> list[Any]:
        candidates = self._parse("candidate", update.candidates)
        return self._parse("matrix", lambda value: update.with_candidates(value, candidates))

    @cached_property
    def kernels(self) -> list[str]:
        return self._parse("kernels", lambda value: [*dict.fromkeys(map(kernel.parse, values.items(value)))])

    @property
    def reboots(self) -> bool:
        return any(needs_boot(row.config) for row in self.matrix)

    @property
    def may_reboot(self) -> bool:
        """A run-time switch needs a trial boot only if it weakens the host, and only the survey shows that."""
        return self.reboots or any(changes_at_run_time(row.config) for row in self.matrix)

    @property
    def sets_bios(self) -> bool:
        return any(row.config.sets_bios for row in self.matrix)

    @property
    def microcode_paths(self) -> list[Path]:
        asked = filter(None, (row.config.microcode for row in self.matrix))
        return [library.resolve_path(each.source, self.project) for each in asked if not each.is_firmwares]

    @cached_property
    def workloads(self) -> list[Workload]:
        context = selection.Context(
            project=self.project,
            home=str(self.project) if self._local else "~",
            warmup=self._optional("warmup", lambda value: values.integer(value, 0, selection.MAX_REPEATS)),
            repeats=self._optional("repeats", lambda value: values.integer(value, 1, selection.MAX_REPEATS)),
            timeout_s=self._parse("timeout", values.seconds),
            pin=self._parse("pin", surroundings.parse_pin),
            background=self._parse("background", surroundings.parse_background),
            system=self.system,
        )
        return self._parse("workloads", lambda value: selection.parse(value, context))

    def private_values(self) -> variables.PrivateValues:
        return self._parse("workloads", variables.read_private_values)

    @cached_property
    def install_packages(self) -> bool:
        return self._parse("install_packages", values.boolean)

    @cached_property
    def package_files(self) -> list[Path]:
        return self._optional("package_files", lambda value: _packages_in(self.project, value)) or []

    @cached_property
    def governor(self) -> str | None:
        return self._optional("governor", lambda value: values.name(value).lower())

    @cached_property
    def turbo(self) -> bool | None:
        return self._optional("turbo", values.boolean)

    @property
    def tunes(self) -> bool:
        return self.governor is not None or self.turbo is not None

    @cached_property
    def rounds(self) -> int:
        return self._parse("rounds", lambda value: values.integer(value, 1, MAX_ROUNDS))

    @cached_property
    def precision_pct(self) -> float | None:
        percent = self._optional("precision", lambda value: negligible_pct(re.sub(r"^\s*(±|\+/?-)", "", str(value))))
        if percent and not MIN_FIRST_ROUNDS <= self.rounds <= self.max_rounds:
            raise InputError(
                f"sidelab_precision starts with sidelab_rounds, which is {self.rounds}. It must be at least "
                f"{MIN_FIRST_ROUNDS}, and at most sidelab_max_rounds, which is {self.max_rounds}"
            )
        return percent

    @cached_property
    def max_rounds(self) -> int:
        return self._parse("max_rounds", lambda value: values.integer(value, MIN_FIRST_ROUNDS, MAX_ROUNDS))

    @cached_property
    def boot_same_state(self) -> bool:
        return self._parse("boot_same_state", values.boolean)

    @cached_property
    def reboot_ok(self) -> bool:
        return self._parse("reboot_ok", values.boolean)

    @cached_property
    def reboot_timeout_s(self) -> float:
        return self._parse("reboot_timeout", values.seconds)

    @cached_property
    def unlocks_itself(self) -> bool:
        return self._parse("unlocks_itself", values.boolean)

    @cached_property
    def flash_ok(self) -> bool:
        return self._parse("flash_ok", values.boolean)

    @cached_property
    def bmc(self) -> bmc.Bmc | None:
        return self._optional("bmc", lambda value: bmc.parse(value, self.project))

    @cached_property
    def bios_images(self) -> list[request.Image]:
        """Those of the matrix too. The plan verifies the ones that a host needs."""
        entries = self._matrix_entries
        named = self._parse("matrix", lambda _: list(request.images_within(entries, self.project)))
        more = self._parse("bios_images", lambda value: request.parse_images(value, self.project))
        return request.one_per_version([*named, *more])

    @cached_property
    def bios_password(self) -> str | None:
        return self._optional("bios_password", bmc.secret)

    @cached_property
    def bios_updater(self) -> windows_updater.Updater | None:
        return self._optional("bios_updater", windows_updater.parse)

    @cached_property
    def bios_ignore(self) -> list[str]:
        return self._parse("bios_ignore", lambda value: [values.name(name) for name in values.items(value)])

    @cached_property
    def limits(self) -> FleetLimits:
        off = self._parse("services", lambda value: fleet_limits.services(value, self.system))
        return FleetLimits(
            at_once=self._optional("at_once", fleet_limits.at_once),
            max_lost=self._parse("max_lost", lambda value: values.integer(value, 1, fleet_limits.MAX_HOSTS)),
            drain=self._optional("drain", lambda value: fleet_limits.hook(value, self.project)),
            undrain=self._optional("undrain", lambda value: fleet_limits.hook(value, self.project)),
            services=off,
            keep_services=self._parse(
                "keep_services", lambda value: fleet_limits.keep_services(value, off, self.system)
            ),
            guests_ok=self._parse("guests_ok", values.boolean),
            deadline=self._optional("deadline", fleet_limits.deadline),
            lease_s=self._parse("lease", fleet_limits.lease_s),
            pause_s=self._parse("pause", lambda value: values.seconds(value, allow_zero=True)),
            hook_s=self._parse("timeout", values.seconds),
        )

    @cached_property
    def take_lock(self) -> bool:
        return self._parse("take_lock", values.boolean)

    @cached_property
    def accept_changes(self) -> bool:
        return self._parse("accept_changes", values.boolean)

    @cached_property
    def lock_dir(self) -> str:
        return self._parse("lock_dir", _host_folder)

    @cached_property
    def settle_s(self) -> float:
        return self._parse("settle", lambda value: values.seconds(value, allow_zero=True))

    @cached_property
    def run(self) -> str | None:
        return self._optional("run", _run_name)

    @cached_property
    def seed(self) -> int | None:
        return self._optional("seed", lambda value: values.integer(value, 0, 2**63))

    def chosen_seed(self) -> int:
        return secrets.randbelow(10**9) if self.seed is None else self.seed

    @cached_property
    def reports_dir(self) -> Path:
        return self._parse("reports_dir", lambda value: self.project / Path(values.text(value)).expanduser())

    @cached_property
    def work_dir(self) -> str:
        return self._parse("work_dir", lambda value: _host_folder(value, self.system))

    @cached_property
    def baseline(self) -> str | None:
        return self._optional("baseline", values.name)

    @cached_property
    def negligible_pct(self) -> float:
        return self._parse("negligible", negligible_pct)

    @cached_property
    def checks(self) -> list[checks.Check]:
        own = self._parse("checks", lambda value: checks.parse(value, self.project))
        return own + self._parse("second_opinion", lambda value: checks.second_opinion(value, self.project))

    @cached_property
    def questions(self) -> questions.Questions:
        return questions.Questions(
            self._parse("threat_model", threats.model),
            self._optional("budget", questions.budget),
            self._optional("capacity", questions.sizing),
            self._optional("since", lambda value: _earlier_run(value, self.reports_dir, self.project)),
        )

    def _optional(self, stem: str, parse: Callable[[Any], _Value]) -> _Value | None:
        return self._parse(stem, lambda value: None if value in (None, "") else parse(value))

    def _parse(self, stem: str, parse: Callable[[Any], _Value]) -> _Value:
        name = f"sidelab_{stem}"
        with located(name):
            return parse(self._lookup(name) if name in self._names else defaults()[name])


def negligible_pct(value: object) -> float:
    percent = values.number(value, unit="%")
    if not 0 < percent < 100:
        raise InputError(f"'{value}' is not a percentage above 0 and below 100")
    return percent


def _packages_in(project: Path, typed: object) -> list[Path]:
    folder = project / Path(values.text(typed)).expanduser()
    found = sorted([*folder.glob("*.deb"), *folder.glob("*.rpm")])
    if not found:
        raise InputError(f"{folder} is not a folder with .deb or .rpm files")
    return found


def _run_name(value: object) -> str:
    name = str(value) if type(value) is int or isinstance(value, date) else values.text(value)
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise InputError(
            f"'{name}' cannot name a folder. Use letters, digits, '.', '-' and '_'; "
            "sidelab_reports_dir says where the folder goes"
        )
    return name


def _earlier_run(value: object, reports: Path, project: Path) -> Path:
    name = str(value) if type(value) is int or isinstance(value, date) else values.text(value)
    for path in (reports / name, project / Path(name).expanduser()):
        if path.is_file() or (path / "run.json").is_file():
            return path
    raise InputError(f"'{name}' is neither a run under {reports} nor the path of a run or a samples CSV")


def _host_folder(value: object, system: str = LINUX) -> str:
    path = values.text(value)
    if not (path.startswith(("/", "~")) or (system == WINDOWS and PureWindowsPath(path).is_absolute())):
        raise InputError(f"'{path}' is not an absolute path")
    return path


def questions_in(settings: Settings) -> Questions:
    return replace(settings.questions, baseline=settings.baseline, negligible_pct=settings.negligible_pct)
