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
    """Return the results of one test on one system. The file names the metrics, and the first is primary."""
    entries = [entry for entry in _parse_entries(_find_root(output.stdout)) if entry.profile]
    if failed := [entry.failure for entry in entries if entry.value is None]:
        raise InputError(failed[0], code="tool-failed")
    if not entries:
        raise InputError("the Phoronix Test Suite saved no result", code="no-score")
    if len({entry.system for entry in entries}) > 1:
        raise InputError("its composite.xml holds the results of earlier runs too", code="several-runs")
    declared = {metric.name: metric for metric in metrics}
    several = len({entry.title for entry in entries}) > 1
    found: list[Measurement] = []
    for entry in entries:
        name = f"{entry.title}: {entry.metric.name}" if several else entry.metric.name
        metric = declared.get(name, replace(entry.metric, name=name, primary=not found))
        found.append(Measurement(metric, entry.value or 0.0, shorten_profile(entry.profile)))
    return found


def read(text: str) -> list[Results]:
    """Return a trial for each system."""
    root = _find_root(text)
    described = {_read_text(system, "Identifier"): system for system in root.iterfind("System")}
    systems: dict[str, Results] = {}
    scored: set[tuple[str, str]] = set()
    for entry in _parse_entries(root):
        results = systems.setdefault(entry.system, Results(system=entry.system))
        if entry.value is None:
            results.notes.append(entry.failure)
            continue
        found = results.workloads.setdefault(entry.title, [])
        first = bool(entry.profile) and not any(each.metric.primary for each in found)
        metric, parameters = replace(entry.metric, primary=first), {"arguments": entry.arguments}
        found.append(Measurement(metric, entry.value, shorten_profile(entry.profile), parameters=parameters))
        if entry.profile:
            scored.add((entry.system, entry.title))
    for name, results in systems.items():
        # A failed test still has an install time, which must not count as its result.
        results.workloads = {title: found for title, found in results.workloads.items() if (name, title) in scored}
        system = described.get(name, Element("System"))
        # Each run adds a system to the file. The earlier systems must keep their identity.
        results.identity = repr((name, _read_text(system, "TimeStamp"), results.workloads))
        results.setup = _parse_setup(system)
        results.parameters = _parse_parameters(system, results.setup)
    if not scored:
        failures = [note for results in systems.values() for note in results.notes]
        raise InputError(f"it has no score: {failures[0] if failures else 'no test has a result'}", code="no-score")
    return list(systems.values())


def _find_root(text: str) -> Element:
    roots = find_xml_elements(text, ROOT)
    if len(roots) != 1:
        raise InputError(
            f"it holds {len(roots)} of Phoronix's composite.xml, where one is expected", code="several-runs"
        )
    return roots[0]


def _parse_entries(root: Element) -> Iterator[_Entry]:
    # Line graphs are sensor readings and frame times, and other formats say only pass or fail.
    results = [each for each in root.iterfind("Result") if _read_text(each, "DisplayFormat") in ("BAR_GRAPH", "")]
    for result, name in zip(results, _name_results(results), strict=True):
        better = parse_direction(_read_text(result, "Proportion"))
        if better is None:
            continue
        metric = Metric(name, _read_text(result, "Scale"), better)
        for entry in result.iterfind("Data/Entry"):
            value = _read_text(entry, "Value")
            yield _Entry(
                _read_text(entry, "Identifier"),
                _read_text(result, "Title") or "phoronix",
                metric,
                _read_text(result, "Identifier"),
                read_number(value) if value else None,
                _parse_details(entry).get("error", "")[:300],
                _read_text(result, "Arguments"),
            )


def _name_results(results: list[Element]) -> list[str]:
    """Name each result by its description, and by as much more as it takes to tell it from the others."""
    names = [_read_text(result, "Description") or _read_text(result, "Scale") or "result" for result in results]
    for tag in ("Scale", "Identifier", "Arguments"):
        keys = [(_read_text(result, "Title"), name) for result, name in zip(results, names, strict=True)]
        kinds = Counter(key for key, _ in set(zip(keys, (_read_text(result, tag) for result in results), strict=True)))
        names = [
            f"{key[1]} ({_read_text(result, tag)})" if kinds[key] > 1 else key[1]
            for result, key in zip(results, keys, strict=True)
        ]
    return names


def shorten_profile(profile: str) -> str:
    """Drop the last part of a profile's version. Profiles that differ only there give comparable results."""
    return re.sub(r"(-\d+\.\d+)\.\d+$", r"\1", profile)


def _parse_setup(system: Element) -> dict[str, str]:
    parts = f"{_read_text(system, 'Hardware')}, {_read_text(system, 'Software')}"
    # The clock after the @ is whatever it was at that moment.
    named = re.findall(r"\b(Processor|Kernel): ([^,]*)", re.sub(r" @ [\d.]+ ?GHz", "", parts))
    details = _parse_details(system)
    return {key.lower(): text for key, text in named} | {word: details.get(key, "") for key, word in _DETAILS.items()}


def _parse_parameters(system: Element, setup: dict[str, str]) -> dict[str, str]:
    disks = re.search(r"\bDisk: ([^,]*)", _read_text(system, "Hardware"))
    return {
        "processor": normalise_processor(setup.get("processor", "")),
        "disks": " + ".join(sorted(disks[1].split(" + "))) if disks else "",
        "kernel release": setup.get("kernel", ""),
        **{word: setup[word] for word in _DETAILS.values()},
    }


def _parse_details(element: Element) -> dict[str, str]:
    try:
        details = json.loads(_read_text(element, "JSON"))
    except (ValueError, RecursionError):
        return {}
    return {key: str(value) for key, value in details.items()} if isinstance(details, dict) else {}


def _read_text(element: Element, tag: str) -> str:
    return " ".join(element.findtext(tag, "").split())
