"""Survey a fleet: group its similar hosts, list their open vulnerabilities, and pick a few hosts to measure."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest

from ....module_utils.records.survey import Survey
from ...mitigations import threats
from ...mitigations.parts import FOLLOW_KVM
from ...mitigations.running import add_features, read_state
from ...mitigations.threats import Opening
from ...settings.table import MIN_POOL_HOSTS
from ..samples import machines
from .ranking import Ranking, rank

MOST_POOLS_SUGGESTED = 12


@dataclass(frozen=True)
class Platform:
    """What two hosts must share before the cost on one says anything about the other."""

    cpu: str
    # Family, model and stepping: clouds sell several generations under one name.
    cpu_id: str
    machine: str
    smt: bool | None
    # The status lines of the active mitigations.
    running: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Profile:
    """What the hosts of a group share."""

    platform: Platform
    kernel: str
    microcode: str
    statuses: tuple[tuple[str, str], ...]
    openings: tuple[Opening, ...]


@dataclass(frozen=True)
class Group:
    number: int
    profile: Profile
    hosts: list[str]

    def open_to(self, model: threats.ThreatModel) -> list[Opening]:
        return [opening for opening in self.profile.openings if model.minds(opening)]


@dataclass(frozen=True)
class Pool:
    """The hosts with one sidelab_pool and one CPU. Hosts without that setting form a pool for each platform."""

    label: str
    # Its sidelab_pool, or else its CPU.
    title: str
    groups: list[int]
    hosts: list[str]
    # The hosts that are worth measuring.
    suggested: list[str]


@dataclass(frozen=True)
class Census:
    # The largest first.
    groups: list[Group]
    pools: list[Pool]
    # The hosts that could not be surveyed, each with the reason.
    missing: dict[str, str]
    ranking: Ranking

    @property
    def hosts(self) -> int:
        return sum(len(group.hosts) for group in self.groups)

    @property
    def suggested(self) -> list[Pool]:
        return [pool for pool in self.pools if pool.suggested][:MOST_POOLS_SUGGESTED]


def take(
    surveys: Mapping[str, Survey], failures: Mapping[str, str], controller_boot_id: str | None, names: Mapping[str, str]
) -> Census:
    """Take the census. `names` has each host's sidelab_pool."""
    alike, missing = defaultdict(list), dict(failures)
    for host, survey in surveys.items():
        if survey["state"]["vulnerabilities"]:
            alike[_read_profile(survey)].append(host)
        else:
            missing[host] = "its kernel reports no vulnerability lines, as Linux 4.15 and newer do"
    ranked = sorted(alike.items(), key=lambda group: -len(group[1]))
    groups = [Group(number, profile, hosts) for number, (profile, hosts) in enumerate(ranked, 1)]
    # A run reboots neither a container nor the machine that it runs on.
    bootable = {
        host
        for host, survey in surveys.items()
        if not survey["machine"]["container"] and survey["state"]["boot_id"] != controller_boot_id
    }
    pools = _list_pools(groups, names, bootable)
    return Census(groups, pools, missing, rank([(pool.label, pool.hosts) for pool in pools], surveys))


def _read_profile(survey: Survey) -> Profile:
    machine, state = survey["machine"], add_features(survey["state"], survey["machine"])
    cpu, readings = machine["cpu"], read_state(state)
    platform = Platform(
        cpu["name"],
        "/".join(filter(None, (cpu.get("family"), cpu.get("model"), cpu.get("stepping")))),
        "container" if machine["container"] else machines.classify_machine(machine),
        state["smt_active"],
        # KVM's parts of a status line change as guests start and stop, so they must not split a group.
        tuple((name, each.steady) for name, each in readings.items() if each.running and name not in FOLLOW_KVM),
    )
    return Profile(
        platform,
        state["kernel"] or "",
        ", ".join(state["microcode"]),
        tuple((name, each.status) for name, each in readings.items()),
        tuple(threats.find_openings(state)),
    )


def _list_pools(groups: list[Group], names: Mapping[str, str], bootable: set[str]) -> list[Pool]:
    members: dict[object, dict[int, list[str]]] = defaultdict(dict)
    for group in groups:
        platform = group.profile.platform
        for host in group.hosts:
            name = names.get(host, "").casefold()
            members[(name, platform.cpu, platform.machine) if name else platform].setdefault(group.number, []).append(
                host
            )
    pools = []
    for by_group in members.values():
        hosts = [host for own in by_group.values() for host in own]
        name, cpu = names.get(hosts[0], ""), groups[min(by_group) - 1].profile.platform.cpu
        # The first names in an inventory are often the oldest machines, or share a rack.
        shuffled = [sorted(bootable.intersection(own), key=_shuffle) for own in by_group.values()]
        # A run pools hosts without a name only if their kernel is the same, so those come from one group if they can.
        lined_up = zip_longest(*shuffled) if name else shuffled
        candidates = [host for line in lined_up for host in line if host]
        suggested = candidates[:MIN_POOL_HOSTS]
        if len(candidates) < MIN_POOL_HOSTS:
            suggested = [host for host in hosts if host in bootable][:1]
        pools.append(Pool(f"{name} ({cpu})" if name else cpu, name or cpu, [*by_group], hosts, suggested))
    return sorted(pools, key=lambda pool: -len(pool.hosts))


def _shuffle(host: str) -> bytes:
    return hashlib.sha256(host.encode()).digest()
