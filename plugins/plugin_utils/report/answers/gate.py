"""The gate's verdict: for people, for programs, and as JUnit XML for CI."""

import re
from collections import Counter, defaultdict
from operator import attrgetter
from xml.etree import ElementTree

from ...common.text import count, one_line, some
from ...results.decisions.cases import FAIL, PASS, UNKNOWN, Case
from ...results.decisions.gate import Gate
from ...store.last_result import EXIT_STATUS
from .. import notation
from ..findings import ALARM, CAUTION, RESULT, Finding
from ..tables import Table, blank_unknowns
from .pools import describe_reach
from .section import Section, build_table, split_by_pool

KEY = "gate"
_WORDS = {PASS: "pass", FAIL: "FAIL", UNKNOWN: "cannot tell"}
# What XML cannot hold, beyond the control characters.
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def build_section(gate: Gate) -> Section:
    notes = [*gate.notes, *describe_reach(gate.scopes)]
    # If the hosts have different budgets or threat models, only the cases give them.
    budget = gate.budgets[0] if len(gate.budgets) == 1 else None
    data = {
        "outcome": gate.outcome,
        "exit_status": EXIT_STATUS[gate.outcome],
        "no_candidate": gate.lacks_candidate,
        "budget_pct": budget and budget.default_pct,
        "metric_budgets": budget.metrics if budget else {},
        "threat_model": gate.threat_models[0].name if len(gate.threat_models) == 1 else None,
        "measured": notation.format_period_for_json(gate.measured),
        "pools": [
            {"pool": scope.label, "outcome": outcome, "hosts": scope.measured, "speaks_for_pool": scope.speaks_for_pool}
            for scope, outcome in zip(gate.scopes, gate.by_pool.values(), strict=True)
        ],
        "cases": [blank_unknowns(vars(case)) for case in gate.cases],
        "notes": [_describe_unbudgeted(gate), *notes] if gate.unbudgeted else notes,
    }
    return Section(
        KEY,
        "The gate",
        [describe_verdict(gate)],
        [_tabulate(cases, pool, gate) for pool, cases in split_by_pool(gate.cases, attrgetter("pool")).items()],
        notes,
        data,
        [Finding({PASS: RESULT, FAIL: ALARM, UNKNOWN: CAUTION}[gate.outcome], describe_verdict(gate))],
    )


def _tabulate(cases: list[Case], pool: str, gate: Gate) -> Table:
    hosts = defaultdict(list)
    for case in cases:
        hosts[_WORDS[case.outcome], case.config, _name_subject(case), case.reason].append(_label_host(case))
    rows = [
        {"Outcome": outcome, "Where": some(names, 3), "Configuration": config, "What": subject, "Why": reason}
        for (outcome, config, subject, reason), names in hosts.items()
    ]
    outcomes = Counter(case.outcome for case in cases)
    tally = ", ".join(f"{outcomes[outcome]:,} {word.lower()}" for outcome, word in _WORDS.items())
    where = f" in {pool}" if pool and len(gate.scopes) > 1 else ""
    against = f", against {' or '.join(map(repr, gate.baselines[:5]))}" if gate.baselines else ""
    return build_table(f"{count(len(cases), 'test')}{where}{against}: {tally}", rows, prose=["Why"], pool=pool)


def describe_verdict(gate: Gate) -> str:
    if gate.lacks_candidate:
        return "No host has a new candidate, so nothing was measured."
    opening = {PASS: "The gate passes", FAIL: "The gate fails", UNKNOWN: "The gate cannot tell"}[gate.outcome]
    sentences = [f"{opening}, with {_describe_budgets(gate)}."]
    if len(gate.scopes) > 1:
        sentences.append(_describe_pools(gate))
    if gate.outcome != PASS:
        first, others = gate.cases[0], sum(case.outcome == gate.outcome for case in gate.cases) - 1
        what = _name_subject(first) if first.primary is False else first.workload
        where = ", ".join(filter(None, [_label_host(first), first.config and f"'{first.config}'", what]))
        reason = first.reason.rstrip(".")
        where = where.replace("pool", "Pool", 1) if first.pool and not first.host else where
        sentences.append(f"{where}: {reason}." if where else notation.make_sentence(reason))
        if others:
            sentences.append(f"{count(others, 'more test')} had the same outcome.")
    if odd := {case.host: None for case in gate.cases if case.minority}:
        sentences.append(f"Look at {'this host' if len(odd) == 1 else 'these hosts'}: {some([*odd], 20)}.")
    if gate.unbudgeted:
        sentences.append(_describe_unbudgeted(gate))
    if gate.measured:
        sentences.append(f"The trials were measured {notation.describe_period(gate.measured)}.")
    return " ".join(sentences)


def _describe_pools(gate: Gate) -> str:
    pools = defaultdict(list)
    for pool, outcome in gate.by_pool.items():
        pools[outcome].append(pool)
    words = {FAIL: "fails for", UNKNOWN: "cannot tell for", PASS: "passes for"}
    return (
        f"It {'; it '.join(f'{verb} {some(pools[outcome], 8)}' for outcome, verb in words.items() if pools[outcome])}."
    )


def _describe_unbudgeted(gate: Gate) -> str:
    return f"No budget is set for {some(gate.unbudgeted)}, so the cost is not judged there."


def _describe_budgets(gate: Gate) -> str:
    if len(gate.budgets) != 1:
        return "each host's own budget"
    (budget,) = gate.budgets
    others = [f"{limit:g}% for {name}" for name, limit in budget.metrics.items() if limit is not None]
    return f"a budget of {budget.default_pct:g}%" + (f" ({some(others)})" if others else "")


def render_junit(gate: Gate) -> bytes:
    """Render one test suite for each host and pool. An unknown outcome is an error, so that no CI shows it as green."""
    root = ElementTree.Element("testsuites", {"name": "sidelab gate", **_count_outcomes(gate.cases)})
    if gate.measured:
        root.set("timestamp", gate.measured[1].strftime("%Y-%m-%dT%H:%M:%S"))
    by_host: dict[str, list[Case]] = {}
    for case in gate.cases:
        by_host.setdefault(_label_host(case) or "run", []).append(case)
    for host, cases in by_host.items():
        suite = ElementTree.SubElement(root, "testsuite", {"name": _clean_for_xml(host), **_count_outcomes(cases)})
        seen: Counter[str] = Counter()
        for case in cases:
            name = ": ".join(filter(None, [case.config, _name_subject(case)]))
            seen[name] += 1
            if seen[name] > 1:
                name += f" ({seen[name]})"
            test = ElementTree.SubElement(suite, "testcase", classname=_clean_for_xml(host), name=_clean_for_xml(name))
            tag = {PASS: "system-out", FAIL: "failure", UNKNOWN: "error"}[case.outcome]
            details = {} if case.outcome == PASS else {"message": _clean_for_xml(case.reason), "type": case.kind}
            ElementTree.SubElement(test, tag, details).text = _clean_for_xml(case.reason)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _count_outcomes(cases: list[Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    return {"tests": str(len(cases)), "failures": str(outcomes[FAIL]), "errors": str(outcomes[UNKNOWN])}


def _clean_for_xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", one_line(text))


def _label_host(case: Case) -> str:
    return notation.label_host(case.host, case.kernel) if case.host else case.pool and f"pool {case.pool}"


def _name_subject(case: Case) -> str:
    what = case.metric if case.primary is False else case.kind
    return f"{what} of {case.workload}" if case.workload else what
