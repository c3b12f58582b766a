"""What each config leaves open on a host, according to the kernel, the user's checks and the second opinion."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils.records.state import State
from ...mitigations import threats
from ...mitigations.running import add_features
from ...mitigations.status import read_all
from ...mitigations.threats import Opening, ThreatModel
from ..evidence.dataset import HostRecord
from . import second_opinion
from .second_opinion import Opinion

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
# What a shell answers for a command that it cannot find or start.
_NOT_STARTED = (126, 127)
# For each per-process control: its vulnerability, and its text in /proc/PID/status with and without protection.
_CONTROLS = {
    "store_bypass": ("spec_store_bypass", "mitigated", "^thread vulnerable"),
    "indirect_branch": ("spectre_v2", "disabled", "^conditional enabled"),
}


@dataclass(frozen=True)
class CheckResult:
    name: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class Exposure:
    openings: tuple[Opening, ...]
    # Protections that a process must ask for. They are off by default, so they count only if a config loses one.
    asked_for: tuple[Opening, ...]
    not_asked_for: tuple[Opening, ...]
    checks: tuple[CheckResult, ...] = ()
    opinion: Opinion | None = None
    # Each vulnerability whose line Sidelab does not know, and that line.
    unknown_wordings: tuple[tuple[str, str], ...] = ()

    def open_to(self, model: ThreatModel) -> list[Opening]:
        return [each for each in self.openings if model.minds(each)]

    def opens(self, before: "Exposure") -> list[Opening]:
        """List what is open here and was not open in `before`."""
        found = [each for each in self.not_asked_for if each in before.asked_for]
        return [*found, *threats.find_new(before.openings, self.openings)]

    def closes(self, before: "Exposure") -> list[Opening]:
        return [each for each in before.opens(self) if not each.unsure]


@dataclass(frozen=True)
class HostExposure:
    configs: dict[str, Exposure]
    # The host as the survey found it.
    stock: Exposure

    def against_stock(self, own: Exposure) -> tuple[list[Opening], list[Opening]]:
        """List what a config opens and closes against the surveyed state.

        The survey runs no checks, so they are skipped.
        """
        from_checks = {name_check(check.name) for check in own.checks}
        opens = [each for each in own.opens(self.stock) if each.vulnerability not in from_checks]
        return opens, own.closes(self.stock)


def assess_host(record: HostRecord) -> HostExposure:
    stock = record.survey["state"] if record.survey else next(iter(record.states.values()))
    machine = record.survey["machine"] if record.survey else None
    states = (stock, *record.states.values())
    others = list({(each["kernel"], *each["vulnerabilities"].items()): each for each in states}.values())
    names = [run["name"] for runs in record.checks.values() for run in runs if not run["second_opinion"]]
    return HostExposure(
        {
            config: _assess_state(
                add_features(state, machine), others, [*dict.fromkeys(names)], record.checks.get(config, [])
            )
            for config, state in record.states.items()
        },
        _assess_state(add_features(stock, machine), others, [], []),
    )


def assess_two_states(before: State, after: State) -> tuple[Exposure, Exposure]:
    """Assess one machine at two times, from the kernel's report alone."""
    # Older releases did not store the CPU's features, so one of the states may lack them.
    features = after.get("features") or before.get("features") or []
    before, after = both = [before.copy(), after.copy()]
    for state in both:
        state.setdefault("features", features)
    return _assess_state(before, both, [], []), _assess_state(after, both, [], [])


def list_titles(openings: Sequence[Opening]) -> list[str]:
    return [each.title for each in openings]


def _assess_state(
    state: State, others: Sequence[State], check_names: list[str], runs: list[dict[str, Any]]
) -> Exposure:
    lines = state["vulnerabilities"]
    reported = threats.find_openings(state)
    own = {run["name"]: run for run in runs if not run["second_opinion"]}
    checks = tuple(_judge_check(name, own.get(name)) for name in check_names)
    every_vector = threats.model(threats.STRICTEST).vectors
    from_checks = [
        Opening(name_check(check.name), "", every_vector, unsure=check.outcome == NOT_RUN)
        for check in checks
        if check.outcome != PASSED
    ]
    opinion = next((second_opinion.judge(run, lines, reported) for run in runs if run["second_opinion"]), None)
    return Exposure(
        (*reported, *threats.find_unreported(state, others), *from_checks),
        _list_per_process(state, protected=True),
        _list_per_process(state, protected=False),
        checks,
        opinion,
        tuple((name, each.raw) for name, each in read_all(lines).items() if each.raw and not each.known),
    )


def _list_per_process(state: State, protected: bool) -> tuple[Opening, ...]:
    return tuple(
        Opening(vulnerability, "the workloads' own protection", frozenset(["user_user"]))
        for control, (vulnerability, with_it, without) in _CONTROLS.items()
        if re.search(with_it if protected else without, state["per_process"].get(control) or "")
    )


def name_check(name: str) -> str:
    return f"check '{name}'"


def _judge_check(name: str, run: Mapping[str, Any] | None) -> CheckResult:
    if run is None:
        return CheckResult(name, NOT_RUN, "it was not run in this config")
    if run["status"] == 0:
        return CheckResult(name, PASSED, "")
    return CheckResult(name, NOT_RUN if run["status"] in (None, *_NOT_STARTED) else FAILED, run["failure"])
