"""Which hosts each pool has, and for which of them its result speaks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ...settings.table import MIN_POOL_HOSTS
from ..analysis.layout import normalise_name
from ..evidence.dataset import Dataset


@dataclass(frozen=True)
class Scope:
    label: str
    # As the user gave it, or empty.
    name: str
    cpu: str
    # Its name or else its CPU, unless another set of hosts has the same. It is then the label.
    title: str
    # The hosts that have samples, and those of them that have an overhead.
    hosts: list[str]
    compared: list[str]
    # By config and workload, the hosts of each result that has too few to speak for the pool, although others do.
    thin: dict[tuple[str, str], list[str]]
    # The hosts that were planned, but not needed.
    standby: list[str]
    # The inventory's hosts with this name that the run did not survey.
    unsurveyed: list[str]
    # False if the name covers several pools, so that nothing tells which one an unsurveyed host belongs to.
    has_whole_name: bool
    # Whether `size` is the pool's size in the inventory.
    is_counted: bool

    @property
    def members(self) -> list[str]:
        return [*self.hosts, *self.standby]

    @property
    def size(self) -> int:
        return len(self.members) + (len(self.unsurveyed) if self.has_whole_name else 0)

    @property
    def speaks_for_pool(self) -> bool:
        return self.measured >= MIN_POOL_HOSTS and not self.thin

    @property
    def measured(self) -> int:
        return len(self.compared)

    def for_configs(self, typed: Sequence[str]) -> "Scope":
        wanted = {*map(normalise_name, typed)}
        return replace(self, thin={key: hosts for key, hosts in self.thin.items() if key[0].casefold() in wanted})


def list_scopes(rows: pd.DataFrame, dataset: Dataset) -> dict[str, Scope]:
    """Return each pool's scope by its label, the largest pool first."""
    hosts, facts = defaultdict(list), {}
    machines = rows.drop_duplicates("machine_id").sort_values("pool_id", kind="stable")
    for label, host, name, cpu in machines[["pool", "host", "pool_name", "cpu"]].to_numpy():
        hosts[label].append(host)
        facts[label] = name, cpu, (bool(name), normalise_name(name or cpu))
    compared = rows[~rows["is_baseline"] & (rows["difference"].notna() | rows["counted"])]
    measured = compared.drop_duplicates("machine_id").groupby("pool")["host"].agg(list).to_dict()
    primary = compared[compared["primary"] & (compared["pool"].map(measured).map(len) >= MIN_POOL_HOSTS)]
    few = primary[primary.groupby(["pool", "config", "workload"])["host"].transform("size") < MIN_POOL_HOSTS]
    thin: dict[str, dict[tuple[str, str], list[str]]] = defaultdict(dict)
    for label, config, workload, host in few[["pool", "config", "workload", "host"]].to_numpy():
        thin[label].setdefault((config, workload), []).append(host)
    # With sidelab_kernels, one set of hosts is a pool under each kernel.
    host_sets = defaultdict(set)
    for label, (*_, title) in facts.items():
        host_sets[title].add(frozenset(hosts[label]))
    standby, unsurveyed = defaultdict(list), defaultdict(list)
    for host, record in dataset.hosts.items():
        if record.standby and record.pool:
            standby[record.pool.key].append(host)
    for host, name in dataset.inventory.items():
        if host not in dataset.hosts or dataset.hosts[host].survey is None:
            unsurveyed[normalise_name(name)].append(host)
    found = {}
    for label, (name, cpu, title) in facts.items():
        records = [dataset.hosts[host] for host in hosts[label] if host in dataset.hosts]
        keys = {record.pool.key: None for record in records if record.pool}
        idle, is_whole = [host for key in keys for host in standby[key]], len(host_sets[title]) == 1
        # Without a name, only a run over the whole fleet has seen all the hosts that are alike.
        is_seen = not unsurveyed[""] and len(hosts[label]) + len(idle) >= MIN_POOL_HOSTS
        found[label] = Scope(
            label=label,
            name=name,
            cpu=cpu,
            title=(name or cpu) if is_whole else label,
            hosts=hosts[label],
            compared=measured.get(label, []),
            thin=thin[label],
            standby=idle,
            unsurveyed=unsurveyed[normalise_name(name)] if name else [],
            has_whole_name=is_whole,
            is_counted=hosts[label][0] in dataset.inventory and (bool(name) or is_seen),
        )
    return found
