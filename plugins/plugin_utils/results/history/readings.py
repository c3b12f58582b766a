"""What a history keeps of a run's results: one number for each host and subject."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...common.config import Config
from ...store.plan import MATRIX, SERVICES, TUNING
from ..decisions.comparison import identify_work
from ..decisions.study import Study
from ..evidence.dataset import HostRecord
from ..samples.frame import hash_text


class Subject(NamedTuple):
    """The time that a baseline takes, or a config's overhead against its baseline."""

    workload: str
    metric: str
    config: str
    # Empty for a time.
    baseline: str
    # The config's own kernel, if the run has a table for each of several kernels.
    kernel: str


class Conditions(NamedTuple):
    """What two readings of a subject must share to be compared."""

    unit: str
    better: str
    # Digests.
    work: str
    tuning: str
    configs: str


class Reading(NamedTuple):
    host: str
    subject: Subject
    conditions: Conditions
    # The logarithm of the time for the same work, or of the ratio of two such times.
    cost: float
    # Its variance is `weight` times that of one trial. One trial cannot show the latter, which is then NaN.
    weight: float
    trial_variance: float
    # The keys into the host's states: the config's, and then its baseline's.
    states: tuple[str, ...]


@dataclass(frozen=True)
class _Setup:
    """How a host was measured. A samples CSV does not say."""

    works: dict[str, str]
    tuning: str
    # By kernel and row name.
    configs: dict[tuple[str, str], Config]


def list_readings(study: Study) -> Iterator[Reading]:
    """Yield the readings of each workload's primary metric."""
    rows = study.rows
    if rows.empty:
        return
    trials = study.analysis.trials.groupby("row")["cost"].agg(["mean", "var", "size"]).reindex(rows.index)
    base = rows["base"].to_numpy()
    weight = 1 / trials["size"] + np.where(rows["is_baseline"], 0, 1 / trials["size"].to_numpy()[base])
    rows = rows.assign(
        cost=trials["mean"].where(rows["is_baseline"], rows["difference"]),
        weight=weight,
        variance=trials["var"].where(rows["is_baseline"], rows["error"] ** 2 / weight),
    )
    setups = {name: _describe_setup(record) for name, record in study.dataset.hosts.items()}
    row: Any
    for row in rows[rows["primary"] & np.isfinite(rows["cost"])].itertuples():
        setup = setups.get(row.host) or _Setup({}, "", {})
        names = [row.config] if row.is_baseline else [row.config, row.baseline]
        configs = [setup.configs.get((row.kernel, name)) or Config(name) for name in names]
        kernel = row.kernel_label if configs[-1].kernel else ""
        work = hash_text(repr((setup.works.get(row.workload), sorted(study.analysis.works.get(row.Index, [])))))
        yield Reading(
            row.host,
            Subject(row.workload, row.metric, row.config, "" if row.is_baseline else row.baseline, kernel),
            Conditions(row.unit, row.better, work, setup.tuning, hash_text(repr([*map(_drop_versions, configs)]))),
            row.cost,
            row.weight,
            row.variance,
            tuple(config.name for config in configs),
        )


def _describe_setup(record: HostRecord) -> _Setup:
    matrix: Any = record.identity.get(MATRIX, [])
    return _Setup(
        {workload.name: repr(identify_work(workload)) for workload in record.workloads},
        hash_text(repr([record.identity.get(name) for name in (TUNING, SERVICES)])),
        {record.placements[config.name]: config for config in matrix},
    )


def _drop_versions(config: Config) -> object:
    """Return a config's settings. A history follows a config from one kernel, microcode or BIOS to the next."""
    settings = replace(config, name="", copy_of=None, expect={}, kernel=None, microcode=None, bios=None)
    return settings, bool(config.kernel), bool(config.microcode), config.bios and sorted(config.bios.settings.items())
