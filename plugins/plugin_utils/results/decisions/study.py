"""A dataset with its analysis and its questions. Every decision on measurements is computed from a study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from ...axes.registry import STOCK
from ...settings.questions import Questions
from ..analysis.layout import label_kernels, normalise_name
from ..analysis.run import NEGLIGIBLE_PCT, Analysis, analyse
from ..evidence.dataset import Dataset, HostRecord
from . import exposure
from .exposure import Exposure, HostExposure
from .inquiry import Inquiry
from .scopes import Scope, list_scopes


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    analysis: Analysis
    inquiry: Inquiry

    @classmethod
    def ask(cls, dataset: Dataset, overrides: Questions | None = None, defaults: Questions | None = None) -> "Study":
        """Analyse a dataset. `overrides` win over the questions that the run stored, and those over `defaults`."""
        inquiry = Inquiry.about(dataset, overrides or Questions(), defaults or Questions())
        baselines = {
            name: _baseline(host, inquiry.for_host(name).baseline)
            for name, host in dataset.hosts.items()
            if host.baseline
        }
        margin = inquiry.negligible_pct or NEGLIGIBLE_PCT
        return cls(dataset, analyse(dataset.samples, inquiry.overrides.baseline, margin, baselines), inquiry)

    @cached_property
    def exposures(self) -> dict[str, HostExposure]:
        """The exposure of each host that has a proven trial. A samples CSV has none."""
        return {name: exposure.assess_host(host) for name, host in self.dataset.hosts.items() if host.states}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The analysis's rows, with a `kernel_label` on the hosts that have tables for several kernels."""
        return self.analysis.rows.assign(kernel_label=label_kernels(self.analysis.rows))

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        return list_scopes(self.analysis.rows, self.dataset)

    def exposure_at(self, host: str, kernel: str, config: str) -> Exposure | None:
        if host not in self.exposures:
            return None
        return self.exposures[host].configs.get(self.dataset.hosts[host].config_at(kernel, config))

    @cached_property
    def stock_configs(self) -> dict[str, str]:
        """Each host's measured config that changes nothing. Without command lines, it is found by its name."""
        rows = self.analysis.rows
        unchanged = rows["cmdline"] == STOCK
        named = (rows["cmdline"] == "") & rows["config"].str.casefold().isin(["stock", "today", "current"])
        stock = rows[(unchanged | named) & (rows["trials"] > 0)].drop_duplicates("host")
        return dict(zip(stock["host"], stock["config"], strict=True))

    @cached_property
    def baselines(self) -> dict[str, str]:
        first = self.rows[self.rows["is_baseline"]].drop_duplicates("host")
        return dict(zip(first["host"], first["config"], strict=True))

    def against(self, baselines: Mapping[str, str]) -> "Study":
        """Return this study with other baselines, on the hosts that have those configs."""
        held = {*zip(self.rows["host"], self.rows["config"], strict=True)}
        wanted = self.baselines | {host: config for host, config in baselines.items() if (host, config) in held}
        if wanted == self.baselines:
            return self
        return replace(self, analysis=analyse(self.dataset.samples, None, self.analysis.negligible_pct, wanted))

    def from_stock(self) -> "Study":
        return self.against(self.stock_configs)


def _baseline(host: HostRecord, typed: str | None) -> str:
    """Return the config that has the typed name, or else the plan's first config."""
    named = (name for _, name in host.placements.values() if typed and name.casefold() == normalise_name(typed))
    return next(named, host.baseline or "")
