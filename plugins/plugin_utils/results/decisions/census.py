"""Survey a fleet: group its similar hosts, list their open vulnerabilities, and pick a few hosts to measure."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ....module_utils.records import Survey
from ...mitigations import threats
from ...mitigations.parts import FOLLOW_KVM
from ...mitigations.running import add_features, read_state
from ...mitigations.threats import Opening
from ..samples import machines

MOST_SUGGESTED = 12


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
class Suggestion:
    host: str
    groups: list[int]
    stands_for: int


@dataclass(frozen=True)
class Census:
    # The largest first.
    groups: list[Group]
    suggestions: list[Suggestion]
    # The hosts that could not be surveyed, each with the reason.
    missing: dict[str, str]

    @property
    def hosts(self) -> int:
        return sum(len(group.hosts) for group in self.groups)


def take(surveys: Mapping[str, Survey], failures: Mapping[str, str], controller_boot_id: str | None) -> Census:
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
    return Census(groups, _suggest_hosts(groups, bootable), missing)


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


def _suggest_hosts(groups: list[Group], bootable: set[str]) -> list[Suggestion]:
    """Pick one host for each platform, from the platform's largest group."""
    platforms = defaultdict(list)
    for group in groups:
        platforms[group.profile.platform].append(group)
    found = []
    for members in platforms.values():
        hosts = [host for group in members for host in group.hosts]
        if chosen := next((host for host in hosts if host in bootable), None):
            found.append(Suggestion(chosen, [group.number for group in members], len(hosts)))
    return sorted(found, key=lambda suggestion: -suggestion.stands_for)[:MOST_SUGGESTED]
