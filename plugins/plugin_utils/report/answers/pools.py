"""Each config's overhead in each pool, and the hosts that it speaks for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from ...common.text import count, some
from ...results.decisions.scopes import Scope
from ...results.decisions.study import Study
from ...settings.table import MIN_POOL_HOSTS
from .. import fleet, notation
from ..findings import CAUTION, Finding
from ..tables import Table, list_json_rows, list_rows
from .section import MOST_POOLS, Section, build_table

KEY = "by_pool"
FIELDS = ["pool", "hosts", "config", "baseline", "workload", "metric"]
FIGURES = ["overhead_pct", "ci_low_pct", "ci_high_pct", "p_adjusted", "verdict"]
_NUMBERS = ("Hosts", "Overhead (%)", "95% interval")
_MISS = 0.05


def is_worth_showing(study: Study) -> bool:
    """Without a name, a pool of one host says nothing that the host's own tables do not."""
    return any(scope.name or scope.size > 1 for scope in study.scopes.values())


def build_section(study: Study) -> Section:
    pools, scopes = study.analysis.pools, list(study.scopes.values())
    overall = pools.summaries[~pools.summaries["is_baseline"]]
    compared = pools.rows[~pools.rows["is_baseline"] & pools.rows["primary"]]
    rows = pd.concat([overall[overall["workloads"] > 1], compared], join="inner")
    shown = [scope for scope in scopes if scope.measured][:MOST_POOLS]
    reach = list(describe_reach(scopes))
    notes = [*reach, *_list_notes(study, scopes)]
    if len(scopes) > MOST_POOLS:
        notes.append(f"overhead.json has all {len(scopes):,} pools.")
    members = [
        {"pool": scope.label, "name": scope.name or None, "cpu": scope.cpu or None, "size": scope.size}
        | {"measured": scope.hosts, "not_needed": scope.standby, "not_surveyed": scope.unsurveyed}
        | {"speaks_for_pool": scope.speaks_for_pool}
        for scope in scopes
    ]
    return Section(
        KEY,
        "About the pools",
        ["A pool's overhead is the mean over its hosts, and its interval includes how they differ."],
        [_tabulate(scope, rows[rows["pool"] == scope.label]) for scope in shown],
        notes,
        {
            "members": members,
            "summaries": list_json_rows(overall[[*FIELDS[:4], "workloads", *FIGURES]]),
            "notes": notes,
        },
        [Finding(CAUTION, text) for text in reach],
    )


def describe_reach(scopes: Iterable[Scope]) -> Iterator[str]:
    """Say where the results may not hold for hosts that were not measured."""
    scopes = [scope for scope in scopes if scope.measured]
    if few := [scope for scope in scopes if scope.measured < MIN_POOL_HOSTS]:
        hosts = list(dict.fromkeys(host for scope in few for host in scope.compared))
        where = "The result" if len(scopes) == 1 else f"For {some([scope.label for scope in few])}, the result"
        yield (
            f"{where} speaks only for the measured {'host' if len(hosts) == 1 else 'hosts'}, {some(hosts)}. "
            f"It takes {MIN_POOL_HOSTS} hosts to speak for a pool."
        )
    for scope in [each for each in scopes if each.thin][:MOST_POOLS]:
        results = [f"'{config}' at {workload} ({some(hosts)})" for (config, workload), hosts in scope.thin.items()]
        yield f"In {scope.label}, too few hosts ran {some(results)}. Each speaks only for the measured hosts."
    unseen = [
        f"{'one host' if missed == 1 else f'{missed:,} hosts or fewer'} in {scope.label} "
        f"({scope.measured:,} of {scope.size:,} hosts measured)"
        for scope in scopes
        if MIN_POOL_HOSTS <= scope.measured < scope.size and (missed := count_missable(scope.measured, scope.size))
    ]
    if unseen:
        yield (
            f"Some unmeasured hosts could suffer far more than the sample: {some(unseen, MOST_POOLS)}. "
            "To rule that out, measure every host with sidelab_rounds: 1."
        )


def count_missable(measured: int, size: int) -> int:
    """Return the most hosts that a random sample misses altogether with a chance of 5% or more."""
    hosts, chance = 0, 1.0
    while (chance := chance * (size - measured - hosts) / (size - hosts)) >= _MISS:
        hosts += 1
    return hosts


def _list_notes(study: Study, scopes: list[Scope]) -> Iterator[str]:
    by_name: dict[str, list[Scope]] = defaultdict(list)
    for scope in scopes:
        if scope.name and not scope.has_whole_name:
            by_name[scope.name.casefold()].append(scope)
    for split in list(by_name.values())[:MOST_POOLS]:
        why = "CPUs" if len({scope.cpu for scope in split}) == len(split) else "CPUs, kind of machine or configs"
        labels = some([scope.label for scope in split])
        yield f"The hosts of {split[0].name} differ in their {why}, and are kept apart: {labels}."
    for scope in scopes[:MOST_POOLS]:
        records = (study.dataset.hosts[host] for host in scope.hosts if host in study.dataset.hosts)
        if end := next((record.sampling_end for record in records if record.sampling_end), None):
            spared = f" {count(len(scope.standby), 'host')} never left service." if scope.standby else ""
            yield f"In {scope.label}, the trials stopped because {end}.{spared}"
    if any(not scope.cpu and not scope.name and scope.size > 1 for scope in scopes):
        yield "The input names no CPU, so hosts with the same workloads count as alike. Add a column 'pool' or 'cpu'."


def _tabulate(scope: Scope, rows: pd.DataFrame) -> Table:
    lines = [
        {
            "Configuration": row["config"],
            "Workload": fleet.label_workload(row["workload"]),
            "Hosts": f"{row['hosts']:,}",
            "Overhead (%)": notation.format_percent(row["overhead_pct"]),
            "95% interval": notation.format_interval(row["ci_low_pct"], row["ci_high_pct"]),
            "Verdict": row["verdict"],
        }
        for row in list_rows(rows)
    ]
    share = count(scope.size, "host") if scope.measured == scope.size else f"{scope.measured:,} of {scope.size:,} hosts"
    return build_table(f"Pool {scope.label}: {share}, against '{rows['baseline'].iloc[0]}'", lines, numbers=_NUMBERS)
