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
from ..analysis.statistics import compute_t_quantile
from ..analysis.summaries import drop_controls
from ..samples.machines import EMULATED
from . import countable, exposure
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
_SMT_OFF_IN_COMMAND_LINE = re.compile(r"nosmt|(?:smt|hyper.?thread\w*|logicalproc\w*)=(?:off|disabled?)", re.IGNORECASE)
_SMT_IN_NAME = re.compile(r"smt|hyper.?thread|(?<![a-z])(?:no)?ht(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Need:
    """The hosts that one config needs in one group. A figure that cannot be counted is None."""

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
    # How many of today's hosts are left over at the target utilisation. Negative if hosts are lacking.
    spare_hosts: int | None
    # The vulnerabilities that the config opens against the baseline, on any of the measured hosts.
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
        """Sum each config's figures over the named groups. Leave out a config unless every group has it once."""
        found: dict[str, list[int | None]] = {}
        for config in dict.fromkeys(need.config for need in self.needs) if len(self.sizing.hosts) > 1 else []:
            own = [need for need in self.needs if need.config == config]
            if sorted(need.group for need in own) == sorted(self.sizing.hosts):
                columns = zip(*(need.figures for need in own), strict=True)
                found[config] = [None if None in column else sum(column) for column in columns]
        return found


def count_as_asked(study: Study) -> list[Capacity]:
    """Count the hosts for each fleet that the user described. The default is 100 fully used hosts."""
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
    """Count the hosts that each config needs, against each host's baseline in `study`."""
    rows = study.rows[study.rows["primary"]]
    if hosts:
        rows = rows[rows["host"].isin(list(hosts))]
    rows = rows.assign(idle=countable.explain_idle(rows, study.dataset), not_work=countable.explain_not_work(rows))
    rows["usable"] = (rows["idle"] == "") & (rows["not_work"] == "")
    mix = _match_mix(sizing.mix, rows)
    # A control workload counts only if the mix names it. An idle one is kept so that the notes can name it.
    kept = rows["workload"].isin(list(mix)) if mix else rows.index.isin(drop_controls(rows).index) | ~rows["usable"]
    rows = _assign_groups(rows[kept], sizing)
    found = Capacity(sizing, notes=list(_list_notes(rows, sizing)))
    pooled = _pool_hosts(rows[rows["usable"] & rows["difference"].notna()])
    incomplete: dict[str, None] = {}
    for key, part in rows.groupby(_PART, sort=False):
        costs = pooled.get(key, {})
        names = part.loc[part["usable"], "workload"].unique().tolist()
        common = [name for name in names if costs and all(name in own for own in costs.values())]
        found.needs += _count_needs(study, sizing, part, costs, mix or {name: 1 / len(common) for name in common})
        if common and not mix:
            incomplete |= dict.fromkeys(name for name in names if name not in common)
    if incomplete:
        found.notes.append(f"Left out where a config has no overhead for it: {some(list(incomplete), 12)}.")
    if not mix and any(len(need.mix) > 1 for need in found.needs):
        found.notes.append("No mix was given, so the workloads have equal shares.")
    return found


def _count_needed(hosts: int, factor: float) -> int | None:
    # Round first, or a floating-point error could add a whole host.
    return math.ceil(round(hosts * factor, 6)) if hosts * factor < 1e15 else None


def _count_extra(hosts: int, load: float, factor: float) -> int | None:
    today, needed = _count_needed(hosts, load), _count_needed(hosts, load * factor)
    return None if today is None or needed is None else needed - today


def _match_mix(mix: dict[str, float], rows: pd.DataFrame) -> dict[str, float]:
    """Spell the workloads of the mix as they were measured. Refuse those that cannot be used to count hosts."""
    known = {name.casefold(): name for name in rows["workload"].unique()}
    for name in mix:
        if name.casefold() not in known:
            raise InputError(
                f"the mix names '{name}', which was not measured. {choices_hint(name, known.values())}",
                code="unknown-workload",
            )
        why = rows.loc[rows["workload"] == known[name.casefold()], "idle"]
        if (why != "").all():
            raise InputError(
                f"the mix names '{name}', which leaves CPUs idle: {why.iloc[0]}. Take it out of the mix",
                code="idle-workload",
            )
        own = rows[rows["workload"] == known[name.casefold()]]
        if (own["not_work"] != "").all():
            metric, reason = own[["metric", "not_work"]].iloc[0]
            raise InputError(
                f"the mix names '{name}', whose {metric} cannot be used to count hosts: {reason}. {_WHAT_TO_MEASURE}",
                code="not-work",
            )
    return {known[name.casefold()]: share for name, share in mix.items()}


def _assign_groups(rows: pd.DataFrame, sizing: Sizing) -> pd.DataFrame:
    if ANY_GROUP in sizing.hosts:
        return rows.assign(group=rows["cpu"], hosts=sizing.hosts[ANY_GROUP])
    return pd.concat(rows[_find_members(name, rows)].assign(group=name, hosts=n) for name, n in sizing.hosts.items())


def _find_members(group: str, rows: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the rows of a group. Its name matches host names, or else the words in a CPU's name."""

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
            f"Measure a host of that group. Measured: {measured}",
            code="unknown-group",
        )
    if len(met) > 1:
        raise InputError(
            f"the group '{group}' has several CPUs: {some(met)}. Give each its own number of hosts", code="mixed-cpus"
        )
    return members


def _pool_hosts(rows: pd.DataFrame) -> dict[Any, dict[str, dict[str, np.ndarray]]]:
    """Return the hosts' mean time factor and its bounds, by `_PART`, config and workload."""
    variance = rows["error"] ** 2
    terms = rows.assign(factor=np.exp(rows["difference"].clip(upper=600)), v=variance, w=variance**2 / rows["df"])
    by = terms.groupby([*_PART, "config", "workload"], sort=False)
    hosts, total = by.size(), by["v"].sum().where(by["v"].count() == by.size())
    # Two errors add up: the noise of the trials, and the spread between hosts, as not all hosts were measured.
    within = compute_t_quantile((total**2 / by["w"].sum()).to_numpy(float)) * np.sqrt(total) / hosts
    excess = (by["difference"].var() - total / hosts).clip(lower=0)
    between = (compute_t_quantile(np.asarray(hosts - 1, np.float64)) * np.sqrt(excess / hosts)).fillna(0)
    spread, centre = np.exp(np.minimum(np.hypot(within, between), 600)), by["factor"].mean()
    found: dict[Any, dict[str, dict[str, np.ndarray]]] = {}
    for key, figures in zip(centre.index, np.column_stack([centre, centre / spread, centre * spread]), strict=True):
        found.setdefault(key[:-2], {}).setdefault(key[-2], {})[key[-1]] = figures
    return found


def _count_needs(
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
            # The sum of the bounds is valid however the workloads' errors are correlated.
            factors = np.sum([share * own[name] for name, share in mix.items()], axis=0)
            note = "no interval, for want of repeated trials that vary" if np.isnan(factors[1]) else ""
        pairs = firsts[firsts["config"] == config]
        load, hosts = sizing.utilisation_pct / sizing.target_pct, int(first["hosts"])
        no_headroom = load < 1 and any(
            _changes_smt(study, row, study.rows.loc[row["base"]]) for row in pairs.to_dict("records")
        )
        if no_headroom and not np.isnan(factors[0]):
            note = ". ".join(filter(None, [_NO_HEADROOM, note[:1].upper() + note[1:]]))
        # Assuming full hosts enlarges both costs and savings. To be safe, assume it for costs only.
        extra, low, high = (_count_extra(hosts, 1 if no_headroom and each > 1 else load, each) for each in factors)
        needed = _count_needed(hosts, load * factors[0])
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
            opens=_list_opened(study, machines, config, first["baseline"]),
            note=note,
        )


def _list_opened(study: Study, machines: list[tuple[str, str]], config: str, baseline: str) -> list[str] | None:
    known = ((study.exposure_at(*machine, config), study.exposure_at(*machine, baseline)) for machine in machines)
    pairs = {(own, base): None for own, base in known if own and base}
    found = (title for own, base in pairs for title in exposure.list_titles(own.opens(base)))
    return list(dict.fromkeys(found)) if pairs else None


def _list_notes(rows: pd.DataFrame, sizing: Sizing) -> Iterator[str]:
    left_out = defaultdict(list)
    for workload, own in rows.groupby("workload", sort=False):
        if len(left := own[own["idle"] != ""]):
            where = f" on {some(left['host'].unique().tolist())}" if len(left) < len(own) else ""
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


def _changes_smt(study: Study, row: Any, baseline: Any) -> bool:
    """Tell whether a config changes SMT, which makes CPU% a poor guide to headroom.

    A run has the proven states. A samples CSV has only command lines and names.
    """
    if record := study.dataset.hosts.get(row["host"]):
        states = [record.states.get(record.config_at(each["kernel"], each["config"])) for each in (row, baseline)]
        return len({bool(state["smt_active"]) for state in states if state}) > 1
    if len({bool(_SMT_OFF_IN_COMMAND_LINE.search(each["cmdline"])) for each in (row, baseline)}) > 1:
        return True
    return row["config"] != baseline["config"] and any(_SMT_IN_NAME.search(each["config"]) for each in (row, baseline))
