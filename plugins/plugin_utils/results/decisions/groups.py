"""The groups of hosts that capacity is counted for: the pools, or the groups that the user names."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...common.values import choices_hint
from ...settings.questions import ANY_GROUP, Sizing
from ..analysis.membership import find_disputed_configs
from .study import Study

ASSUMED_HOSTS = 100
# Where a group's number of hosts comes from. `EACH` is one number that the user gave for every group.
NAMED, INVENTORY, EACH, ASSUMED = "named", "inventory", "each", "assumed"


@dataclass(frozen=True)
class Group:
    name: str
    # Its rows in the study.
    index: "pd.Index[int]"
    hosts: int
    source: str
    terms: Sizing


def has_named_groups(sizing: Sizing) -> bool:
    return bool(sizing.hosts) and ANY_GROUP not in sizing.hosts


def list_groups(study: Study, sizing: Sizing, rows: pd.DataFrame) -> list[Group]:
    named = has_named_groups(sizing)
    groups = list((_list_named_groups if named else _list_pools)(study, sizing, rows))
    used = {id(group.terms) for group in groups}
    known = [group.name for group in groups]
    if not named:
        # Hosts may share one setting that names the pools of others.
        known = [name for scope in study.scopes.values() for name in (scope.name, scope.title) if name]
    for name, terms in sizing.groups.items():
        if id(terms) not in used and name.casefold() not in map(str.casefold, known):
            raise InputError(
                f"a mix, utilisation, target or price is given for '{name}', which is not counted. "
                + choices_hint(name, {*known}),
                code="unknown-group",
            )
    return groups


def _list_pools(study: Study, sizing: Sizing, rows: pd.DataFrame) -> Iterator[Group]:
    # With sidelab_kernels, one title has a pool for each kernel.
    titles = rows["pool"].map({label: scope.title for label, scope in study.scopes.items()})
    for title, own in rows.groupby(titles, sort=False):
        scope = study.scopes[own["pool"].iloc[0]]
        hosts, source = (scope.size, INVENTORY) if scope.is_counted else (ASSUMED_HOSTS, ASSUMED)
        if sizing.hosts:
            hosts, source = sizing.hosts[ANY_GROUP], EACH
        yield Group(str(title), own.index, hosts, source, sizing.for_group(scope.title, scope.name))


def _list_named_groups(study: Study, sizing: Sizing, rows: pd.DataFrame) -> Iterator[Group]:
    for name, hosts in sizing.hosts.items():
        own = rows[_find_members(name, rows)]
        if disputed := find_disputed_configs(own, study.rows):
            raise InputError(
                f"in the group '{name}', the config '{disputed[0]}' stands for different settings on different hosts. "
                f"Give each of these pools its own number of hosts: {some(own['pool'].unique().tolist())}",
                code="mixed-configs",
            )
        yield Group(name, own.index, hosts, NAMED, sizing.for_group(name, own["pool_name"].iloc[0]))


def _find_members(group: str, rows: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the rows of a group. Its name matches a pool, or else host names, or else the words in a CPU's name."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.casefold()))

    typed, cpus = group.casefold(), rows["cpu"].unique().tolist()
    hosts = [h for h in rows["host"].unique() if h.casefold() == typed or fnmatch.fnmatchcase(h.casefold(), typed)]
    alike = [cpu for cpu in cpus if words(cpu) == words(group)] or [cpu for cpu in cpus if words(cpu) > words(group)]
    members = rows["host"].isin(hosts) if hosts else rows["cpu"].isin(alike if words(group) else [])
    if (in_pool := (rows["pool_name"].str.casefold() == typed) | (rows["pool"].str.casefold() == typed)).any():
        members = in_pool
    if not members.any():
        pools = rows.loc[rows["pool_name"] != "", "pool"].unique().tolist()
        measured = some([*pools, *filter(None, cpus)] or rows["host"].unique().tolist(), 10)
        raise InputError(
            f"no measured pool, host or CPU is named '{group}', and one CPU's overhead says nothing about another's. "
            f"Measure a host of that group. Measured: {measured}",
            code="unknown-group",
        )
    if len(met := rows.loc[members, "cpu"].str.casefold().unique()) > 1:
        pools = [f"'{pool}'" for pool in rows.loc[members, "pool"].unique()]
        raise InputError(
            f"the group '{group}' has {len(met)} CPUs. Give each of these its own number of hosts: {some(pools, 10)}",
            code="mixed-cpus",
        )
    return members
