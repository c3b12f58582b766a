"""A host's proven trials as rows of samples."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from ....module_utils.records.measured import Usage
from ....module_utils.records.state import State
from ...axes.registry import changes_at_run_time, describe_config
from ...common import ladder, systems
from ...common.config import Config
from ...common.metric import Metric
from ...common.trial import StoredTrial
from ...matrix.same_state import label_state
from ...mitigations.windows import seen
from ...store.plan import Plan, digest_likeness
from ...workloads import slo
from ...workloads.workload import Workload
from ..samples import frame, machines
from ..samples.rows import Row, describe_metric, tabulate_measurements
from . import counters
from .dataset import HostRecord
from .trials import Judged, Stored

# Fewer ticks than these are within the counters' resolution.
MIN_STEAL_TICKS = 5
MIN_USED_TICKS = 10
# A config that misses at min_rate counts as carrying nothing only if the baseline carries this many times as much.
COLLAPSE_FACTOR = 2


def build_rows(record: HostRecord, plan: Plan, trials: Sequence[Stored], reused: Mapping[str, str]) -> Iterator[Row]:
    """Yield the host's samples. `reused` maps a config to the equivalent one that was booted in its place."""
    pool = {"pool": plan.pool.name if plan.pool else "", "likeness": digest_likeness(plan, record.get_survey())}
    for workload in plan.workloads:
        usable = defaultdict(list)
        for trial in trials:
            if trial.raw and workload.name in trial.judged.repeats:
                usable[plan.config(trial.slot).name].append((trial.raw, trial.judged))
        metrics = _given_metrics(workload, trials)
        scope = counters.choose_scope(workload, [raw for own in usable.values() for raw, _ in own])
        for config in plan.own_configs:
            shared = pool | _labels(record, workload, config) | _design(record, plan, config, reused.get(config.name))
            for raw, judged in usable[config.name]:
                yield from (shared | row for row in _build_trial_rows(raw, judged, config, workload.name, scope))
            collapses = _list_collapses(record, plan, trials, workload, config)
            # Its other trials alone would flatter a config, so a 0 takes its overhead away.
            is_unsteady = any(collapses) and record.placements[config.name][1] != record.baseline
            if is_unsteady or not usable[config.name]:
                # An empty value keeps the config's row in the table, as `missing`.
                value = 0 if usable[config.name] or {*collapses} == {True} else math.nan
                for metric in metrics:
                    yield {**shared, **describe_metric(metric), "boot": "", "state": "", "value": value}


def _list_collapses(
    record: HostRecord, plan: Plan, trials: Sequence[Stored], workload: Workload, config: Config
) -> list[bool]:
    """Tell for each of a config's failed trials whether it met the SLO at no rate, where the baseline does well."""
    name, limit = workload.name, workload.job.slo
    if not limit or plan.design:
        return []
    tried = [t.raw for t in trials if t.raw and name in t.judged.failures and plan.config(t.slot) == config]
    rates: dict[bool, list[float]] = defaultdict(list)
    for trial in trials:
        is_baseline = record.placements[plan.config(trial.slot).name][1] == record.baseline
        rates[is_baseline] += [each.value for repeat in trial.judged.repeats.get(name, ()) for each in repeat]
    is_far_below = max(rates[True] or rates[False], default=0) >= COLLAPSE_FACTOR * limit["min_rate"]
    return [is_far_below and slo.meets_no_rate(limit, raw["workloads"][name]) for raw in tried]


def _labels(record: HostRecord, workload: Workload, config: Config) -> Row:
    machine = record.get_survey()["machine"]
    kernel, name = record.placements[config.name]
    return {
        "host": record.name,
        "config": name,
        "workload": workload.name,
        "kernel": kernel,
        "cpu": machine["cpu"]["name"],
        "machine": machines.classify_machine(machine),
        "cmdline": describe_config(replace(config, kernel=None) if config.kernel == kernel else config),
        "control": frame.YES if workload.control and _leaves_computation_alone(record, config) else frame.NO,
    }


