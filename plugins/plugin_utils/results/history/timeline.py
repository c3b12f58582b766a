"""Each pool's runs, and the points at which its cost or its state changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..analysis.change_points import Step
from ..analysis.layout import normalise_name
from ..decisions.outcome import find_worst
from ..decisions.state_changes import AS_FOUND
from .readings import Conditions, Reading
from .runs import Run, Visit
from .series import Series, add_steps, trace_series

# Any host's value of these says something about its pool. A command line, say, is each host's own.
VERSIONS = ("Kernel", "Microcode", "BIOS")
_UNLIKE = {
    "unit": "its unit changed",
    "better": "its unit changed",
    "work": "the workload changed",
    "tuning": "the governor, turbo or sidelab_services changed",
    "configs": "a config's settings changed",
}


class PoolKey(NamedTuple):
    """What makes a pool over time. A run also splits unnamed pools by kernel, but a history must outlast kernels."""

    name: str
    cpu: str
    machine: str


@dataclass(frozen=True)
class Difference:
    what: str
    old: str
    new: str
    hosts: list[str]


@dataclass(frozen=True)
class CostChange:
    series: Series
    step: Step
    # What differs between the trials before the step and those after it.
    came_with: list[Difference]
    shares_hosts: bool


@dataclass
class Change:
    """All that changed in one pool at one run."""

    costs: list[CostChange] = field(default_factory=list)
    # In the state that the hosts were found in.
    state: list[Difference] = field(default_factory=list)
    opens: list[str] = field(default_factory=list)
    closes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Break:
    """Results that are not compared with earlier ones."""

    run: int
    reason: str
    workloads: list[str]


@dataclass(frozen=True)
class Pool:
    label: str
    key: PoolKey
    # These two are by the run's number in the history.
    visits: dict[int, dict[str, Visit]]
    changes: dict[int, Change]
    series: list[Series]
    breaks: list[Break]

    def find_outcome(self, run: int) -> str:
        return find_worst(visit.outcome for visit in self.visits[run].values())


@dataclass(frozen=True)
class History:
    runs: list[Run]
    pools: list[Pool]
    notes: list[str]


def build_history(runs: list[Run], notes: list[str]) -> History:
    places = _place_hosts(runs)
    visits: dict[PoolKey, dict[int, dict[str, Visit]]] = defaultdict(lambda: defaultdict(dict))
    readings: dict[PoolKey, dict[int, list[Reading]]] = defaultdict(lambda: defaultdict(list))
    for number, run in enumerate(runs):
        for host in (host for host in run.visits if (number, host) in places):
            visits[places[number, host]][number][host] = run.visits[host]
        for reading in (each for each in run.readings if (number, each.host) in places):
            readings[places[number, reading.host]][number].append(reading)
    keys = sorted(visits)
    traced = add_steps([trace_series(readings[key]) for key in keys])
    pools = [
        Pool(label, key, dict(visits[key]), _find_changes(visits[key], series), series, _list_breaks(series))
        for label, key, series in zip(_label_pools(keys), keys, traced, strict=True)
    ]
    return History(runs, pools, notes)


def list_values(visits: Mapping[str, Visit], what: str) -> list[str]:
    """List the values that hosts were found with, such as their kernels."""
    return sorted({value for visit in visits.values() if (value := visit.facts.get(AS_FOUND, {}).get(what))})


def list_tried(visits: Mapping[str, Visit], what: str) -> list[str]:
    """List the values that configs have booted in place of a host's own."""
    own = ((facts, visit.facts[AS_FOUND]) for visit in visits.values() for facts in visit.facts.values())
    return sorted({facts[what] for facts, found in own if facts.get(what) not in (None, found.get(what))})


def _place_hosts(runs: Sequence[Run]) -> dict[tuple[int, str], PoolKey]:
    """Give each visit its pool. What a run does not say, such as a name that was given later, comes from the others."""
    seen: dict[str, list[tuple[int, Visit]]] = defaultdict(list)
    for number, run in enumerate(runs):
        for host, visit in run.visits.items():
            seen[host].append((number, visit))
    spellings = {normalise_name(visit.pool): visit.pool for run in runs for visit in run.visits.values()}
    places = {}
    for host, own in seen.items():
        for at, (number, visit) in enumerate(own):
            earlier, later = [each for _, each in own[:at][::-1]], [each for _, each in own[at + 1 :]]
            if known := next((each for each in (visit, *earlier, *later) if each.machine), None):
                names = (each.pool for each in (visit, *later, *earlier) if each.pool and each.cpu in ("", known.cpu))
                name = spellings.get(normalise_name(next(names, "")), "")
                places[number, host] = PoolKey(name, known.cpu, known.machine)
    # A host that was never surveyed has no known CPU. It joins the pool of its name, if there is only one.
    by_name: dict[str, set[PoolKey]] = defaultdict(set)
    for key in places.values():
        by_name[normalise_name(key.name)].add(key)
    for host, own in seen.items():
        for number, visit in own:
            if visit.pool and len(keys := by_name[normalise_name(visit.pool)]) == 1:
                places.setdefault((number, host), *keys)
    return places


