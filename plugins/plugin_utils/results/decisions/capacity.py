"""How many more hosts each config takes for the same work."""

import fnmatch
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...common.values import choices_hint
from ...settings.questions import ANY_GROUP, Sizing
from ..analysis.statistics import t_quantile
from ..analysis.summaries import without_controls
from ..samples.machines import EMULATED
from . import exposure, idle, not_work, smt
from .study import Study

_WHAT_TO_MEASURE = (
    "Measure the highest throughput, or the time for a fixed amount of work, and make that the primary metric"
)
_NO_HEADROOM = (
    "it changes SMT, so it is counted without headroom: a cost counts as if the hosts were at their target today. "
    "A host can have all its cores busy at 50% CPU, so CPU% does not tell how full it will be"
)
_NONE_BUSY = (
    "no workload keeps the CPUs busy. Measure one that does, such as all_cpus or your own service, "
    "on a host that is otherwise quiet"
)
_PART = ["group", "kernel_label", "baseline"]


@dataclass(frozen=True)
class Need:
    """One config in one group. What cannot be counted is None."""

    config: str
    group: str
    cpu: str
    kernel: str
    baseline: str
    baseline_is_stock: bool
    hosts: int
    hosts_measured: int
    mix: dict[str, float]
    overhead_pct: float | None
    # Against the baseline, under the same assumptions.
    extra_hosts: int | None
    extra_hosts_low: int | None
    extra_hosts_high: int | None
    # Of today's hosts, those that are left over at the target utilisation. Below zero, that many are lacking.
    spare_hosts: int | None
    # What the config opens against the one that it is counted from, on any of the measured hosts.
    opens: list[str] | None
    note: str

    @property
    def figures(self) -> list[int | None]:
        return [self.extra_hosts, self.extra_hosts_low, self.extra_hosts_high, self.spare_hosts]


@dataclass
class Capacity:
    sizing: Sizing
    asked: bool = True
    needs: list[Need] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def counted(self) -> bool:
        return any(need.extra_hosts is not None and need.config != need.baseline for need in self.needs)

    def totals(self) -> dict[str, list[int | None]]:
        """By config, the sums of its figures over the named groups, where each has that config once."""
        found: dict[str, list[int | None]] = {}
        for config in dict.fromkeys(need.config for need in self.needs) if len(self.sizing.hosts) > 1 else []:
            own = [need for need in self.needs if need.config == config]
            if sorted(need.group for need in own) == sorted(self.sizing.hosts):
                columns = zip(*(need.figures for need in own), strict=True)
                found[config] = [None if None in column else sum(column) for column in columns]
        return found


def count_as_asked(study: Study) -> list[Capacity]:
    """One count for each fleet that hosts were asked about. Unasked, it is for 100 fully used hosts."""
    everyone = study.rows["host"].unique().tolist()
    fleets: dict[str, tuple[Sizing, list[str]]] = {}
    for host in sorted(everyone):
        if sizing := study.inquiry.for_host(host).sizing:
            fleets.setdefault(repr(sizing), (sizing, []))[1].append(host)
    if not fleets:
        return [replace(count(study, Sizing()), asked=False)]
    # Named groups choose their own hosts.
    return [count(study, sizing, hosts if ANY_GROUP in sizing.hosts else ()) for sizing, hosts in fleets.values()]


def count(study: Study, sizing: Sizing, hosts: Collection[str] = ()) -> Capacity:
    """From each host's baseline in `study`."""
    rows = study.rows[study.rows["primary"]]
    if hosts:
        rows = rows[rows["host"].isin(list(hosts))]
    rows = rows.assign(idle=idle.reasons(rows, study.dataset), not_work=not_work.find_reasons(rows))
    rows["usable"] = (rows["idle"] == "") & (rows["not_work"] == "")
    mix = _mix_as_measured(sizing.mix, rows)
    # A control counts only where the mix names it. One that is idle stays, to be named in the notes.
    kept = rows["workload"].isin(list(mix)) if mix else rows.index.isin(without_controls(rows).index) | ~rows["usable"]
    rows = _grouped(rows[kept], sizing)
    found = Capacity(sizing, notes=list(_notes(rows, sizing)))
    pooled = _pooled(rows[rows["usable"] & rows["difference"].notna()])
    incomplete: dict[str, None] = {}
    for key, part in rows.groupby(_PART, sort=False):
        costs = pooled.get(key, {})
        names = part.loc[part["usable"], "workload"].unique().tolist()
        common = [name for name in names if costs and all(name in own for own in costs.values())]
        found.needs += _needs(study, sizing, part, costs, mix or {name: 1 / len(common) for name in common})
        if common and not mix:
            incomplete |= dict.fromkeys(name for name in names if name not in common)
    if incomplete:
        found.notes.append(f"Left out where a config has no overhead for it: {some(list(incomplete), 12)}.")
    if not mix and any(len(need.mix) > 1 for need in found.needs):
        found.notes.append("No mix was given, so the workloads have equal shares.")
    return found


