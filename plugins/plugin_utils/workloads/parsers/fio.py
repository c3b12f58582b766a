"""fio's output: its JSON here, and its default and terse text in `fio_text`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ...common.errors import InputError
from ...common.metric import HIGHER, LOWER, Metric
from . import fio_options, fio_text
from .base import Measurement, Output, Results, apply_declared_metrics
from .documents import expected_shape, find_json_objects, is_zero, read_number
from .fio_text import Job

DIRECTIONS = ("read", "write", "trim", "mixed")
_SIGNS = re.compile(
    r'"fio version"|^[ \t]*(fio-\d+\.\d|Run status group \d)|\b\d;fio-\d|: \((groupid|g)=\d', re.MULTILINE
)


@dataclass(frozen=True)
class Flow:
    """What one job moved in one direction."""

    name: str
    kib_per_s: float
    bytes_per_s: float
    iops: float
    latency_us: float
    options: dict[str, str]


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    """Return the results of jobs that are named after CrystalDiskMark's profiles, in its units."""
    found = []
    for flow in (flow for flows in _parse_flows(output.stdout).values() for flow in flows):
        found.append(Measurement(Metric(flow.name, "MB/s", HIGHER), flow.bytes_per_s / 1e6))
        if flow.name.startswith("RND"):
            found.append(Measurement(Metric(f"{flow.name} IOPS", "IOPS", HIGHER), flow.iops))
    return apply_declared_metrics(found, metrics)


def read(text: str) -> list[Results]:
    """Return a trial for each host that `fio --client` ran on."""
    hosts = []
    for host, flows in _parse_flows(text).items():
        found = [replace(each, parameters=flow.options) for flow in flows for each in _make_measurements(flow)]
        results = Results({"fio": found}, system=host, setup={"host name": host}, parameters={"computer": host})
        hosts.append(replace(results, identity=repr((host, flows)) if host else ""))
    return hosts


def _make_measurements(flow: Flow) -> Iterator[Measurement]:
    yield Measurement(Metric(flow.name, "KiB/s", HIGHER), flow.kib_per_s)
    yield Measurement(Metric(f"{flow.name} IOPS", "IOPS", HIGHER), flow.iops)
    if flow.latency_us:
        yield Measurement(Metric(f"{flow.name} latency", "us", LOWER), flow.latency_us)


def _parse_flows(text: str) -> dict[str, list[Flow]]:
    """Return the flows of each remote host. In a local run, the host's name is empty."""
    if stop := re.search(r"^fio: (terminating on signal.*|io_u error.*|pid=\d+, err=.*)", text, re.MULTILINE):
        raise InputError(f"fio reports an error: {stop[1][:200]}", code="tool-failed")
    flows: dict[str, list[Flow]] = defaultdict(list)
    with expected_shape("fio"):
        documents = [_add_options(each) for each in find_json_objects(text)]
        runs = [each["jobs"] for each in _drop_running_totals(documents)] if documents else fio_text.read_runs(text)
        for jobs in runs:
            for host in dict.fromkeys(job.get("hostname", "") for job in jobs):
                flows[host] += _make_flows([job for job in jobs if job.get("hostname", "") == host])
    if not any(flows.values()):
        raise InputError("it has no score: no job of fio's moved any data", code="no-score")
    return {host: found for host, found in flows.items() if found}


def _add_options(document: dict[str, Any]) -> dict[str, Any]:
    """Give each job all of its options, as parameters."""
    jobs = document["client_stats"] if "client_stats" in document else document["jobs"]
    # With several clients there are global options for each.
    shared = document.get("global options", {})
    by_host = {each.get("hostname"): each for each in shared} if isinstance(shared, list) else {}
    found = []
    for job in (job for job in jobs if job["jobname"].strip() != "All clients"):
        inherited = by_host.get(job.get("hostname"), {}) if isinstance(shared, list) else shared
        options = inherited | job.get("job options", {})
        found.append(job | {"parameters": fio_options.normalise_with_defaults(options) if options else {}})
    return document | {"jobs": found}


def _drop_running_totals(documents: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Leave out the running totals of --status-interval: the next report covers their time too."""
    for document, following in pairwise(documents):
        longest_ms = max(job[way]["runtime"] for job in following["jobs"] for way in DIRECTIONS if way in job)
        elapsed_ms = following.get("timestamp_ms", 0) - document.get("timestamp_ms", 0)
        if not 0 < elapsed_ms < longest_ms:
            yield document
    yield documents[-1]


def _make_flows(jobs: list[Job]) -> Iterator[Flow]:
    # Without group_reporting, each of numjobs has its own entry.
    clones: dict[str, dict[int, list[Job]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        if not is_zero(job["error"]):
            raise InputError(f"fio reports error {job['error']} in the job '{job['jobname']}'", code="tool-failed")
        clones[job["jobname"].strip()][job["groupid"]].append(job)
    for name, groups in clones.items():
        for place, members in enumerate(groups.values(), 1):
            label = name if place == 1 else f"{name} #{place}"
            options = fio_options.combine([job["parameters"] for job in members])
            active = [
                way for way in DIRECTIONS if any(read_number(job.get(way, {}).get("io_bytes", 0)) for job in members)
            ]
            for way in active:
                named = len(active) == 1 and label.endswith(f" {way}")
                yield _sum_clones(label if named else f"{label} {way}", [job[way] for job in members], options)


def _sum_clones(name: str, parts: list[dict[str, Any]], options: dict[str, str]) -> Flow:
    rates = [read_number(part["iops"]) for part in parts]
    # Before version 3, latencies were in microseconds and there was no bw_bytes.
    latencies = [
        read_number(p["clat_ns"]["mean"]) / 1000 if "clat_ns" in p else read_number(p["clat"]["mean"]) for p in parts
    ]
    weights = rates if any(rates) else [1.0] * len(parts)
    return Flow(
        name,
        sum(read_number(part["bw"]) for part in parts),
        sum(read_number(part["bw_bytes"]) if "bw_bytes" in part else read_number(part["bw"]) * 1024 for part in parts),
        sum(rates),
        sum(latency * (weight / sum(weights)) for latency, weight in zip(latencies, weights, strict=True)),
        options,
    )
