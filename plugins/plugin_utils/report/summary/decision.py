"""Say what to do in a pool. It advises a rollout only where the gate has tested all that a rollout needs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...common.text import count, some
from ...mitigations.threats import STRICTEST
from ...results.decisions.cases import COST, EXPOSURE, FAIL, OUTCOMES, PASS, UNKNOWN, Case
from ...results.decisions.choice import Machine
from ...results.decisions.scopes import Scope
from ...settings.table import MIN_POOL_HOSTS
from ..notation import make_sentence
from .exposed import name_briefly
from .model import BADGES, NO_BUDGET, Badge, ConfigSummary, Decision, Exposed, Vulnerability

MOST_REASONS = 2


@dataclass(frozen=True)
class Comparison:
    """What the candidates of a pool were compared with."""

    scope: Scope
    baseline: str
    # True if the baseline is what the hosts run today, and they are not emulated.
    is_about_rollout: bool
    # True if the run has a problem that the gate counts against no pool, but that may concern this one.
    is_in_doubt: bool


def decide_by_gate(
    cases: Sequence[Case], candidates: Sequence[ConfigSummary], comparison: Comparison
) -> list[Decision]:
    """Give each candidate the worst outcome of its own tests, and of the tests that concern its whole pool."""
    own, names = defaultdict(list), {each.name for each in candidates}
    for case in cases:
        own[case.config if case.config in names else ""].append(case)
    if not candidates:
        return [Decision(BADGES[UNKNOWN], "Nothing can be compared here.", _explain_problems(own[""]))]
    return [_decide(each, own[each.name], own[""], comparison) for each in candidates]


def decide_by_exposure(machines: Sequence[Machine]) -> Decision:
    """Without a budget, name the config that the threat model chooses."""
    no_budget = "No budget was set, so no config passes or fails."
    choices = [machine.choices[machine.model.name] for machine in machines if machine.choices]
    chosen = list(dict.fromkeys(choice.option.config for choice in choices))
    if not choices:
        return Decision(NO_BUDGET, no_budget)
    if not all(choice.clean for choice in choices):
        exposed = [machine.host for machine in machines if not _is_clean(machine)]
        where = "" if len(exposed) == len(machines) else f" on {some(exposed, 3)}"
        first = machines[0]
        differ = len({(*option.exposure.open_to(first.model),) for option in first.options}) > 1
        safest = f" None leaves less open than '{chosen[0]}'." if differ and len(chosen) == 1 else ""
        action = f"Every config that we measured leaves something open{where}.{safest}"
        return Decision(Badge("Exposed", "stop"), action, no_budget)
    if len(chosen) > 1:
        action = f"The cheapest safe config differs between hosts: {some([*map(repr, chosen)])}."
        return Decision(NO_BUDGET, action, no_budget)
    action = f"'{chosen[0]}' is the cheapest measured config that leaves nothing open under your threat model."
    return Decision(Badge("Cheapest safe"), action, no_budget)


def _is_clean(machine: Machine) -> bool:
    return not machine.choices or machine.choices[machine.model.name].clean


def _decide(candidate: ConfigSummary, own: list[Case], shared: list[Case], comparison: Comparison) -> Decision:
    config, cases, against = candidate.name, [*own, *shared], f"against '{comparison.baseline}'"
    outcome = min((case.outcome for case in cases), key=OUTCOMES.index) if own else UNKNOWN
    if outcome == PASS:
        passed, exposed = _describe_pass(config, own, comparison), candidate.exposed or Exposed([])
        gain = f"It closes {name_briefly(exposed.closes)}." if exposed.closes else ""
        left = f"Even with it, {_say_open(exposed.open)}" if exposed.open else ""
        return replace(passed, reason=" ".join(filter(None, [passed.reason, gain, left])))
    if outcome == FAIL:
        action = f"Do not roll out '{config}'." if comparison.is_about_rollout else f"'{config}' fails {against}."
    elif comparison.is_about_rollout:
        action = f"Do not roll out '{config}' yet."
    else:
        action = f"The trials cannot judge '{config}' {against}."
    reason = _explain_problems([case for case in cases if case.outcome == outcome])
    if comparison.is_about_rollout and candidate.exposed and (closes := candidate.exposed.closes):
        reason += f" Without '{config}', {_say_open(closes)}"
        if {case.kind for case in cases if case.outcome == FAIL} == {COST}:
            reason += " Weigh that against the cost."
    return Decision(BADGES[outcome], action, reason, config, False if comparison.is_about_rollout else None)


def _say_open(left: Sequence[Vulnerability]) -> str:
    return f"{name_briefly(left)} {'stay' if left[1:] else 'stays'} open."


def _describe_pass(config: str, cases: list[Case], comparison: Comparison) -> Decision:
    scope = comparison.scope
    budgets = {case.budget_pct for case in cases if case.kind == COST and case.primary}
    is_checked = any(case.kind == EXPOSURE for case in cases)
    is_strict = all(case.threat_model == STRICTEST for case in cases if case.kind == EXPOSURE)
    safe = "reopens no vulnerability" if is_strict else "reopens no vulnerability that your threat model counts"
    if not budgets:
        return Decision(
            NO_BUDGET, f"The cost of '{config}' was not judged.", f"It {safe}." if is_checked else "", config
        )
    within = f"It stays within {f'the budget of {budgets.pop():g}%' if len(budgets) == 1 else 'its budgets'}"
    reason = f"{within}, and {safe}." if is_checked else f"{within}. Only its cost was judged."
    if not (is_checked and comparison.is_about_rollout) or comparison.is_in_doubt:
        action = f"'{config}' passes against '{comparison.baseline}'."
    elif scope.for_configs([config]).speaks_for_pool:
        return Decision(BADGES[PASS], f"You can roll out '{config}'.", reason, config, rolls_out=True)
    elif scope.measured == scope.size and not scope.thin:
        action = f"You can roll out '{config}' on {some(scope.compared)}."
    else:
        action = f"'{config}' passes only on the measured hosts. Measure it on {MIN_POOL_HOSTS} before a rollout."
    return Decision(BADGES[PASS], action, reason, config)


def _explain_problems(cases: Sequence[Case]) -> str:
    """Quote the gate's first reason of each kind. A host that suffers must not hide the cost to its whole pool."""
    kinds = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.minority):
        kinds[case.kind, case.minority].append(case)
    return " ".join(
        quote_cases([case for case in own if (case.reason, case.workload) == (own[0].reason, own[0].workload)])
        for own in list(kinds.values())[:MOST_REASONS]
    )


