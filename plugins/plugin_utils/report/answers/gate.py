"""The gate's verdict: for people, for programs, and as JUnit XML for CI."""

import re
from collections import Counter, defaultdict
from xml.etree import ElementTree

from ...decisions.gate import EXIT_STATUS, FAIL, PASS, UNKNOWN, Case, Gate
from ...model.text import count, one_line, some
from .. import notation
from ..findings import Finding
from ..records import for_json
from .section import Section, table

_WORDS = {PASS: "pass", FAIL: "FAIL", UNKNOWN: "cannot tell"}
# What XML cannot hold, beyond the control characters.
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def section(gate: Gate) -> Section:
    hosts = defaultdict(list)
    for case in gate.cases:
        hosts[_WORDS[case.outcome], case.config, _subject(case), case.reason].append(_host(case))
    rows = [
        {"Outcome": outcome, "Host": some(names, 3), "Configuration": config, "What": subject, "Why": reason}
        for (outcome, config, subject, reason), names in hosts.items()
    ]
    outcomes = Counter(case.outcome for case in gate.cases)
    tally = ", ".join(f"{outcomes[outcome]:,} {word.lower()}" for outcome, word in _WORDS.items())
    data = {
        "outcome": gate.outcome,
        "exit_status": EXIT_STATUS[gate.outcome],
        "budget_pct": gate.budget_pct,
        "threat_model": gate.threat_model.name,
        "cases": [for_json(vars(case)) for case in gate.cases],
        "notes": gate.notes,
    }
    against = f", against {some([repr(name) for name in gate.baselines])}" * bool(gate.baselines)
    return Section(
        "gate",
        "The gate",
        [verdict(gate)],
        [table(f"{count(len(gate.cases), 'test')}{against}: {tally}", rows, prose=["Why"])],
        gate.notes,
        data,
        [Finding({PASS: "result", FAIL: "alarm", UNKNOWN: "caution"}[gate.outcome], verdict(gate))],
    )


def verdict(gate: Gate) -> str:
    budget = f"a budget of {gate.budget_pct:g}%"
    if gate.outcome == PASS:
        return f"The gate passes, with {budget}."
    first, others = gate.cases[0], sum(case.outcome == gate.outcome for case in gate.cases) - 1
    where = ", ".join(filter(None, [_host(first), first.config and f"'{first.config}'", first.workload]))
    cause = ": ".join(filter(None, [where, first.reason.rstrip(".")]))
    opening = "The gate fails" if gate.outcome == FAIL else "The gate cannot tell"
    return f"{opening}, with {budget}. {cause}." + f" {count(others, 'more test')} ended likewise." * bool(others)


def junit(gate: Gate) -> bytes:
    """One suite for each host. What cannot be told is an error, which no CI shows as green."""
    root = ElementTree.Element("testsuites", {"name": "sidelab gate", **_totals(gate.cases)})
    by_host: dict[str, list[Case]] = {}
    for case in gate.cases:
        by_host.setdefault(_host(case) or "run", []).append(case)
    for host, cases in by_host.items():
        suite = ElementTree.SubElement(root, "testsuite", {"name": _xml(host), **_totals(cases)})
        seen: Counter[str] = Counter()
        for case in cases:
            name = ": ".join(filter(None, [case.config, _subject(case)]))
            seen[name] += 1
            name += f" ({seen[name]})" * (seen[name] > 1)
            test = ElementTree.SubElement(suite, "testcase", classname=_xml(host), name=_xml(name))
            tag = {PASS: "system-out", FAIL: "failure", UNKNOWN: "error"}[case.outcome]
            details = {} if case.outcome == PASS else {"message": _xml(case.reason), "type": case.kind}
            ElementTree.SubElement(test, tag, details).text = _xml(case.reason)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _totals(cases: list[Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    return {"tests": str(len(cases)), "failures": str(outcomes[FAIL]), "errors": str(outcomes[UNKNOWN])}


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", one_line(text))


def _host(case: Case) -> str:
    return notation.host_label(case.host, case.kernel)


def _subject(case: Case) -> str:
    return case.kind + f" of {case.workload}" * bool(case.workload)
