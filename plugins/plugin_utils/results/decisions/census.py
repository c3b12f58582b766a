"""A fleet as it runs today: its like hosts, what is open on them, and the few that can stand for the rest."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...mitigations import threats
from ...mitigations.parts import FOLLOW_KVM
from ...mitigations.running import add_features, read_state
from ...mitigations.threats import Opening
from ..samples import machines

MOST_SUGGESTED = 12
Survey = Mapping[str, Any]


@dataclass(frozen=True)
class Platform:
    """What hosts must share for one's cost to say something of the others'."""

    cpu: str
    # Family, model and stepping: clouds sell several generations under one name.
    cpu_id: str
    machine: str
    smt: bool | None
    # The lines of the mitigations that run.
    running: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Likeness:
    """What the hosts of a group share."""

    platform: Platform
    kernel: str
    microcode: str
    statuses: tuple[tuple[str, str], ...]
    openings: tuple[Opening, ...]


@dataclass(frozen=True)
class Group:
    number: int
    likeness: Likeness
    hosts: list[str]

    def open_to(self, model: threats.ThreatModel) -> list[Opening]:
        return [opening for opening in self.likeness.openings if model.minds(opening)]


@dataclass(frozen=True)
class Suggestion:
    host: str
    groups: list[int]
    stands_for: int


@dataclass(frozen=True)
class Census:
    # The largest first.
    groups: list[Group]
    suggestions: list[Suggestion]
    # By host, why nothing is known of it.
    missing: dict[str, str]

    @property
    def hosts(self) -> int:
        return sum(len(group.hosts) for group in self.groups)


def take(surveys: Mapping[str, Survey], failures: Mapping[str, str], controller_boot_id: str | None) -> Census:
    alike, missing = defaultdict(list), dict(failures)
    for host, survey in surveys.items():
        if survey["state"]["vulnerabilities"]:
            alike[_likeness(survey)].append(host)
        else:
            missing[host] = "its kernel reports no vulnerability lines, as Linux 4.15 and newer do"
    ranked = sorted(alike.items(), key=lambda group: -len(group[1]))
    groups = [Group(number, likeness, hosts) for number, (likeness, hosts) in enumerate(ranked, 1)]
    # A run reboots neither a container nor the machine that it runs on.
    bootable = {
        host
        for host, survey in surveys.items()
        if not survey["machine"]["container"] and survey["state"]["boot_id"] != controller_boot_id
    }
    return Census(groups, _suggestions(groups, bootable), missing)


def _likeness(survey: Survey) -> Likeness:
    machine, state = survey["machine"], add_features(survey["state"], survey["machine"])
    readings = read_state(state)
    platform = Platform(
        machine["cpu"]["name"],
        "/".join(filter(None, map(machine["cpu"].get, ("family", "model", "stepping")))),
        "container" if machine["container"] else machines.kind_of(machine),
        state["smt_active"],
        # KVM's parts of a line come and go with the guests, and would split hosts by the hour.
        tuple((name, each.steady) for name, each in readings.items() if each.running and name not in FOLLOW_KVM),
    )
    return Likeness(
        platform,
        state["kernel"] or "",
        ", ".join(state["microcode"]),
        tuple((name, each.status) for name, each in readings.items()),
        tuple(threats.find_openings(state)),
    )


def _suggestions(groups: list[Group], bootable: set[str]) -> list[Suggestion]:
    """One host for each platform, from its largest group."""
    platforms = defaultdict(list)
    for group in groups:
        platforms[group.likeness.platform].append(group)
    found = []
    for members in platforms.values():
        hosts = [host for group in members for host in group.hosts]
        if chosen := next((host for host in hosts if host in bootable), None):
            found.append(Suggestion(chosen, [group.number for group in members], len(hosts)))
    return sorted(found, key=lambda suggestion: -suggestion.stands_for)[:MOST_SUGGESTED]