def _design(record: HostRecord, plan: Plan, config: Config, equivalent: str | None) -> Row:
    """Return the columns that tell the analysis how this config was planned."""
    labels = {
        "parts_off": plan.parts_off.get(config.name),
        "screened_parts": ladder.write_label(plan.design.parts) if plan.design else None,
        "spared_for": equivalent and record.placements[equivalent][1],
    }
    return {name: label for name, label in labels.items() if label} | (asdict(plan.precision) if plan.precision else {})


def _build_trial_rows(trial: StoredTrial, judged: Judged, config: Config, workload: str, scope: str) -> Iterator[Row]:
    shared = {"boot": trial["token"], "round": trial["round"], "state": label_state(config, trial)}
    shared |= _noise(trial, workload) | counters.tabulate_counters(trial, workload, scope)
    for row in tabulate_measurements([each for repeat in judged.repeats[workload] for each in repeat]):
        yield shared | row


def _given_metrics(workload: Workload, trials: Sequence[Stored]) -> Sequence[Metric]:
    """Return the metrics that the trials gave, or else the declared ones. Some tools name their own metrics."""
    repeats = (repeat for trial in trials for repeat in trial.judged.repeats.get(workload.name, ()))
    return list(dict.fromkeys(each.metric for repeat in repeats for each in repeat)) or workload.metrics


def _leaves_computation_alone(record: HostRecord, config: Config) -> bool:
    """Tell whether a config changes nothing, compared with the baseline, that slows plain computation."""
    placements = record.placements
    baseline = next(name for name, (kernel, _) in placements.items() if kernel == placements[config.name][0])
    states = [record.states.get(name) for name in (config.name, baseline)]
    acting = [_acting_on_computation(state) for state in states if state]
    # The kernel's report does not show all that these change.
    is_partly_unseen = config.bios or config.manual or changes_at_run_time(config)
    return all(each == acting[0] for each in acting) and not is_partly_unseen


def _acting_on_computation(state: State) -> tuple[object, ...]:
    bypass = state["per_process"].get("store_bypass") or ""
    branch = state["per_process"].get("indirect_branch") or ""
    # A process's own status does not show that the kernel keeps STIBP on for all.
    always_stibp = bool(re.search("STIBP: (always-on|forced)", state["vulnerabilities"].get("spectre_v2") or ""))
    return (
        "mitigated" in bypass or (systems.find_system(state) == systems.WINDOWS and bool(seen.is_on("ssbd", state))),
        bool(state["smt_active"]) and ("disabled" in branch or always_stibp),
        state["smt_active"],
        state["microcode"],
    )


def _noise(trial: StoredTrial, workload: str) -> Row:
    record = trial["workloads"][workload]
    before, after = record["noise_before"], record["noise_after"]
    stolen, busy = after["steal_ticks"] - before["steal_ticks"], after["busy_ticks"] - before["busy_ticks"]
    first, last = before["throttle_events"], after["throttle_events"]
    # The load average lags, so its last value covers the workload. The frequency is sampled at both ends.
    frequencies = [mhz for moment in (before, after) if (mhz := moment.get("max_mhz"))]
    rare = {"load": after.get("load"), "mhz": max(frequencies, default=None)}
    if "idle_ticks" in before and (ticks := busy + after["idle_ticks"] - before["idle_ticks"]) >= MIN_USED_TICKS:
        rare["cpu_used_pct"] = round(100 * busy / ticks, 1)
    if usage := record.get("usage"):
        rare["own_cpu_pct"] = _own_cpu_pct(usage)
    return {name: value for name, value in rare.items() if value is not None} | {
        "steal_pct": round(100 * stolen / (stolen + busy), 2) if stolen >= MIN_STEAL_TICKS else 0.0,
        "throttle_events": math.nan if first is None or last is None else last - first,
        "busy_cpus": trial["settled"]["busy_cpus"],
    }


def _own_cpu_pct(usage: Usage) -> float:
    """Return the workload's share of all CPU time. A run that is too short to measure counts as 0."""
    if usage["host_ticks"] < MIN_USED_TICKS:
        return 0.0
    return float(round(min(100, 100 * usage["own_ticks"] / usage["host_ticks"]), 1))