def hosts_needed(hosts: int, factor: float) -> int | None:
    # Without the rounding, the last bit of a logarithm would buy a host.
    return math.ceil(round(hosts * factor, 6)) if hosts * factor < 1e15 else None


def _extra_hosts(hosts: int, load: float, factor: float) -> int | None:
    today, needed = hosts_needed(hosts, load), hosts_needed(hosts, load * factor)
    return None if today is None or needed is None else needed - today


def _mix_as_measured(mix: dict[str, float], rows: pd.DataFrame) -> dict[str, float]:
    known = {name.casefold(): name for name in rows["workload"].unique()}
    for name in mix:
        if name.casefold() not in known:
            raise InputError(f"the mix names '{name}', which was not measured. {choices_hint(name, known.values())}")
        why = rows.loc[rows["workload"] == known[name.casefold()], "idle"]
        if (why != "").all():
            raise InputError(f"the mix names '{name}', which leaves CPUs idle: {why.iloc[0]}. Take it out of the mix")
        own = rows[rows["workload"] == known[name.casefold()]]
        if (own["not_work"] != "").all():
            metric, reason = own[["metric", "not_work"]].iloc[0]
            raise InputError(f"the mix names '{name}', whose {metric} counts no hosts: {reason}. {_WHAT_TO_MEASURE}")
    return {known[name.casefold()]: share for name, share in mix.items()}


def _grouped(rows: pd.DataFrame, sizing: Sizing) -> pd.DataFrame:
    if ANY_GROUP in sizing.hosts:
        return rows.assign(group=rows["cpu"], hosts=sizing.hosts[ANY_GROUP])
    return pd.concat(rows[_members(name, rows)].assign(group=name, hosts=n) for name, n in sizing.hosts.items())


