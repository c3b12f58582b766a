"""Sort hosts into pools.

A named pool is split only where a name would mislead: by CPU, and where one config's name stands for different
settings. Hosts without a name form a pool if they are alike in CPU, kernel, configs and workloads.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...mitigations import options
from ..samples.frame import list_distinct
from .layout import label_kernels, normalise_name

# The name of the only pool, if the input says nothing that could name it.
EVERY_HOST = "all hosts"
# The options that a config stands for. None if the input does not say.
Meaning = frozenset[str] | None


@dataclass
class _Machine:
    """A host under one kernel."""

    host: str
    name: str
    likeness: str
    cpu: str
    kernel: str
    # The kernel again, if the host has tables for several.
    kernel_label: str
    machine: str
    baseline: str
    configs: dict[str, Meaning] = field(default_factory=dict)
    workloads: list[str] = field(default_factory=list)

    @property
    def role(self) -> Hashable:
        alike = normalise_name(self.name), normalise_name(self.cpu), self.machine, self.baseline
        if self.name:
            return alike, self.kernel_label
        return alike, self.kernel, self.likeness, frozenset(self.configs), frozenset(self.workloads)


def assign_pools(samples: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return for each row its `pool` (a distinct label), its `pool_id`, and the `pool_name` that the user gave."""
    machines = _list_machines(samples, rows)
    pools = _group_machines(machines)
    pool_id = np.zeros(len(machines), np.int64)
    for number, members in enumerate(pools):
        pool_id[members] = number
    at = pool_id[rows["machine_id"].to_numpy(np.int64)]
    labels = _label_pools([[machines[each] for each in members] for members in pools])
    names = [machines[members[0]].name for members in pools]
    columns = {"pool": pd.Index(labels, dtype=str)[at], "pool_id": at, "pool_name": pd.Index(names, dtype=str)[at]}
    return pd.DataFrame(columns, rows.index)


def find_disputed_configs(rows: pd.DataFrame, all_rows: pd.DataFrame) -> list[str]:
    """Name the configs among `rows` that stand for different settings on different hosts."""
    return _list_disputed((config, meaning) for _, config, meaning in _list_meanings(rows, all_rows))


def _list_disputed(configs: Iterable[tuple[str, Meaning]]) -> list[str]:
    meanings = defaultdict(set)
    for config, meaning in configs:
        meanings[config].add(meaning)
    return [config for config, found in meanings.items() if len(found - {None}) > 1]


def _list_meanings(rows: pd.DataFrame, all_rows: pd.DataFrame) -> Iterable[tuple[int, str, Meaning]]:
    configs = rows.drop_duplicates("member")
    meanings = map(_read_meaning, configs["cmdline"].tolist(), all_rows["cmdline"].iloc[configs["base"]].tolist())
    return zip(configs["machine_id"].tolist(), configs["config"].tolist(), meanings, strict=True)


def _list_machines(samples: pd.DataFrame, rows: pd.DataFrame) -> list[_Machine]:
    names, likeness = _read_names(samples), dict(_list_labels(samples, "likeness"))
    first = rows.drop_duplicates("machine_id")
    labels = first.assign(label=label_kernels(first))[["host", "cpu", "kernel", "label", "machine", "baseline"]]
    machines = [_Machine(host, names.get(host, ""), likeness.get(host, ""), *facts) for host, *facts in labels.values]
    for machine, config, meaning in _list_meanings(rows, rows):
        machines[machine].configs[config] = meaning
    for machine, workload in rows.loc[rows["primary"] & rows["is_baseline"], ["machine_id", "workload"]].values:
        machines[machine].workloads.append(workload)
    return machines


def _list_labels(samples: pd.DataFrame, column: str) -> list[tuple[str, str]]:
    """List the distinct pairs of a host and its label, without the empty labels."""
    if column not in samples or not any(samples[column].cat.categories):
        return []
    return [(host, label) for host, label in list_distinct(samples, ["host", column]).values if label]


def _read_names(samples: pd.DataFrame) -> dict[str, str]:
    names: dict[str, str] = {}
    for host, name in _list_labels(samples, "pool"):
        if normalise_name(names.setdefault(host, name)) != normalise_name(name):
            raise InputError(
                f"the host '{host}' is in two pools, '{names[host]}' and '{name}'. Give each machine its own name in "
                "the column 'host'. If 'pool' is a setting of the benchmark, pass --column parameter=pool",
                code="different-pools",
            )
    return names


@lru_cache(maxsize=4096)
def _read_meaning(cmdline: str, baseline: str) -> Meaning:
    """Keep the mitigation options, and what differs from the baseline. The rest, such as root=, is the host's own."""
    own = set(cmdline.split())
    changed = {f"+{token}" if token in own else f"-{token}" for token in own ^ set(baseline.split())}
    return frozenset({*filter(options.find_effect, own), *changed}) if own else None


def _group_machines(machines: list[_Machine]) -> list[list[int]]:
    """Return each pool's machines, the largest pool first."""
    roles = defaultdict(list)
    for number, machine in enumerate(machines):
        roles[machine.role].append(number)
    pools = defaultdict(list)
    for role, members in roles.items():
        disputed = _list_disputed(pair for each in members for pair in machines[each].configs.items())
        for each in members:
            pools[role, *map(machines[each].configs.get, disputed)].append(each)
    return sorted(pools.values(), key=len, reverse=True)


def _label_pools(pools: list[list[_Machine]]) -> list[str]:
    """Label each pool by its name or else its CPU. Add what tells it from another pool with that label."""
    alike = defaultdict(list)
    for number, (first, *_) in enumerate(pools):
        alike[normalise_name(first.name or first.cpu)].append(number)
    labels = [""] * len(pools)
    for numbers in alike.values():
        first = pools[numbers[0]][0]
        title = first.name or first.cpu
        for number, detail in zip(numbers, _tell_apart([pools[each] for each in numbers]), strict=True):
            own = pools[number]
            alone = EVERY_HOST if len(pools) == 1 < len(own) else _name_hosts(own)
            labels[number] = f"{title} ({detail})" if title and detail else title or detail or alone
    return labels


def _tell_apart(pools: list[list[_Machine]]) -> list[str]:
    traits: Iterable[Callable[[list[_Machine]], str]] = (
        lambda pool: pool[0].cpu or "CPU not given",
        lambda pool: f"kernel {pool[0].kernel}" if len({each.kernel for each in pool}) == 1 and pool[0].kernel else "",
        lambda pool: pool[0].machine,
        lambda pool: "" if pool[0].name else some(pool[0].workloads, 3),
        _name_hosts,
    )
    details = [""] * len(pools)
    for trait in traits:
        by_detail = defaultdict(list)
        for number, detail in enumerate(details):
            by_detail[detail].append(number)
        for numbers in (numbers for numbers in by_detail.values() if len(numbers) > 1):
            found = [trait(pools[number]) for number in numbers]
            if len(set(found)) > 1:
                for number, text in zip(numbers, found, strict=True):
                    details[number] = ", ".join(filter(None, [details[number], text]))
    return details


def _name_hosts(pool: list[_Machine]) -> str:
    return some([machine.host for machine in pool], 2)
