"""What Cinebench prints on its console, from R15 on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...common.errors import InputError
from ...common.metric import HIGHER, LOWER, Metric
from .base import Measurement, Output, Results
from .documents import cut_short, normalise_processor, read_number

_SIGNS = re.compile(
    r"cinebench|^[ \t]*CB[ \t]+\d|Rendering \((Single|Multiple) +CPU\)|Shading \(OpenGL\)|Avg/Deviation", re.I | re.M
)
_R15 = re.compile(r"(?:Rendering \((Single|Multiple) CPU\)|Shading \((OpenGL)\)) ?:? ?(?:([\d.,]+) ?(pts|cb|fps)\b)?")
_SCORE = re.compile(r"CB (\S+) \([\d.,]+\)")
_RENDER_TIME = re.compile(r"renderTime ([\d.,]+) ms")
_TEST = re.compile(r"Running (Single|Multiple|GPU)\b.*Test|InitSceneSettings (CPU1|CPUX|GPU)", re.IGNORECASE)
_UNDER_WAY = re.compile(r"Rendering\.\.\.|Values: |CB\b")
_FAILURE = re.compile(r"\b(render(ing)?|test|benchmark) (failed|aborted|cancell?ed)\b", re.IGNORECASE)
_VERSION = re.compile(r"cinebench[ _]?(R\d\d|20[2-9]\d)(?!\d)", re.IGNORECASE)
_PROCESSOR = re.compile(r"Processor ?: ?(.+)")
_NAMES = {
    **dict.fromkeys(("single", "cpu1"), "single-core "),
    **dict.fromkeys(("multiple", "cpux"), "multi-core "),
    "gpu": "GPU ",
    "opengl": "OpenGL ",
}


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    """Return the last score, which is that of the one test that the workload asks for."""
    found = read(output.stdout)[0].workloads["cinebench"]
    scores = [each for each in found if each.metric.unit == "pts"]
    if len({each.metric.name for each in scores}) != 1:
        raise InputError("Cinebench did not run exactly one CPU test", code="unexpected-tests")
    return [replace(scores[-1], metric=metric) for metric in metrics]


def read(text: str) -> list[Results]:
    lines = [" ".join(line.split()) for line in text.splitlines()]
    if failure := next(filter(_FAILURE.search, lines), None):
        raise InputError(f"Cinebench reports an error: {failure[:200]}", code="tool-failed")
    found = _parse_r15_summary(lines) or _parse_scores(lines)
    if not found or not all(each.value for each in found):
        raise InputError(
            "it has no score. Save Cinebench's console output, with a line such as 'CB 1234.56 (0.00)'", code="no-score"
        )
    # Each release has a scale of its own.
    release = _VERSION.search(text)
    work = f"Cinebench {release[1].upper()}" if release else ""
    results = Results({"cinebench": [replace(each, work_done=work) for each in found]})
    processor = next(filter(None, map(_PROCESSOR.match, lines)), None)
    results.parameters["processor"] = normalise_processor(processor[1]) if processor else ""
    if any(each.metric.name == "score" for each in found):
        results.notes.append("it does not say which test ran. Keep single- and multi-core files apart with --workload")
    return [results]


def _parse_r15_summary(lines: list[str]) -> list[Measurement]:
    found = []
    for result in filter(None, map(_R15.match, lines)):
        # The OpenGL test also says how well its picture matches a reference.
        if not result[3] and re.match(r"[ :]*\d", result.string[result.end() :]):
            raise cut_short(f"the line '{result.string[:80]}' has no unit")
        # A test that was not asked for is listed without a score, or with 0.
        if result[3] and (value := read_number(result[3])):
            found.append(_make_score(_NAMES[(result[1] or result[2]).lower()], value, "fps" if result[2] else "pts"))
    return found


def _parse_scores(lines: list[str]) -> list[Measurement]:
    scores, times, test, under_way = [], [], "", False
    for line in lines:
        if score := _SCORE.match(line):
            scores.append(_make_score(test, read_number(score[1]), "pts"))
            under_way = False
        elif time := _RENDER_TIME.match(line):
            times.append(Measurement(Metric(f"{test}render time", "ms", LOWER), read_number(time[1])))
        elif started := _TEST.match(line):
            test, under_way = _NAMES[(started[1] or started[2]).lower()], True
        elif _UNDER_WAY.match(line):
            under_way = True
    if under_way:
        raise cut_short("its last test has no whole score line")
    return scores + times if scores else []


def _make_score(test: str, value: float, unit: str) -> Measurement:
    return Measurement(Metric(f"{test}score", unit, HIGHER, primary=test == _NAMES["cpux"]), value)
