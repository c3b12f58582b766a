"""How many more hosts each config takes for the same work."""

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
from ...settings.questions import Sizing
from ..analysis.notes import describe_collapse
from ..analysis.summaries import drop_controls
from ..samples.machines import EMULATED
from . import countable, exposure, headroom
from .groups import ASSUMED, EACH, INVENTORY, Group, has_named_groups, list_groups
from .headroom import Headroom
from .mix_interval import MAX_LOG, compute_mix_spread, compute_spreads
from .study import Study

_WHAT_TO_MEASURE = (
    "Measure the highest throughput, or the time for a fixed amount of work, and make that the primary metric"
)
_NO_HEADROOM = (
    "it changes SMT, so the count ignores the utilisation, and treats the hosts as full. "
    "With SMT, every core can be busy at 50% CPU, so CPU% does not show how much room is left"
)
_NONE_BUSY = (
    "no workload keeps the CPUs busy by itself. Measure one that does, such as all_cpus or your own service, "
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
    # The labels of the pools that its measured hosts are in.
    pools: list[str]
    cpu: str
    kernel: str
    baseline: str
    baseline_is_stock: bool
    hosts: int
    # Where that number comes from. See groups.py.
    hosts_from: str
    hosts_measured: int
    utilisation_pct: float
    target_pct: float
    price: float | None
    currency: str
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


def count_as_asked(study: Study) -> list[Capacity]:
    """Count the hosts for each fleet that the user described. The default is each pool's hosts, fully used."""
    fleets: dict[str, tuple[Sizing | None, list[str]]] = {}
    for host in sorted(study.rows["host"].unique()):
        sizing = study.inquiry.for_host(host).sizing
        fleets.setdefault(repr(sizing), (sizing, []))[1].append(host)
    _, others = fleets.pop(repr(None), (None, []))
    if not fleets:
        return [replace(count(study, Sizing()), asked=False)]
    # Named groups choose their own hosts.
    choose = {key for key, (sizing, _) in fleets.items() if sizing and has_named_groups(sizing)}
    found = [count(study, sizing or Sizing(), () if key in choose else own) for key, (sizing, own) in fleets.items()]
    known = {host for scope in study.scopes.values() if scope.is_counted for host in scope.hosts}
    if not choose and (rest := [host for host in others if host in known]):
        found.append(count(study, Sizing(), rest))
    return found


def count(study: Study, sizing: Sizing, hosts: Collection[str] = ()) -> Capacity:
    """Count the hosts that each config needs, against each host's baseline in `study`."""
    rows = study.rows[study.rows["primary"]]
    if hosts:
        rows = rows[rows["host"].isin(list(hosts))]
    rows = rows.assign(idle=countable.explain_idle(rows, study.dataset), not_work=countable.explain_not_work(rows))
    rows["usable"] = (rows["idle"] == "") & (rows["not_work"] == "")
    groups, common_mix = list_groups(study, sizing, rows), _match_mix(sizing.mix, rows)
    mixes = [
        common_mix if group.terms.mix == sizing.mix else _match_mix(group.terms.mix, rows.loc[group.index])
        for group in groups
    ]
    # A control workload counts only if the mix names it. An idle one is kept so that the notes can name it.
    unless_mixed = pd.Series(rows.index.isin(drop_controls(rows).index), rows.index) | ~rows["usable"]
    kept = [
        group.index[rows.loc[group.index, "workload"].isin(list(mix)) if mix else unless_mixed[group.index]]
        for group, mix in zip(groups, mixes, strict=True)
    ]
    # A group that ran nothing of its mix is kept, so that it can say so.
    kept = [index if len(index) else group.index for group, index in zip(groups, kept, strict=True)]
    unmixed = rows[rows["collapsed"]].drop(np.concatenate(kept), errors="ignore")
    rows = rows.loc[np.concatenate(kept)].assign(group=np.repeat(range(len(groups)), [*map(len, kept)]))
    found = Capacity(sizing, notes=[*_list_notes(rows, groups), *_describe_inventory(study, rows, groups)])
    found.notes += [
        f"The count leaves out {_describe_collapse(own)}." for _, own in unmixed.groupby("config", sort=False)
    ]
    collapsed = rows.groupby([*_PART, "config"])["collapsed"].transform("any")
    pooled = _pool_hosts(rows[rows["usable"] & rows["difference"].notna() & ~collapsed])
    incomplete: dict[str, None] = {}
    is_shared_equally = False
    for key, part in rows.groupby(_PART, sort=False):
        costs, number = pooled.get(key, {}), part["group"].iloc[0]
        names = part.loc[part["usable"], "workload"].unique().tolist()
        common = [name for name in names if costs and all(name in own for own in costs.values())]
        mix = mixes[number] or {name: 1 / len(common) for name in common}
        room = headroom.assess(study.analysis.load_curves, part, mix, groups[number], len(groups) > 1)
        found.needs += _count_needs(study, groups[number], part, costs, mix, room)
        found.notes += [note for note in room.notes if note not in found.notes]
        if common and not mixes[number]:
            incomplete |= dict.fromkeys(name for name in names if name not in common)
            is_shared_equally |= len(common) > 1
    if incomplete:
        found.notes.append(f"Left out where a config has no overhead for it: {some(list(incomplete), 12)}.")
    if is_shared_equally:
        found.notes.append("Where no mix was given, the workloads have equal shares.")
    return found


def _describe_collapse(rows: pd.DataFrame) -> str:
    config, metric = rows[["config", "metric"]].iloc[0]
    return f"{some(rows['workload'].unique().tolist())} under '{config}', where {describe_collapse(metric)}"


def _describe_inventory(study: Study, rows: pd.DataFrame, groups: list[Group]) -> Iterator[str]:
    counted = rows[rows["group"].isin([at for at, group in enumerate(groups) if group.source == INVENTORY])]
    scopes = {scope.name.casefold(): scope for scope in map(study.scopes.__getitem__, counted["pool"].unique())}
    for scope in (scope for scope in scopes.values() if scope.unsurveyed):
        which = f"The run did not survey {some(scope.unsurveyed, 3)} of {scope.name}"
        if scope.has_whole_name:
            yield f"{which}. The count assumes the same CPU there."
        else:
            yield f"{which}, whose hosts differ. They are NOT counted: give each part's size with --hosts."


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
        own = rows[rows["workload"] == known[name.casefold()]]
        if (own["idle"] != "").all():
            raise InputError(
                f"the mix names '{name}', which leaves CPUs idle: {own['idle'].iloc[0]}. Take it out of the mix",
                code="idle-workload",
            )
        if (own["not_work"] != "").all():
            metric, reason = own[["metric", "not_work"]].iloc[0]
            raise InputError(
                f"the mix names '{name}', whose {metric} cannot be used to count hosts: {reason}. {_WHAT_TO_MEASURE}",
                code="not-work",
            )
    return {known[name.casefold()]: share for name, share in mix.items()}


def _pool_hosts(rows: pd.DataFrame) -> dict[Any, dict[str, dict[str, np.ndarray]]]:
    """Return the hosts' mean time factor and its bounds, by `_PART`, config and workload."""
    by = rows.assign(factor=np.exp(rows["difference"].clip(upper=MAX_LOG))).groupby([*_PART, "config", "workload"])
    centre = by["factor"].mean()
    spread = compute_spreads(rows, by.ngroup(), len(centre))
    found: dict[Any, dict[str, dict[str, np.ndarray]]] = {}
    for key, figures in zip(centre.index, np.column_stack([centre, centre / spread, centre * spread]), strict=True):
        found.setdefault(key[:-2], {}).setdefault(key[-2], {})[key[-1]] = figures
    return found


def _count_needs(
    study: Study,
    group: Group,
    part: pd.DataFrame,
    pooled: dict[str, dict[str, np.ndarray]],
    mix: dict[str, float],
    room: Headroom,
) -> Iterator[Need]:
    first, measured, terms, hosts = part.iloc[0], part["host"].unique().tolist(), group.terms, group.hosts
    machines = list(dict.fromkeys(zip(part["host"], part["kernel"], strict=True)))
    firsts = part.drop_duplicates("member")[["host", "kernel", "config", "cmdline", "base"]]
    compared = part[part["usable"] & part["difference"].notna() & ~part["is_baseline"] & part["workload"].isin([*mix])]
    # A count is as thin as its least measured workload.
    fewest = compared.groupby(["config", "workload"])["host"].nunique().groupby("config").min().to_dict()
    not_run = [name for name in mix if name not in set(part["workload"])]
    for config in part["config"].unique():
        own = pooled.get(config, {})
        lacking = [name for name in mix if name not in own]
        factors, note = np.full(3, np.nan), f"no usable overhead for {some(lacking)}" if lacking else ""
        if len(collapsed := part[part["collapsed"] & (part["config"] == config)]):
            note = f"no number of hosts is enough for {_describe_collapse(collapsed)}"
        elif not_run:
            note = (
                f"the mix names {some(not_run)}, which {some(measured)} did not run. "
                f"Leave the mix out, or give the group its own, as in --mix '{group.name}={first['workload']}=1'"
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
            factors = np.sum([share * own[name] for name, share in room.weights.items()], axis=0)
            spread = compute_mix_spread(compared[compared["config"] == config], room.weights)
            if not np.isnan(spread):
                factors[1:] = factors[0] / spread, factors[0] * spread
            note = "no interval, because that needs repeated trials that vary" if np.isnan(factors[1]) else ""
        pairs = firsts[firsts["config"] == config]
        load = room.load
        no_headroom = (
            load < 1
            and not room.is_measured
            and any(_changes_smt(study, row, study.rows.loc[row["base"]]) for row in pairs.to_dict("records"))
        )
        if no_headroom and not np.isnan(factors[0]):
            note = ". ".join(filter(None, [_NO_HEADROOM, note[:1].upper() + note[1:]]))
        # Assuming full hosts enlarges both costs and savings. To be safe, assume it for costs only.
        extra, low, high = (_count_extra(hosts, 1 if no_headroom and each > 1 else load, each) for each in factors)
        needed = _count_needed(hosts, load * factors[0])
        yield Need(
            config=config,
            group=group.name,
            pools=part["pool"].unique().tolist(),
            cpu=first["cpu"],
            kernel=first["kernel_label"],
            baseline=first["baseline"],
            baseline_is_stock=all(study.stock_configs.get(host) == first["baseline"] for host in measured),
            hosts=hosts,
            hosts_from=group.source,
            hosts_measured=fewest.get(config) or compared["host"].nunique() or len(measured),
            utilisation_pct=terms.utilisation_pct,
            target_pct=terms.target_pct,
            price=terms.price,
            currency=terms.currency,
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


def _list_notes(rows: pd.DataFrame, groups: list[Group]) -> Iterator[str]:
    left_out = defaultdict(list)
    for workload, own in rows.groupby("workload", sort=False):
        if len(left := own[own["idle"] != ""]):
            where = f" on {some(left['host'].unique().tolist())}" if len(left) < len(own) else ""
            left_out[left["idle"].iloc[0]].append(f"{workload}{where}")
    if left_out:
        listed = "; ".join(f"{some(workloads, 12)} ({reason})" for reason, workloads in left_out.items())
        yield f"Left out for leaving CPUs idle: {listed}."
    used = rows[rows["usable"]]
    if len(used):
        for reason in filter(None, rows["not_work"].unique()):
            names = rows.loc[rows["not_work"] == reason, "workload"].unique().tolist()
            yield f"Left out for its primary metric: {some(names, 12)} ({reason})."
    if len(groups) > 1 and (alike := [group for group in groups if group.source in (EACH, ASSUMED)]):
        which = "Each pool" if len(alike) == len(groups) else some([group.name for group in alike])
        yield f"{which} is counted as if it had {alike[0].hosts:,} hosts."
    if len(shared := rows.drop_duplicates(["group", "machine_id"]).loc[lambda each: each["machine_id"].duplicated()]):
        yield f"Some measured hosts stand for more than one group: {some(shared['host'].unique().tolist())}."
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
