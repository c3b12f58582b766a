"""What the Phoronix Test Suite prints while it runs its tests."""

import re

from ...common.errors import InputError
from ...common.metric import Metric, parse_direction, parse_unit_direction
from .base import Measurement, Results
from .documents import cut_short, normalise_processor, read_number, split_sections
from .phoronix import ROOT, shorten_profile

_USE_XML = "Import the run's composite.xml, from its folder in ~/.phoronix-test-suite/test-results/"
# The title with the program's version, then the test's profile and options.
_TEST = re.compile(r"^(.+?)(?: v?\d\S*)?:\n+([\w-]+/\S+)(?: \[(.*)\])?\n+Test \d+ of \d+", re.MULTILINE)
# One test may give several results, each under its own description.
_RESULT = re.compile(
    r"^(?:(.*):\n+(?:[\d.,]+(?:E[+-]?\d+)?\n+)+)?(?:Average|Maximum|Minimum|Final): (\S+) (.+)", re.MULTILINE
)
_FAILURE = re.compile(r"^(The test (quit|run did not|run ended).*|This test failed.*|E: .*)", re.MULTILINE)


def recognises(text: str) -> bool:
    found = re.search(r"^[ \t]*(Phoronix Test Suite v\d|pts/\S+-\d.*\s+Test \d+ of \d)", text, re.MULTILINE)
    return bool(found) and f"<{ROOT}" not in text


def read(text: str) -> list[Results]:
    text = "\n".join(" ".join(line[:2000].split()) for line in text.split("\n"))
    tests = split_sections(text, _TEST)
    processors = {normalise_processor(name) for name in re.findall(r"^PROCESSOR: (.+)", text, re.MULTILINE)}
    if len(processors) > 1:
        raise InputError("it has runs on several processors. Give each machine a file of its own", code="several-hosts")
    results = Results(parameters={"processor": "".join(processors)})
    for number, (test, log) in enumerate(tests, 1):
        if scores := _parse_scores(test, log, first=test[1] not in results.workloads):
            results.workloads.setdefault(test[1], []).extend(scores)
        elif failure := _FAILURE.search(log):
            results.notes.append(f"{test[1]} failed: {failure[1][:200]}")
        elif number == len(tests):
            raise cut_short(f"its last test, {test[1][:80]}, has no average")
        else:
            results.notes.append(f"{test[1]} has no average, and was left out")
    if not results.workloads:
        raise InputError(
            f"it has no score: {results.notes[0] if results.notes else 'no test ran'}. {_USE_XML}", code="no-score"
        )
    return [results]


def _parse_scores(test: re.Match[str], log: str, first: bool) -> list[Measurement]:
    found: list[Measurement] = []
    said = {parse_direction(word) for word in re.findall(r"\b(\w+) Is Better", log)}
    for description, value, unit in _RESULT.findall(log):
        # The minimum and maximum of a result follow it without a description.
        if (found and not description) or not re.match(r"[\d.]", value):
            continue
        better = parse_unit_direction(unit) or (next(iter(said)) if len(said) == 1 else None)
        if better is None:
            raise InputError(
                f"it does not say whether more or less of '{unit[:60]}' is better. {_USE_XML}", code="no-direction"
            )
        name = description if description not in ("", "Test Results") else test[3] or unit
        # One description may serve results on several scales.
        if any(each.metric.name == name for each in found):
            name += f" ({unit})"
        metric = Metric(name, unit, better, primary=first and not found)
        found.append(Measurement(metric, read_number(value), shorten_profile(test[2])))
    return [each for each in found if each.value]
