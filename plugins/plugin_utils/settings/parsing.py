"""One host's settings: the rows of the table, and the values that several rows give together."""

import difflib
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..axes.bios import request
from ..axes.microcode import library
from ..axes.registry import changes_at_run_time, needs_boot
from ..common.errors import InputError, located
from ..common.systems import WINDOWS
from ..matrix import parsing
from ..matrix.presets import screening, update
from ..matrix.row import Row
from ..workloads import selection, variables
from ..workloads.workload import Workload
from .checks import Check
from .fleet_limits import FleetLimits, require_not_off
from .questions import Questions
from .setting import Setting
from .table import MIN_FIRST_ROUNDS, SETTINGS, Table

MAX_TRIALS = 2000
LATEST = "latest"


class Settings(Table):
    """Each value is parsed when it is first read."""

    # Set by the playbooks that do not measure. See changing.py.
    goal: str | None = None

    def validate(self) -> None:
        """Parse every setting now, and raise the first error."""
        stems = [known.removeprefix("sidelab_") for known in SETTINGS]
        for name in sorted(self.names - SETTINGS.keys()):
            # Only near misses: other names with our prefix may be the user's own.
            if close := difflib.get_close_matches(name.removeprefix("sidelab").lstrip("_"), stems, 1, 0.75):
                raise InputError(f"{name} is not a setting. Did you mean sidelab_{close[0]}?", code="unknown-setting")
        for attribute, member in (vars(Settings) | vars(Table)).items():
            if isinstance(member, cached_property | Setting):
                getattr(self, attribute)
        if self.rounds * len(self.matrix) > MAX_TRIALS:
            raise InputError(
                f"sidelab_rounds: more than {MAX_TRIALS:,} trials per host. Ask for fewer rounds",
                code="too-many-trials",
            )

    @cached_property
    def matrix(self) -> list[Row]:
        releases, entries = self.kernels, self._matrix_entries
        with located("sidelab_matrix"):
            return parsing.parse(entries, releases, self.system)

    @cached_property
    def _matrix_entries(self) -> list[Any]:
        candidates, typed = self._candidates, self._matrix
        with located("sidelab_matrix"):
            return update.insert_candidates(typed, candidates)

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
        return [library.resolve_path(each.source, self.project) for each in asked if not each.is_from_bios]

    @cached_property
    def workloads(self) -> list[Workload]:
        context = selection.Context(
            project=self.project,
            home=str(self.project) if self.local else "~",
            warmup=self._warmup,
            repeats=self._repeats,
            timeout_s=self._timeout_s,
            pin=self._pin,
            background=self._background,
            system=self.system,
            profile=self._choose_profiler(),
        )
        typed = self._workloads
        with located("sidelab_workloads"):
            return selection.parse(typed, context)

    def _choose_profiler(self) -> str:
        """perf sees more as root. It gets root only if the run needs that anyway, to reboot."""
        if not self.explain or self.system == WINDOWS:
            return ""
        return "root" if self.may_reboot else "login"

    def private_values(self) -> variables.PrivateValues:
        typed = self._workloads
        with located("sidelab_workloads"):
            return variables.read_private_values(typed)

    @property
    def tunes(self) -> bool:
        return self.governor is not None or self.turbo is not None

    @property
    def screens(self) -> bool:
        return screening.is_named(self.matrix)

    @property
    def auto_rounds(self) -> bool:
        return self._rounds is None and not self.screens

    @property
    def rounds(self) -> int:
        """Under `auto`, the fewest rounds that a measured host gets."""
        return self._rounds or 1

    @cached_property
    def precision_pct(self) -> float | None:
        if self._precision_pct and self.screens:
            raise InputError(
                "sidelab_precision does not go with the preset screening, whose design is fixed. Leave it out, as "
                "with -e sidelab_precision=, and raise sidelab_rounds for narrower intervals",
                code="cannot-combine",
            )
        if self._precision_pct and not self.auto_rounds and not MIN_FIRST_ROUNDS <= self.rounds <= self.max_rounds:
            raise InputError(
                f"sidelab_precision starts with sidelab_rounds, which is {self.rounds}. It must be at least "
                f"{MIN_FIRST_ROUNDS}, and at most sidelab_max_rounds, which is {self.max_rounds}",
                code="rounds-conflict",
            )
        return self._precision_pct

    @cached_property
    def bios_images(self) -> list[request.Image]:
        """The images of the matrix and of sidelab_bios_images. The plan verifies those that a host needs."""
        entries = self._matrix_entries
        with located("sidelab_matrix"):
            named = list(request.images_within(entries, self.project))
        return request.one_per_version([*named, *self._bios_images])

    @cached_property
    def limits(self) -> FleetLimits:
        off, kept = self._services, sorted(set(self._keep_services))
        with located("sidelab_keep_services"):
            require_not_off(kept, off)
        return FleetLimits(
            at_once=self._at_once,
            max_lost=self._max_lost,
            drain=self._drain,
            undrain=self._undrain,
            services=off,
            keep_services=kept,
            guests_ok=self._guests_ok,
            deadline=self._deadline,
            lease_s=self._lease_s,
            pause_s=self._pause_s,
            hook_s=self._timeout_s,
        )

    def chosen_seed(self) -> int:
        return secrets.randbelow(10**9) if self.seed is None else self.seed

    @cached_property
    def checks(self) -> list[Check]:
        return self._checks + self._second_opinion

    @cached_property
    def questions(self) -> Questions:
        if self.screens:
            return Questions(self.threat_model)
        return Questions(self.threat_model, self._budget, self._capacity, self._find_earlier_run())

    @property
    def ignores_questions(self) -> bool:
        """A screening has no config that could be deployed, so it decides nothing."""
        return self.screens and bool(self._budget or self._capacity or self._since)

    @property
    def since_latest(self) -> bool:
        """Whether the run looks for an earlier one by itself. A run that is named `latest` wins."""
        is_asked = (self._since or "").strip().lower() == LATEST and not self.screens
        return is_asked and not (self.reports_dir / LATEST / "run.json").is_file()

    def _find_earlier_run(self) -> Path | None:
        if self._since is None or self.since_latest:
            return None
        for path in (self.reports_dir / self._since, self.project / Path(self._since).expanduser()):
            if path.is_file() or (path / "run.json").is_file():
                return path
        raise InputError(
            f"sidelab_since: '{self._since}' is neither a run under {self.reports_dir} "
            "nor the path of a run or a samples CSV",
            code="unknown-run",
        )


def collect_questions(settings: Settings) -> Questions:
    """Return all that the settings ask of a report, with its baseline and its negligible margin."""
    return replace(settings.questions, baseline=settings.baseline, negligible_pct=settings.negligible_pct)
