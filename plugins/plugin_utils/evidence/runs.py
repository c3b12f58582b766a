"""Read a run folder: prove each trial again, parse its output, and account for every gap."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from ..axes import kernels
from ..mitigations.windows import seen
from ..model import systems
from ..model.config import Config
from ..model.errors import InputError
from ..model.metric import Metric
from ..planning import twins
from ..planning.plan import Plan
from ..planning.resuming import identity
from ..runfolder import HostFolder, RunFolder, Slot, read_trial
from ..samples import frame, machines
from ..samples.rows import Row, described, of_measurements
from ..workloads.workload import Workload
from . import checks
from .dataset import Dataset, Gap, HostRecord, Void
from .trials import Judged, failed_to_boot, judge, state_label

# Fewer stolen ticks than this are within the counters' resolution.
MIN_STEAL_TICKS = 5
MIN_USED_TICKS = 10
_DAMAGE = (InputError, KeyError, TypeError, IndexError, AttributeError)


def read(run: RunFolder) -> Dataset:
    run.header()
    dataset = Dataset(run.path.resolve().name, pd.DataFrame())
    tables = [frame.complete(pd.DataFrame())]
    for folder in run.hosts():
        try:
            host = _HostReader(folder)
            rows = list(host.rows())
        except _DAMAGE as error:
            # One damaged host must not cost the others their report.
            dataset.hosts[folder.name] = HostRecord(folder.name, "refused", _damage(error))
            continue
        dataset.hosts[folder.name] = host.record
        dataset.gaps += host.gaps()
        tables.append(pd.DataFrame(rows))
    filled = [table for table in tables if len(table)] or tables
    dataset.samples = frame.complete(pd.concat(filled, ignore_index=True))
    return dataset


def read_host(folder: HostFolder) -> tuple[HostRecord, pd.DataFrame]:
    host = _HostReader(folder)
    return host.record, frame.complete(pd.DataFrame(list(host.rows())))


def _damage(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"its files in the run folder are damaged ({error!r})"


class _HostReader:
    def __init__(self, folder: HostFolder) -> None:
        self._folder = folder
        status = folder.read("status") if folder.has("status") else {"state": "running", "detail": ""}
        self.record = HostRecord(folder.name, status["state"], status["detail"])
        self._plan = Plan.from_stored(folder.read("plan")) if folder.has("plan") else None
        self._survey = folder.read("survey") if self._plan else {}
        # Each slot with each workload that gave samples in it, and with "" if any did.
        self._measured: set[tuple[Slot, str]] = set()
        self._failures: list[tuple[Slot, str, str]] = []
        self._spared = twins.in_effect(self._plan, folder) if self._plan else {}
        if self._plan:
            self.record.survey, self.record.notes = self._survey, self._plan.notes
            self.record.placements = kernels.placements(self._plan.configs, self._survey["state"]["kernel"])
            self.record.baseline = self.record.placements[self._plan.configs[0].name][1]
            self.record.identity = identity(self._plan, self._survey)
            self.record.checks = checks.read(folder, self._plan.configs)

    def rows(self) -> Iterator[Row]:
        if self._plan is None:
            return
        measured = defaultdict(list)
        for slot, _, path in self._folder.trial_files():
            config = self._plan.config(slot)
            try:
                trial = read_trial(path)
                judged = judge(trial, config, self._plan.workloads, self._survey["state"])
                self.record.voids += [Void(config.name, judged.void, failed_to_boot(trial))] if judged.void else []
            except _DAMAGE as error:
                judged = Judged(void=_damage(error))
            if judged.void:
                self._failures.append((slot, "", judged.void))
            else:
                self._measured |= {(slot, part) for name in judged.repeats for part in (name, "")}
                self._failures += [(slot, name, reason) for name, reason in judged.failures.items()]
                self.record.states.setdefault(config.name, trial["before"])
                self.record.caveats.setdefault(config.name, judged.caveats)
                measured[config.name].append((trial, judged))
        for workload in self._plan.workloads:
            metrics = _given_metrics(workload, (judged for trials in measured.values() for _, judged in trials))
            for config in self._plan.configs:
                yield from self._rows_of(workload, metrics, config, measured[config.name])

    def _rows_of(
        self, workload: Workload, metrics: Sequence[Metric], config: Config, trials: list[tuple[Row, Judged]]
    ) -> Iterator[Row]:
        machine = self._survey["machine"]
        kernel, name = self.record.placements[config.name]
        shared = {
            "host": self.record.name,
            "config": name,
            "workload": workload.name,
            "kernel": kernel,
            "cpu": machine["cpu"]["name"],
            "machine": machines.kind_of(machine),
            "cmdline": (replace(config, kernel=None) if config.kernel == kernel else config).summary,
            "control": frame.YES if workload.control and self._spares_computation(config) else frame.NO,
        }
        shared |= self._design(config)
        usable = [(trial, judged) for trial, judged in trials if workload.name in judged.repeats]
        for trial, judged in usable:
            of_trial = {"boot": trial["token"], "round": trial["round"], "state": state_label(config, trial)}
            of_trial |= _noise(trial, workload.name)
            for row in of_measurements([each for repeat in judged.repeats[workload.name] for each in repeat]):
                yield {**shared, **of_trial, **row}
        if not usable:
            # An empty value keeps the config's row in the table, as `missing`.
            for metric in metrics:
                yield {**shared, **described(metric), "boot": "", "state": "", "value": math.nan}

    def _design(self, config: Config) -> Row:
        """The columns that tell the analysis how the plan went about this config."""
        plan, twin = self._plan, self._spared.get(config.name)
        if plan is None:
            return {}
        labels = {"parts_off": plan.parts_off.get(config.name), "spared_for": twin and self.record.placements[twin][1]}
        return {name: label for name, label in labels.items() if label} | (
            asdict(plan.precision) if plan.precision else {}
        )

    def _spares_computation(self, config: Config) -> bool:
        """Whether, against the baseline, a config changes nothing that slows plain computation."""
        placements = self.record.placements
        baseline = next(name for name, (kernel, _) in placements.items() if kernel == placements[config.name][0])
        states = [self.record.states.get(name) for name in (config.name, baseline)]
        acting = [_acting_on_computation(state) for state in states if state]
        return all(each == acting[0] for each in acting) and not (config.bios or config.manual)

    def gaps(self) -> list[Gap]:
        if self._plan is None:
            return []
        rounds = defaultdict(list)
        for slot, workload, reason in self._failures:
            rounds[slot.config, workload, reason, (slot, workload) in self._measured].append(slot.round)
        done = {slot for slot, _ in self._measured}
        failed = {slot for slot, _, _ in self._failures} - done
        given_up = {slot.config for slot in failed}
        due = {slot for slot in self._plan.slots if self._plan.config(slot).name not in self._spared}
        for slot in sorted(due - done - failed):
            rounds[slot.config, "", self._why_not_run(slot.config in given_up), False].append(slot.round)
        return [
            Gap(
                self.record.name,
                reason,
                self._plan.configs[config - 1].name,
                tuple(sorted({*numbers})),
                workload,
                made_good,
            )
            for (config, workload, reason, made_good), numbers in rounds.items()
        ]

    def _why_not_run(self, has_failed: bool) -> str:
        if self.record.status == "stock" and not self.record.detail and has_failed:
            return "not run: the config was given up after failing twice"
        return f"not run: {self.record.detail or 'the run was interrupted, or has not ended'}"


def _given_metrics(workload: Workload, trials: Iterable[Judged]) -> Sequence[Metric]:
    """Some tools name their own metrics, so the declared ones count only where no trial gave any."""
    repeats = (repeat for judged in trials for repeat in judged.repeats.get(workload.name, ()))
    return list(dict.fromkeys(each.metric for repeat in repeats for each in repeat)) or workload.metrics


def _acting_on_computation(state: Mapping[str, Any]) -> tuple[object, ...]:
    bypass = state["per_process"].get("store_bypass") or ""
    branch = state["per_process"].get("indirect_branch") or ""
    return (
        "mitigated" in bypass or (systems.of(state) == systems.WINDOWS and bool(seen.is_on("ssbd", state))),
        bool(state["smt_active"]) and "disabled" in branch,  # STIBP
        state["smt_active"],
        state["microcode"],
    )


def _noise(trial: Mapping[str, Any], workload: str) -> Row:
    before, after = (trial["workloads"][workload][moment] for moment in ("noise_before", "noise_after"))
    stolen, busy = (after[ticks] - before[ticks] for ticks in ("steal_ticks", "busy_ticks"))
    counted = None not in (before["throttle_events"], after["throttle_events"])
    # The load average trails, so the one at the end covers the workload. Clocks are sampled at both ends.
    clocks = [moment["max_mhz"] for moment in (before, after) if moment.get("max_mhz")]
    rare = {"load": after.get("load"), "mhz": max(clocks, default=None)}
    if "idle_ticks" in before and (ticks := busy + after["idle_ticks"] - before["idle_ticks"]) >= MIN_USED_TICKS:
        rare["cpu_used_pct"] = round(100 * busy / ticks, 1)
    return {name: value for name, value in rare.items() if value is not None} | {
        "steal_pct": round(100 * stolen / (stolen + busy), 2) if stolen >= MIN_STEAL_TICKS else 0.0,
        "throttle_events": after["throttle_events"] - before["throttle_events"] if counted else math.nan,
        "busy_cpus": trial["settled"]["busy_cpus"],
    }
