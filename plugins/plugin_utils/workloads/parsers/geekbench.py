"""Geekbench 4 to 6, CPU or compute: its console output, or what --export-json writes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...common.errors import InputError
from ...common.metric import HIGHER, LOWER, Metric
from .base import Measurement, Output, Results, apply_declared_metrics
from .documents import cut_short, expected_shape, find_json_objects, normalise_processor, read_number, split_outputs

_KINDS = "Single-Core|Multi-Core|OpenCL|Vulkan|Metal|CUDA|RenderScript|Compute"
_BANNER = re.compile(r"^[ \t]*Geekbench (\d+)\.\d", re.MULTILINE)
_TOTAL = re.compile(rf"\b({_KINDS}) Score\b")
_LINE = re.compile(r"([A-Za-z].{0,50}?):? (\d+|\d{1,3}(?:[,.]\d{3})+)(?: [\d.,]+ \S+)?")
_ALIGNED = re.compile(r"( *)\S.{0,30} Score {2,}\d+")
_ERROR = re.compile(r"\[.*:ERROR:.*workload.*|.*\bfailed validation\b.*|Error: (?!.*upload).*", re.IGNORECASE)
_JSON = re.compile(r'"(multicore_score|document_version)"|"version" ?: ?"Geekbench')
# How the text gives each parameter, and its id among the JSON's metrics.
_DETAILS = {
    "processor": (re.compile(r"(?:CPU|Processor) Information\s+Name[ \t]+(.+)"), 9),
    "BIOS": (re.compile(r"^[ \t]*BIOS[ \t]+(.+)", re.MULTILINE), 31),
    "kernel release": (re.compile(r"^[ \t]*Kernel[ \t]+(.+)", re.MULTILINE), 90),
}

# From each kind of test, such as Single-Core, to its scores by name.
Scores = dict[str, dict[str, float]]


def recognises(text: str) -> bool:
    return bool(_BANNER.search(text) or _TOTAL.search(text) or _JSON.search(text))


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    return apply_declared_metrics(read(output.stdout)[-1].workloads["geekbench"], metrics)


def read(text: str) -> list[Results]:
    if _JSON.search(text):
        with expected_shape("Geekbench"):
            runs = [_parse_json(document) for document in find_json_objects(text)]
    else:
        runs = [_parse_text(part) for part in split_outputs(text, _BANNER, _TOTAL)]
    if not runs:
        raise cut_short("its JSON has no beginning")
    identity = "".join(run.identity for run in runs)
    return [replace(run, identity=identity) for run in runs]


def _make_results(version: str, totals: Scores, tests: Scores) -> Results:
    if not totals:
        raise InputError(
            "it has no score. The free edition shows its scores only in the browser: type them into a samples CSV",
            code="no-score",
        )
    # Each major version has a scale of its own.
    work = f"Geekbench {version}" if version else ""
    overall = {f"{kind} Score": scores["Score"] for kind, scores in totals.items()}
    scores = overall | _flatten(totals) | _flatten(tests)
    if failed := [name for name, value in scores.items() if not value]:
        raise InputError(f"Geekbench reports an error: {failed[0]} is 0", code="tool-failed")
    found = [Measurement(Metric(name, "points", HIGHER), value, work) for name, value in scores.items()]
    # The text and the JSON of one run have these in common, and are one trial.
    return Results({"geekbench": found}, identity=repr(sorted((overall | _flatten(tests)).items())))


def _flatten(scores: Scores) -> dict[str, float]:
    return {f"{kind} {name}": value for kind, named in scores.items() for name, value in named.items()}


def _parse_text(text: str) -> Results:
    totals: Scores = {}
    tests: Scores = {}
    current = None
    for line in (" ".join(line[:300].split()) for line in text.splitlines()):
        if _ERROR.match(line):
            raise InputError(f"Geekbench reports an error: {line[:200]}", code="tool-failed")
        if re.fullmatch(_KINDS, line):
            current = tests.setdefault(line, {})
        elif line.endswith((" Information", " Summary")) or line.startswith("Upload"):
            current = None
        elif found := _LINE.fullmatch(line):
            name, value = found[1], read_number(re.sub("[,.]", "", found[2]))
            if total := _TOTAL.fullmatch(name):
                if total[1] in totals:
                    raise InputError(
                        "it holds several runs without their headings. Give each run a file of its own",
                        code="several-runs",
                    )
                name, current = "Score", totals.setdefault(total[1], {})
            if current is not None:
                current[name] = value
    if any(scores and kind not in totals for kind, scores in tests.items()):
        raise cut_short("its Benchmark Summary is missing or incomplete")
    if len({len(totals[kind]) for kind in ("Single-Core", "Multi-Core") if kind in totals}) > 1 or _loses_digits(text):
        raise cut_short("its Benchmark Summary is incomplete")
    banner = _BANNER.search(text)
    results = _make_results(banner[1] if banner else "", totals, tests)
    found_details = {name: pattern.search(text) for name, (pattern, _) in _DETAILS.items()}
    return replace(
        results, parameters=_normalise_details({name: each[1] for name, each in found_details.items() if each})
    )


def _normalise_details(details: dict[str, str]) -> dict[str, str]:
    return {
        name: normalise_processor(text) if name == "processor" else " ".join(text.split())
        for name, text in details.items()
    }


def _loses_digits(text: str) -> bool:
    """Return whether the file ends inside a score. Scores are right-aligned, so that line is too short."""
    *earlier, last = text.split("\n")
    aligned = _ALIGNED.fullmatch(last)
    same_indent = [
        line for line in earlier if aligned and (found := _ALIGNED.fullmatch(line)) and found[1] == aligned[1]
    ]
    return bool(same_indent) and len(last) < min(map(len, same_indent))


def _parse_json(document: dict[str, Any]) -> Results:
    if not document.get("valid", 1) or not document.get("complete_benchmark", 1):
        raise InputError("Geekbench reports an error: it marks this run as invalid or incomplete", code="tool-failed")
    parts = document.get("sections", [])
    totals = {part["name"]: {"Score": read_number(part["score"])} for part in parts}
    tests = {
        part["name"]: {test["name"]: read_number(test["score"]) for test in part.get("workloads", [])} for part in parts
    }
    if not parts and "multicore_score" in document:
        named = (("Single-Core", "score"), ("Multi-Core", "multicore_score"))
        totals = {kind: {"Score": read_number(document[key])} for kind, key in named}
    version = re.search(r"\d+", document.get("version", ""))
    results = _make_results(version[0] if version else "", totals, tests)
    listed = {read_number(each.get("id", 0)): str(each.get("value", "")) for each in document.get("metrics", [])}
    results.parameters = _normalise_details({name: listed.get(key, "") for name, (_, key) in _DETAILS.items()})
    if document.get("runtime"):
        found = results.workloads["geekbench"]
        found.append(Measurement(Metric("run time", "s", LOWER), read_number(document["runtime"]), found[0].work_done))
    return results
