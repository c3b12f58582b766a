"""The data that a report is made from: the samples, the hosts and the missing results."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ....module_utils.records.measured import Inside
from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...common import systems
from ...settings.questions import Questions
from ...store.host_state import NO_CANDIDATE
from ...store.pools import Membership
from ...workloads.workload import Workload

UNFINISHED = "sidelab_rounds: auto has not finished with its pool. Resume the run"


@dataclass(frozen=True)
class Gap:
    """A planned trial or workload that gave no number, and the reason."""

    host: str
    reason: str
    config: str = ""
    rounds: tuple[int, ...] = ()
    workload: str = ""
    # True if the trial was run again with success, so that nothing is missing.
    made_good: bool = False

    @property
    def cause(self) -> str:
        return f"workload '{self.workload}' {self.reason}" if self.workload else self.reason


@dataclass(frozen=True)
class Void:
    """A trial that does not count, because the host was not proven to be in the trial's config."""

    config: str
    reason: str
    # True if the host came up in another boot entry, or did not come up.
    failed_to_boot: bool


@dataclass
class HostRecord:
    """What a run knows about a host besides its samples."""

    name: str
    # `stock`, `refused`, `lost`, `not_stock`, `drained`, or, in a run that has not ended, `running` or `stopped`.
    status: str
    detail: str
    survey: Survey | None = None
    # By config: the state in its first proven trial, and the caveats of that proof.
    states: dict[str, State] = field(default_factory=dict)
    caveats: dict[str, list[str]] = field(default_factory=dict)
    # By workload and config: what the workload's container or guest reported in its first proven trial.
    insides: dict[str, dict[str, Inside]] = field(default_factory=dict)
    voids: list[Void] = field(default_factory=list)
    # By config: the raw output of the user's checks and of the second opinion.
    checks: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    # By config and workload: the profile from a proven trial.
    profiles: dict[tuple[str, str], Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    reboots: bool = False
    baseline: str | None = None
    workloads: Sequence[Workload] = ()
    # Trials from several runs are pooled only where these agree.
    identity: dict[str, object] = field(default_factory=dict)
    # By config: the kernel of its table, and its row name there. With sidelab_kernels, that differs from its name.
    placements: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The questions that were stored when the host was planned, and the error if they cannot be read.
    questions: Questions = field(default_factory=Questions)
    questions_error: str = ""
    # When its run began, and when each of its usable trials ended.
    created: datetime | None = None
    measured: list[datetime] = field(default_factory=list)
    pool: Membership | None = None
    # True if it was planned, but its pool has not needed it. It has no samples, and lacks none.
    standby: bool = False
    # Under `sidelab_rounds: auto`: why its pool's sampling has ended, or empty if it has not. Otherwise None.
    sampling_end: str | None = None
    # A kernel that is newer than what `latest` meant as the run began.
    newer_kernel: str = ""

    @property
    def lacks_candidate(self) -> bool:
        return self.status == "stock" and self.detail.startswith(NO_CANDIDATE)

    @property
    def on_windows(self) -> bool:
        return self.survey is not None and systems.find_system(self.survey["state"]) == systems.WINDOWS

    def get_survey(self) -> Survey:
        """Return the survey of a host that was planned. A refused or imported host has none."""
        if self.survey is None:
            raise LookupError(f"{self.name} has no survey")
        return self.survey

    def config_at(self, kernel: str, row: str) -> str:
        """Return the key into `states` for a row of the analysis."""
        return next((name for name, place in self.placements.items() if place == (kernel, row)), row)

    def pooled_with(self, later: "HostRecord") -> "HostRecord":
        """Merge the records of one host from two comparable runs. If the later run ended badly, its status wins."""
        kept, other = (self, later) if later.status == "stock" else (later, self)
        older, newer = sorted((self, later), key=lambda record: str(record.created or ""))
        return replace(
            kept,
            states=other.states | kept.states,
            caveats=other.caveats | kept.caveats,
            insides=other.insides | kept.insides,
            checks=other.checks | kept.checks,
            profiles=other.profiles | kept.profiles,
            voids=list(dict.fromkeys([*kept.voids, *other.voids])),
            questions=newer.questions.or_else(older.questions),
            questions_error=kept.questions_error or other.questions_error,
            created=newer.created,
            pool=newer.pool or older.pool,
            standby=self.standby and later.standby,
            sampling_end=newer.sampling_end,
            measured=sorted([*kept.measured, *other.measured]),
        )


@dataclass
class Dataset:
    title: str
    samples: pd.DataFrame
    hosts: dict[str, HostRecord] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)
    # The sidelab_pool of each host in a run's inventory, with the hosts that the run left out. Empty for no name.
    inventory: dict[str, str] = field(default_factory=dict)

    def hosts_that_are(self, *statuses: str) -> list[str]:
        return [name for name, host in self.hosts.items() if host.status in statuses]

    @property
    def date(self) -> datetime | None:
        """Return when the run began, or when the latest of several runs began. A samples CSV has no date."""
        return max((host.created for host in self.hosts.values() if host.created), default=None)

    @property
    def lacks_candidate(self) -> bool:
        """Whether every host already runs the kernel that `latest` means."""
        return bool(self.hosts) and self.samples.empty and all(host.lacks_candidate for host in self.hosts.values())

    def measured_between(self, hosts: Collection[str] = ()) -> tuple[datetime, datetime] | None:
        """Return when the first and the last usable trial ended."""
        chosen = [host for name, host in self.hosts.items() if host.states and (not hosts or name in hosts)]
        times = [time for host in chosen for time in host.measured]
        times += [host.created for host in chosen if host.created and not host.measured]
        return (min(times), max(times)) if times else None

    def open_gaps(self) -> list[Gap]:
        return [gap for gap in self.gaps if not gap.made_good]

    def incomplete_hosts(self) -> list[str]:
        troubled = self.hosts.keys() - self.hosts_that_are("stock")
        return sorted(troubled | {gap.host for gap in self.open_gaps()})
