"""A dataset with its analysis: what every answer starts from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..analysis.layout import kernel_labels
from ..analysis.run import Analysis, analyse
from ..evidence.dataset import Dataset
from ..model.config import Config
from . import exposure
from .exposure import Exposure, HostExposure


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    analysis: Analysis

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        baseline: str | None = None,
        negligible_pct: float = 1.0,
        baselines: Mapping[str, str] | None = None,
    ) -> "Study":
        """`baseline` outranks each host's in `baselines`, and those outrank its plan's."""
        planned = {name: host.baseline for name, host in dataset.hosts.items() if host.baseline}
        return cls(dataset, analyse(dataset.samples, baseline, negligible_pct, {**planned, **(baselines or {})}))

    @cached_property
    def exposures(self) -> dict[str, HostExposure]:
        """Of the hosts that have a proven trial. A samples CSV has none."""
        return {name: exposure.of_host(host) for name, host in self.dataset.hosts.items() if host.states}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The analysis's, with a `kernel_label` on the hosts that have tables for several kernels."""
        return self.analysis.rows.assign(kernel_label=kernel_labels(self.analysis.rows))

    def exposure_at(self, host: str, kernel: str, config: str) -> Exposure | None:
        if host not in self.exposures:
            return None
        return self.exposures[host].configs.get(self.dataset.hosts[host].config_at(kernel, config))

    @cached_property
    def stock_configs(self) -> dict[str, str]:
        """By host, its measured config that changes nothing. Where there are no command lines, the name tells."""
        rows = self.analysis.rows
        unchanged = rows["cmdline"] == Config("").summary
        named = (rows["cmdline"] == "") & (rows["config"].str.casefold() == "stock")
        stock = rows[(unchanged | named) & (rows["trials"] > 0)].drop_duplicates("host")
        return dict(zip(stock["host"], stock["config"], strict=True))

    @cached_property
    def baselines(self) -> dict[str, str]:
        first = self.rows[self.rows["is_baseline"]].drop_duplicates("host")
        return dict(zip(first["host"], first["config"], strict=True))

    def against(self, baselines: Mapping[str, str]) -> "Study":
        """The same with other baselines, on the hosts that have those configs."""
        held = {*zip(self.rows["host"], self.rows["config"], strict=True)}
        wanted = self.baselines | {host: config for host, config in baselines.items() if (host, config) in held}
        return self if wanted == self.baselines else Study.of(self.dataset, None, self.analysis.negligible_pct, wanted)

    def from_stock(self) -> "Study":
        return self.against(self.stock_configs)