def _members(group: str, rows: pd.DataFrame) -> "pd.Series[bool]":
    """The measured hosts that a group's name means: by their own names, or else by the words of their CPU's."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.casefold()))

    typed, cpus = group.casefold(), rows["cpu"].unique().tolist()
    hosts = [h for h in rows["host"].unique() if h.casefold() == typed or fnmatch.fnmatchcase(h.casefold(), typed)]
    alike = [cpu for cpu in cpus if words(cpu) == words(group)] or [cpu for cpu in cpus if words(cpu) > words(group)]
    members = rows["host"].isin(hosts) if hosts else rows["cpu"].isin(alike if words(group) else [])
    met = rows.loc[members, "cpu"].unique().tolist()
    if not met:
        measured = some([cpu for cpu in cpus if cpu] or rows["host"].unique().tolist(), 10)
        raise InputError(
            f"no measured host or CPU is named '{group}', and one CPU's overhead says nothing about another's. "
            f"Measure a host of that group. Measured: {measured}"
        )
    if len(met) > 1:
        raise InputError(f"the group '{group}' has several CPUs: {some(met)}. Give each its own number of hosts")
    return members


def _pooled(rows: pd.DataFrame) -> dict[Any, dict[str, dict[str, np.ndarray]]]:
    """By part, config and workload: the mean factor of time over the hosts, and its bounds."""
    variance = rows["error"] ** 2
    terms = rows.assign(factor=np.exp(rows["difference"].clip(upper=600)), v=variance, w=variance**2 / rows["df"])
    by = terms.groupby([*_PART, "config", "workload"], sort=False)
    hosts, total = by.size(), by["v"].sum().where(by["v"].count() == by.size())
    # What the trials leave unsure, and, as the group's other hosts were not measured, how far hosts differ.
    within = t_quantile((total**2 / by["w"].sum()).to_numpy(float)) * np.sqrt(total) / hosts
    excess = (by["difference"].var() - total / hosts).clip(lower=0)
    between = (t_quantile(np.asarray(hosts - 1, np.float64)) * np.sqrt(excess / hosts)).fillna(0)
    spread, centre = np.exp(np.minimum(np.hypot(within, between), 600)), by["factor"].mean()
    found: dict[Any, dict[str, dict[str, np.ndarray]]] = {}
    for key, figures in zip(centre.index, np.column_stack([centre, centre / spread, centre * spread]), strict=True):
        found.setdefault(key[:-2], {}).setdefault(key[-2], {})[key[-1]] = figures
    return found


def _needs(
    study: Study, sizing: Sizing, part: pd.DataFrame, pooled: dict[str, dict[str, np.ndarray]], mix: dict[str, float]
) -> Iterator[Need]:
    first, measured = part.iloc[0], part["host"].unique().tolist()
    machines = list(dict.fromkeys(zip(part["host"], part["kernel"], strict=True)))
    firsts = part.drop_duplicates("member")[["host", "kernel", "config", "cmdline", "base"]]
    compared = part.loc[part["usable"] & part["difference"].notna() & ~part["is_baseline"], "host"].nunique()
    not_run = [name for name in mix if name not in set(part["workload"])]
    for config in part["config"].unique():
        own = pooled.get(config, {})
        lacking = [name for name in mix if name not in own]
        factors, note = np.full(3, np.nan), f"no usable overhead for {some(lacking)}" if lacking else ""
        if not_run:
            note = (
                f"the mix names {some(not_run)}, which {some(measured)} did not run. "
                "Leave the mix out, or count each group apart with a mix of its own"
            )
        elif (part["not_work"] != "").all():
            note = f"{first['metric']} of {first['workload']} is not work: {first['not_work']}. {_WHAT_TO_MEASURE}"
        elif not part["usable"].any():
            note = _NONE_BUSY
        elif not mix:
            note = "no workload that keeps the CPUs busy has an overhead in every config"
        elif config == first["baseline"] and not lacking:
            factors = np.ones(3)
        elif not lacking:
            # Adding the bounds holds however the workloads' errors go together.
            factors = np.sum([share * own[name] for name, share in mix.items()], axis=0)
            note = "no interval, for want of repeated trials that vary" * bool(np.isnan(factors[1]))
        pairs = firsts[firsts["config"] == config]
        load, hosts = sizing.utilisation_pct / sizing.target_pct, int(first["hosts"])
        no_headroom = load < 1 and any(
            smt.changes_smt(study, row, study.rows.loc[row["base"]]) for row in pairs.to_dict("records")
        )
        if no_headroom and not np.isnan(factors[0]):
            note = ". ".join(filter(None, [_NO_HEADROOM, note[:1].upper() + note[1:]]))
        # Full hosts make a cost look its largest, and a saving too, so a saving keeps today's load.
        extra, low, high = (_extra_hosts(hosts, 1 if no_headroom and each > 1 else load, each) for each in factors)
        needed = hosts_needed(hosts, load * factors[0])
        yield Need(
            config=config,
            group=first["group"],
            cpu=first["cpu"],
            kernel=first["kernel_label"],
            baseline=first["baseline"],
            baseline_is_stock=all(study.stock_configs.get(host) == first["baseline"] for host in measured),
            hosts=hosts,
            hosts_measured=compared or len(measured),
            mix=mix,
            overhead_pct=None if extra is None else 100 * float(factors[0] - 1),
            extra_hosts=extra,
            extra_hosts_low=low,
            extra_hosts_high=high,
            spare_hosts=None if no_headroom or needed is None else hosts - needed,
            opens=_opens(study, machines, config, first["baseline"]),
            note=note,
        )


def _opens(study: Study, machines: list[tuple[str, str]], config: str, baseline: str) -> list[str] | None:
    known = ((study.exposure_at(*machine, config), study.exposure_at(*machine, baseline)) for machine in machines)
    pairs = {(own, base): None for own, base in known if own and base}
    found = (title for own, base in pairs for title in exposure.titles(own.opens(base)))
    return list(dict.fromkeys(found)) if pairs else None


def _notes(rows: pd.DataFrame, sizing: Sizing) -> Iterator[str]:
    left_out = defaultdict(list)
    for workload, own in rows.groupby("workload", sort=False):
        if len(left := own[own["idle"] != ""]):
            where = f" on {some(left['host'].unique().tolist())}" * (len(left) < len(own))
            left_out[left["idle"].iloc[0]].append(f"{workload}{where}")
    if left_out:
        listed = "; ".join(f"{some(workloads, 12)} ({reason})" for reason, workloads in left_out.items())
        yield f"Left out for leaving CPUs idle: {listed}."
    used = rows[rows["usable"]]
    for reason in filter(None, rows["not_work"].unique()) if len(used) else []:
        names = rows.loc[rows["not_work"] == reason, "workload"].unique().tolist()
        yield f"Left out for its primary metric: {some(names, 12)} ({reason})."
    if len(used) and sizing.utilisation_pct < sizing.target_pct:
        yield "Spare hosts assume that CPU% grows in line with the work. With SMT on, the cores fill up sooner."
    if ANY_GROUP in sizing.hosts and used["cpu"].nunique() > 1:
        yield f"Each CPU is counted as if all {sizing.hosts[ANY_GROUP]:,} hosts had it."
    if (used["cpu"] == "").any():
        yield "The input names no CPU: the count holds for hosts like the measured ones, and for no others."
    if (used["machine"] == EMULATED).any():
        yield "Emulated machines were measured. Buy nothing on these figures."
