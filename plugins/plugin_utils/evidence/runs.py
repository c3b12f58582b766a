"""Read a run folder, and prove each of its trials again."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..axes import kernels
from ..model.errors import InputError
from ..planning import twins
from ..planning.plan import Plan
from ..planning.resuming import identity
from ..runfolder import HostFolder, RunFolder, read_trial
from ..samples import frame
from . import checks, gaps, rows
from .dataset import Dataset, Gap, HostRecord, Void
from .trials import Judged, Stored, failed_to_boot, judge

_DAMAGE = (InputError, KeyError, TypeError, IndexError, AttributeError)


def read(run: RunFolder) -> Dataset:
    run.header()
    records: dict[str, HostRecord] = {}
    tables, all_gaps = [], []
    for folder in run.hosts():
        try:
            records[folder.name], table, own_gaps = _read_host(folder)
        except _DAMAGE as error:
            # One damaged host must not cost the others their report.
            records[folder.name] = HostRecord(folder.name, "refused", _damage(error))
        else:
            tables.append(table)
            all_gaps.extend(own_gaps)
    filled = [table for table in tables if len(table)] or [pd.DataFrame()]
    return Dataset(run.path.resolve().name, frame.complete(pd.concat(filled, ignore_index=True)), records, all_gaps)


def read_host(folder: HostFolder) -> tuple[HostRecord, pd.DataFrame]:
    record, table, _ = _read_host(folder)
    return record, frame.complete(table)


def _read_host(folder: HostFolder) -> tuple[HostRecord, pd.DataFrame, list[Gap]]:
    status = folder.read("status") if folder.has("status") else {"state": "running", "detail": ""}
    if not folder.has("plan"):
        return HostRecord(folder.name, status["state"], status["detail"]), pd.DataFrame(), []
    plan, survey = Plan.of(folder), folder.read("survey")
    placements = kernels.placements(plan.configs, survey["state"]["kernel"])
    record = HostRecord(
        folder.name,
        status["state"],
        status["detail"],
        survey,
        checks=checks.read(folder, plan.configs),
        notes=plan.notes,
        baseline=placements[plan.configs[0].name][1],
        workloads=plan.workloads,
        identity=identity(plan, survey),
        placements=placements,
    )
    trials, record.voids = _judge_again(folder, plan, survey["state"])
    for trial in trials:
        if not trial.judged.void:
            record.states.setdefault(plan.config(trial.slot).name, trial.raw["before"])
            record.caveats.setdefault(plan.config(trial.slot).name, trial.judged.caveats)
    spared = twins.in_effect(plan, folder)
    table = pd.DataFrame(list(rows.of_host(record, plan, trials, spared)))
    return record, table, gaps.of_host(record, plan, trials, spared)


def _judge_again(folder: HostFolder, plan: Plan, stock: Mapping[str, Any]) -> tuple[list[Stored], list[Void]]:
    """A damaged file gives no number, but says nothing against its config either, and so is no `Void`."""
    trials, voids = [], []
    for slot, _, path in folder.trial_files():
        config = plan.config(slot)
        try:
            raw = read_trial(path)
            judged = judge(raw, config, plan.workloads, stock)
            if judged.void:
                voids.append(Void(config.name, judged.void, failed_to_boot(raw)))
        except _DAMAGE as error:
            raw, judged = {}, Judged(void=_damage(error))
        trials.append(Stored(slot, raw, judged))
    return trials, voids


def _damage(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"its files in the run folder are damaged ({error!r})"
