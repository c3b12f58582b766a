"""One host's settings in the playbooks apply, revert and audit, which measure nothing."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from ..common.config import Config
from ..matrix.row import Row
from ..workloads.workload import Workload
from . import table
from .parsing import Settings

APPLY, REVERT, AUDIT = "apply", "revert", "audit"
_OF_A_CHANGE = (table.APPLY, table.BIOS, table.FLEET, table.POOLS, table.REBOOTS, table.SERVICES)
# The inventory may have these too, for its measurements.
_IGNORED = {name for name, row in table.SETTINGS.items() if row.section not in _OF_A_CHANGE} - {
    "sidelab_reports_dir",
    "sidelab_threat_model",
    "sidelab_timeout",
    "sidelab_work_dir",
}


class ChangeSettings(Settings):
    def __init__(
        self, goal: str, names: Iterable[str], lookup: Callable[[str], Any], project: Path, local: bool, system: str
    ) -> None:
        super().__init__({*names} - _IGNORED, lookup, project, local, system)
        self.goal = goal

    @cached_property
    def target(self) -> Config | None:
        """What the host is to run. None if it is left alone."""
        return Config("its own settings") if self.goal == REVERT else self.desired

    @cached_property
    def matrix(self) -> list[Row]:
        return [Row(self.target)] if self.target else []

    @cached_property
    def workloads(self) -> list[Workload]:
        return []

    @property
    def reboots(self) -> bool:
        return self.target is not None and self.goal != AUDIT
