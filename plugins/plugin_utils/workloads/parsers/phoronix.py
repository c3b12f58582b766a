"""The Phoronix Test Suite's composite.xml."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from ...common.errors import InputError
from ...common.metric import Metric, parse_direction
from .base import Measurement, Output, Results
from .documents import find_xml_elements, normalise_processor, read_number

ROOT = "PhoronixTestSuite"
_DETAILS = {"kernel-parameters": "kernel parameters", "cpu-microcode": "microcode", "security": "mitigations"}


@dataclass(frozen=True)
class _Entry:
    """One system's outcome in one result."""

    system: str
    title: str
    metric: Metric
    # The test profile with its version. Sensors and install times have none.
    profile: str
    value: float | None
    error: str
    arguments: str

    @property
    def failure(self) -> str:
        return f"{self.title} ({self.metric.name}) failed: {self.error or 'it has no value'}"


def recognises(text: str) -> bool:
    return f"<{ROOT}" in text


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    """One test on one system. The file names the metrics, and its first is the primary one."""
    entries = [entry for entry in _entries(_root(output.stdout)) if entry.profile]
    if failed := [entry.failure for entry in entries if entry.value is None]:
        raise InputError(failed[0])
    if not entries:
        raise InputError("the Phoronix Test Suite saved no result")
    if len({entry.system for entry in entries}) > 1:
        raise InputError("its composite.xml holds the results of earlier runs too")
    declared = {metric.name: metric for metric in metrics}
    several = len({entry.title for entry in entries}) > 1
    found: list[Measurement] = []
    for entry in entries:
        name = f"{entry.title}: {entry.metric.name}" if several else entry.metric.name
        metric = declared.get(name, replace(entry.metric, name=name, primary=not found))
        found.append(Measurement(metric, entry.value or 0.0, shorten_profile(entry.profile)))
    return found


def read(text: str) -> list[Results]:
    """A trial for each system."""
    root = _root(text)
    described = {_text(system, "Identifier"): system for system in root.iterfind("System")}
    systems: dict[str, Results] = {}
    scored = set()
    for entry in _entries(root):
        results = systems.setdefault(entry.system, Results(system=entry.system))
        if entry.value is None:
            results.notes.append(entry.failure)
            continue
        found = results.workloads.setdefault(entry.title, [])
        first = bool(entry.profile) and not any(each.metric.primary for each in found)
        metric, parameters = replace(entry.metric, primary=first), {"arguments": entry.arguments}
        found.append(Measurement(metric, entry.value, shorten_profile(entry.profile), parameters=parameters))
        scored |= {(entry.system, entry.title)} if entry.profile else set()
    for name, results in systems.items():
        # The time that a failed test took to install must not stand in for it.
        results.workloads = {title: found for title, found in results.workloads.items() if (name, title) in scored}
        system = described.get(name, Element("System"))
        # A file grows with each run, and its earlier systems stay the trials that they were.
        results.identity = repr((name, _text(system, "TimeStamp"), results.workloads))
        results.setup = _setup(system)
        results.parameters = _parameters(system, results.setup)
    if not scored:
        failures = [note for results in systems.values() for note in results.notes]
        raise InputError(f"it has no score: {failures[0] if failures else 'no test has a result'}")
    return list(systems.values())


def _root(text: str) -> Element:
    roots = find_xml_elements(text, ROOT)
    if len(roots) != 1:
        raise InputError(f"it holds {len(roots)} of Phoronix's composite.xml, where one is expected")
    return roots[0]


def _entries(root: Element) -> Iterator[_Entry]:
    # Line graphs are sensor readings and frame times, and other formats say only pass or fail.
    results = [each for each in root.iterfind("Result") if _text(each, "DisplayFormat") in ("BAR_GRAPH", "")]
    for result, name in zip(results, _names(results), strict=True):
        better = parse_direction(_text(result, "Proportion"))
        if better is None:
            continue
        metric = Metric(name, _text(result, "Scale"), better)
        for entry in result.iterfind("Data/Entry"):
            value = _text(entry, "Value")
            yield _Entry(
                _text(entry, "Identifier"),
                _text(result, "Title") or "phoronix",
                metric,
                _text(result, "Identifier"),
                read_number(value) if value else None,
                _details(entry).get("error", "")[:300],
                _text(result, "Arguments"),
            )


def _names(results: list[Element]) -> list[str]:
    """Name each result by its description, and by as much more as it takes to tell it from the others."""
    names = [_text(result, "Description") or _text(result, "Scale") or "result" for result in results]
    for tag in ("Scale", "Identifier", "Arguments"):
        keys = [(_text(result, "Title"), name) for result, name in zip(results, names, strict=True)]
        kinds = Counter(key for key, _ in set(zip(keys, (_text(result, tag) for result in results), strict=True)))
        names = [
            f"{key[1]} ({_text(result, tag)})" if kinds[key] > 1 else key[1]
            for result, key in zip(results, keys, strict=True)
        ]
    return names


def shorten_profile(profile: str) -> str:
    """Profiles that differ only in the last part of their version give comparable results."""
    return re.sub(r"(-\d+\.\d+)\.\d+$", r"\1", profile)


def _setup(system: Element) -> dict[str, str]:
    parts = f"{_text(system, 'Hardware')}, {_text(system, 'Software')}"
    # The clock after the @ is whatever it was at that moment.
    named = re.findall(r"\b(Processor|Kernel): ([^,]*)", re.sub(r" @ [\d.]+ ?GHz", "", parts))
    details = _details(system)
    return {key.lower(): text for key, text in named} | {word: details.get(key, "") for key, word in _DETAILS.items()}


def _parameters(system: Element, setup: dict[str, str]) -> dict[str, str]:
    disks = re.search(r"\bDisk: ([^,]*)", _text(system, "Hardware"))
    return {
        "processor": normalise_processor(setup.get("processor", "")),
        "disks": " + ".join(sorted(disks[1].split(" + "))) if disks else "",
        "kernel release": setup.get("kernel", ""),
        **{word: setup[word] for word in _DETAILS.values()},
    }


def _details(element: Element) -> dict[str, str]:
    try:
        details = json.loads(_text(element, "JSON"))
    except (ValueError, RecursionError):
        return {}
    return {key: str(value) for key, value in details.items()} if isinstance(details, dict) else {}


def _text(element: Element, tag: str) -> str:
    return " ".join(element.findtext(tag, "").split())