def _label_pools(keys: Sequence[PoolKey]) -> Iterator[str]:
    titles, kinds = Counter(key.name or key.cpu for key in keys), Counter(key[:2] for key in keys)
    for key in keys:
        details = [key.cpu if key.name and titles[key.name] > 1 else "", key.machine if kinds[key[:2]] > 1 else ""]
        title, detail = key.name or key.cpu or "Unknown CPU", ", ".join(filter(None, details))
        yield f"{title} ({detail})" if detail else title


def _find_changes(visits: Mapping[int, Mapping[str, Visit]], series: Iterable[Series]) -> dict[int, Change]:
    changes: dict[int, Change] = defaultdict(Change)
    previous: Mapping[str, Visit] = {}
    for run, own in visits.items():
        surveyed = {host: visit for host, visit in own.items() if visit.facts}
        if (change := _compare_states(previous, surveyed)).state:
            changes[run] = change
        previous = surveyed or previous
    for each in series:
        for step in each.steps:
            changes[each.runs[step.at]].costs.append(_explain_step(each, step, visits))
    return dict(sorted(changes.items()))


def _compare_states(before: Mapping[str, Visit], after: Mapping[str, Visit]) -> Change:
    own = [visit.change for visit in after.values() if visit.change]
    hosts = defaultdict(list)
    for change in own:
        for difference in change.changes:
            hosts[difference].append(change.host)
    state = [Difference(*difference, names) for difference, names in hosts.items()]
    if not (state or before.keys() & after.keys()):
        facts = ({host: visit.facts[AS_FOUND] for host, visit in each.items()} for each in (before, after))
        state = list(_compare_facts(*facts))
    opens, closes = ([*{name: None for each in own for name in getattr(each, verb)}] for verb in ("opens", "closes"))
    return Change([], state, opens, closes)


def _explain_step(series: Series, step: Step, visits: Mapping[int, Mapping[str, Visit]]) -> CostChange:
    points = [(visits[series.runs[at]], series.readings[at]) for at in (step.at - 1, step.at)]
    found: list[Difference] = []
    for side in range(2 if series.subject.baseline else 1):
        facts = ({r.host: own[r.host].facts.get(r.states[side], {}) for r in readings} for own, readings in points)
        found += [difference for difference in _compare_facts(*facts) if difference not in found]
    parts = series.readings[: step.at], series.readings[step.at :]
    before, after = ({each.host for point in part for each in point} for part in parts)
    return CostChange(series, step, found, bool(before & after))


def _compare_facts(before: Mapping[str, dict[str, str]], after: Mapping[str, dict[str, str]]) -> Iterator[Difference]:
    """Compare each host with itself. Where that shows nothing, compare the versions of all hosts."""
    common = [host for host in after if host in before]
    for what in {what: None for facts in after.values() for what in facts}:
        hosts = [host for host in common if before[host].get(what, after[host].get(what)) != after[host].get(what)]
        old = {before[host][what] for host in hosts or before if what in before[host]}
        if not hosts and old and what in VERSIONS:
            hosts = [host for host, facts in after.items() if facts.get(what) not in {None, *old}]
        if new := {after[host][what] for host in hosts if what in after[host]}:
            yield Difference(what, ", ".join(sorted(old)), ", ".join(sorted(new)), hosts)


def _list_breaks(series: Sequence[Series]) -> list[Break]:
    found: dict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for at, own in enumerate(series):
        earlier = [each for each in series[:at] if each.subject == own.subject]
        if earlier:
            reason = _explain_break(max(earlier, key=lambda each: each.runs[0]).conditions, own.conditions)
        elif own.runs[0] > series[0].runs[0]:
            reason = "the workload, its metric or a config is new"
        else:
            continue
        found[own.runs[0], reason][own.subject.workload] = None
    return [Break(run, reason, [*workloads]) for (run, reason), workloads in found.items()]


def _explain_break(old: Conditions, new: Conditions) -> str:
    reasons = (reason for name, reason in _UNLIKE.items() if getattr(old, name) != getattr(new, name))
    return next(reasons, "other hosts were measured, and too few to speak for the pool")
