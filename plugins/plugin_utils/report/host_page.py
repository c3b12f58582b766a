"""The hosts' part of report.html."""

from collections import defaultdict
from dataclasses import dataclass

from . import dots, host_facts
from .content import Content
from .dots import Dots
from .host_facts import StateTable
from .hosts import HostSection, describe_gap
from .overheads import describe_standout
from .tables import Table

# More hosts than this start folded.
MOST_OPEN = 3


@dataclass(frozen=True)
class HostPart:
    section: HostSection
    tables: list[tuple[Table, Dots | None]]
    hardware: list[tuple[str, str]]
    states: StateTable | None
    # An earlier host with exactly the same table of states. In a fleet, most hosts have one.
    states_as: str | None
    standouts: list[str]
    gaps: list[str]


@dataclass(frozen=True)
class Hosts:
    # By the pool's name and CPU.
    groups: dict[str, list[HostPart]]
    troubled: list[HostPart]
    anchors: dict[str, str]

    @property
    def are_unfolded(self) -> bool:
        return len(self.anchors) <= MOST_OPEN


def build(content: Content) -> Hosts:
    parts = _build_parts(content)
    headings: dict[str, str] = {}
    for scope in content.study.scopes.values():
        heading = scope.title if scope.cpu in scope.title else f"{scope.title} ({scope.cpu})"
        headings |= dict.fromkeys(scope.members, heading if scope.name or scope.cpu else "")
    groups = defaultdict(list)
    for part in parts:
        groups[headings.get(part.section.name, "")].append(part)
    anchors = {host.name: f"h{number}" for number, host in enumerate(content.hosts, 1)}
    return Hosts(groups, [part for part in parts if part.section.has_gaps], anchors)


def _build_parts(content: Content) -> list[HostPart]:
    standouts = {row["name"]: describe_standout(row) for row in content.analysis.standouts.to_dict("records")}
    first_with: dict[StateTable, str] = {}
    strips = dots.build(content.analysis)
    parts = []
    for section in content.hosts:
        record = section.record
        places = dict.fromkeys((row["kernel"], row["config"]) for table in section.tables for row in table.rows)
        states = host_facts.tabulate_states(record, [record.config_at(*place) for place in places]) if record else None
        first = first_with.setdefault(states, section.name) if states else section.name
        repeated = first != section.name and len(content.hosts) > MOST_OPEN
        hardware = host_facts.describe_hardware(record) if record else []
        odd = [standouts[section.name]] if section.name in standouts else []
        tables = [(table, strips.beside(table)) for table in section.tables]
        shown, as_on = (None, first) if repeated else (states, None)
        parts.append(HostPart(section, tables, hardware, shown, as_on, odd, [*map(describe_gap, section.gaps)]))
    return parts
