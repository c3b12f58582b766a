"""fio's JSON output."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..model.errors import InputError
from ..model.metric import HIGHER, LOWER, Metric
from .base import Measurement, Output, Results, as_declared
from .documents import expected_shape, json_objects, number

DIRECTIONS = ("read", "write", "trim", "mixed")
_SIGNS = re.compile(r'"fio version"|^fio-\d+\.\d|^\d;fio-\d|^Run status group \d|: \(groupid=\d', re.MULTILINE)

Job = dict[str, Any]


@dataclass(frozen=True)
class Flow:
    """What one job moved in one direction."""

    name: str
    kib_per_s: float
    bytes_per_s: float
    iops: float
    latency_us: float


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    """Jobs that are named after CrystalDiskMark's profiles, in its units."""
    found = []
    for flow in _flows(output.stdout):
        found.append(Measurement(Metric(flow.name, "MB/s", HIGHER), flow.bytes_per_s / 1e6))
        if flow.name.startswith("RND"):
            found.append(Measurement(Metric(f"{flow.name} IOPS", "IOPS", HIGHER), flow.iops))
    return as_declared(found, metrics)


def read(text: str) -> list[Results]:
    found = []
    for flow in _flows(text):
        found.append(Measurement(Metric(flow.name, "KiB/s", HIGHER), flow.kib_per_s))
        found.append(Measurement(Metric(f"{flow.name} IOPS", "IOPS", HIGHER), flow.iops))
        if flow.latency_us:
            found.append(Measurement(Metric(f"{flow.name} latency", "us", LOWER), flow.latency_us))
    return [Results({"fio": found})]


def _flows(text: str) -> list[Flow]:
    if stop := re.search(r"^fio: (terminating on signal.*|io_u error.*|pid=\d+, err=.*)", text, re.MULTILINE):
        raise InputError(f"fio reports an error: {stop[1][:200]}")
    documents = json_objects(text)
    if not documents:
        raise InputError("it is not fio's JSON. Run fio with --output-format=json --output=FILE")
    if any("client_stats" in document for document in documents):
        raise InputError("it holds the results of fio's remote clients. Run fio on each host, and import each file")
    with expected_shape("fio"):
        flows = [flow for document in _final(documents) for flow in _of_jobs(document["jobs"])]
    if not flows:
        raise InputError("it has no score: no job of fio's moved any data")
    return flows


def _final(documents: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Leave out the running totals of --status-interval: the next report covers their time too."""
    for document, following in pairwise(documents):
        longest_ms = max(job[way]["runtime"] for job in following["jobs"] for way in DIRECTIONS if way in job)
        elapsed_ms = following.get("timestamp_ms", 0) - document.get("timestamp_ms", 0)
        if not 0 < elapsed_ms < longest_ms:
            yield document
    yield documents[-1]


def _of_jobs(jobs: list[Job]) -> Iterator[Flow]:
    # Without group_reporting, each of numjobs has its own entry.
    clones: dict[str, dict[int, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if str(job["error"]) != "0":
            raise InputError(f"fio reports error {job['error']} in the job '{job['jobname']}'")
        clones[job["jobname"]][job["groupid"]].append(job)
    for name, groups in clones.items():
        for place, members in enumerate(groups.values(), 1):
            label = name if place == 1 else f"{name} #{place}"
            active = [way for way in DIRECTIONS if any(job.get(way, {}).get("io_bytes") for job in members)]
            for way in active:
                named = len(active) == 1 and label.endswith(f" {way}")
                yield _flow(label if named else f"{label} {way}", [job[way] for job in members])


def _flow(name: str, parts: list[dict[str, Any]]) -> Flow:
    rates = [number(part["iops"]) for part in parts]
    # Before version 3, latencies were in microseconds and there was no bw_bytes.
    latencies = [number(p["clat_ns"]["mean"]) / 1000 if "clat_ns" in p else number(p["clat"]["mean"]) for p in parts]
    weights = rates if any(rates) else [1.0] * len(parts)
    return Flow(
        name,
        sum(number(part["bw"]) for part in parts),
        sum(number(part["bw_bytes"]) if "bw_bytes" in part else number(part["bw"]) * 1024 for part in parts),
        sum(rates),
        sum(latency * (weight / sum(weights)) for latency, weight in zip(latencies, weights, strict=True)),
    )