def quote_cases(alike: Sequence[Case]) -> str:
    """Explain tests that have the same reason."""
    first = alike[0]
    hosts = list({case.host: None for case in alike if case.host})
    # A cost's interval is each host's own, and not that of their mean.
    each = "each of " if len(hosts) > 1 and _reword_cost(first) else ""
    places = [f"on {each}{some(hosts) if len(hosts) < 3 else count(len(hosts), 'host')}"] if hosts else []
    if first.workload:
        places.append(f"for the workload {first.workload}" + (f" ({first.metric})" if first.primary is False else ""))
    return make_sentence(", ".join([*places, _reword_cost(first) or first.reason]))


def _reword_cost(case: Case) -> str:
    """Reword the two usual reasons: an overhead is over its budget, or too close to it."""
    if case.kind != COST or case.minority or None in (case.overhead_pct, case.ci_low_pct):
        return ""
    cost = f"it costs {case.overhead_pct:z.1f}% ({case.ci_low_pct:z.1f} to {case.ci_high_pct:z.1f})"
    if case.outcome == FAIL:
        return f"{cost}. That is over the budget of {case.budget_pct:g}%"
    if not (case.rounds_needed or case.hosts_needed):
        return ""
    return f"{cost}. It takes more trials to tell whether that is within the budget of {case.budget_pct:g}%"
