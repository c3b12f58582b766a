"""All that a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..model import systems
from ..workloads.workload import Workload


@dataclass(frozen=True)
class Gap:
    """Something planned that gave no number, and why."""

    host: str
    reason: str
    config: str = ""
    rounds: tuple[int, ...] = ()
    workload: str = ""
    # A void trial that was run again with success leaves nothing missing.
    made_good: bool = False

    @property
    def cause(self) -> str:
        return f"workload '{self.workload}' {self.reason}" if self.workload else self.reason


@dataclass(frozen=True)
class Void:
    """A trial that did not show its config."""

    config: str
    reason: str
    # The host came up in another entry, or not at all.
    failed_to_boot: bool


@dataclass
class HostRecord:
    """What a run knows about a host besides its samples."""

    name: str
    # `stock`, `refused`, `lost`, `not_stock`, `drained`, or, in a run that has not ended, `running` or `stopped`.
    status: str
    detail: str
    survey: dict[str, Any] | None = None
    # By config: the state in its first proven trial, and what that proof remarked.
    states: dict[str, dict[str, Any]] = field(default_factory=dict)
    caveats: dict[str, list[str]] = field(default_factory=dict)
    voids: list[Void] = field(default_factory=list)
    # By config: the raw output of the user's checks and of the second opinion.
    checks: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    baseline: str | None = None
    workloads: Sequence[Workload] = ()
    # Trials from several runs are pooled only where these agree.
    identity: dict[str, object] = field(default_factory=dict)
    # By config: the kernel of its table, and its name there. Under sidelab_kernels, that is not its own.
    placements: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def on_windows(self) -> bool:
        return self.survey is not None and systems.of(self.survey["state"]) == systems.WINDOWS

    def config_at(self, kernel: str, row: str) -> str:
        """The key into `states` of a row of the analysis."""
        return next((name for name, place in self.placements.items() if place == (kernel, row)), row)

    def pooled_with(self, later: "HostRecord") -> "HostRecord":
        """The same host in two like runs. A later run that did not end well has the last word."""
        kept, other = (self, later) if later.status == "stock" else (later, self)
        return replace(
            kept,
            states=other.states | kept.states,
            caveats=other.caveats | kept.caveats,
            checks=other.checks | kept.checks,
            voids=list(dict.fromkeys([*kept.voids, *other.voids])),
        )


@dataclass
class Dataset:
    title: str
    samples: pd.DataFrame
    hosts: dict[str, HostRecord] = field(default_factory=dict)
    gaps: list[Gap] = field(default_factory=list)

    def hosts_that_are(self, *statuses: str) -> list[str]:
        return [name for name, host in self.hosts.items() if host.status in statuses]

    def open_gaps(self) -> list[Gap]:
        return [gap for gap in self.gaps if not gap.made_good]

    def incomplete_hosts(self) -> list[str]:
        troubled = self.hosts.keys() - self.hosts_that_are("stock")
        return sorted(troubled | {gap.host for gap in self.open_gaps()})
