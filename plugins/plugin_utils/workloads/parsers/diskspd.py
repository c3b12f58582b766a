"""DiskSpd's results, as text or as XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from ...common.errors import InputError
from ...common.metric import HIGHER, Metric
from . import disk_profiles
from .base import Measurement, Output, Results, apply_declared_metrics
from .documents import cut_short, expected_shape, find_xml_elements, format_size, read_number, split_outputs

_PARTS = ("Total", "Read", "Write")
_WRITE_PCT = {"read": 0, "write": 100}
_OPENING = re.compile(r"Input parameters:")
_RESULTS = re.compile(r"Results for timespan \d+:")
_LAST_PERCENTILE = re.compile(r"^ ?max \|[^|]*\|[^|]*\| (N/A|\d+[.,]\d{3})", re.MULTILINE)
_ERROR = re.compile(r"^ ?(ERROR\b.*|Error .*|There has been an error.*|The test was interrupted.*)", re.MULTILINE)


@dataclass(frozen=True)
class _Target:
    path: str
    random_pct: int
    block_bytes: int
    depth: int
    write_pct: int
    software_cache: bool
    write_through: bool


@dataclass(frozen=True)
class _Flow:
    mib_per_s: float
    iops: float
    latency_ms: float


def recognises(text: str) -> bool:
    if "<Results>" in text:
        return "<System>" in text or "<TimeSpan" in text
    return bool(re.search(r"Results for timespan|Command Line: .{0,300}diskspd|\btimespan:\s+1\b", text, re.IGNORECASE))


def read_measurements(output: Output, metrics: Sequence[Metric]) -> list[Measurement]:
    """Return only the workload's own metrics, in decimal megabytes as CrystalDiskMark has them."""
    wanted, found = {metric.name for metric in metrics}, []
    for each in (each for span in read(output.stdout) for each in span.workloads["diskspd"]):
        if each.metric.name in wanted:
            in_mb = Measurement(Metric(each.metric.name, "MB/s", HIGHER), each.value * 2**20 / 1e6)
            found.append(in_mb if each.metric.unit == "MiB/s" else each)
    return apply_declared_metrics(found, metrics)


def read(text: str) -> list[Results]:
    text = re.sub(r"[^\S\n]+", " ", text)
    if error := _ERROR.search(text):
        raise InputError(f"DiskSpd reports an error: {error[1][:200]}", code="tool-failed")
    with expected_shape("DiskSpd"):
        if "<Results>" in text:
            found = [span for root in find_xml_elements(text, "Results") for span in _parse_xml_spans(root)]
        else:
            found = [span for part in split_outputs(text, _OPENING, _RESULTS) for span in _parse_text_spans(part)]
    if not found:
        raise InputError("it has no score: no time span has results", code="no-score")
    return found


def _make_results(
    targets: list[_Target], threads: int, flows: dict[str, _Flow], sizes: list[int], computer: str
) -> Results:
    name = " + ".join(dict.fromkeys(_name_test(target, threads) for target in targets))
    if not name:
        raise cut_short("its input parameters are missing")
    if not flows["Total"].iops:
        raise InputError(f"it has no score: {name} completed no I/O", code="no-score")
    mixed = flows["Read"].iops and flows["Write"].iops
    found = []
    for part in _PARTS if mixed else _PARTS[:1]:
        flow, label = flows[part], name if part == "Total" else f"{name}, {part.lower()}"
        found += disk_profiles.make_measurements(label, (flow.mib_per_s, "MiB/s"), flow.iops, (flow.latency_ms, "ms"))
    drives = {drive.upper() for target in targets for drive in re.findall(r"^(?:\w:|#\d+)", target.path)}
    parameters = {
        "drive": " ".join(sorted(drives)),
        # The text rounds sizes to two decimals.
        "file size": " ".join(format_size(size) for size in sorted({round(size / 2**20) * 2**20 for size in sizes})),
        "targets": str(len(targets)),
        "software cache": "on" if any(target.software_cache for target in targets) else "off",
        "write-through": "on" if any(target.write_through for target in targets) else "off",
        "computer": computer.strip().upper(),
    }
    return Results({"diskspd": found}, parameters=parameters)


def _name_test(target: _Target, threads: int) -> str:
    pattern = {0: "SEQ", 100: "RND"}.get(target.random_pct, f"{target.random_pct}% RND")
    profile = disk_profiles.name_profile(pattern, target.block_bytes, target.depth, threads)
    return f"{profile} {disk_profiles.name_direction(target.write_pct)}"


def _parse_text_spans(text: str) -> Iterator[Results]:
    inputs, *outcomes = _RESULTS.split(text)
    spans = re.split(r"\btimespan: \d+", inputs)[1:]
    if len(outcomes) != len(spans) or not spans:
        raise cut_short(f"it has the parameters of {len(spans)} time spans and the results of {len(outcomes)}")
    for parameters, outcome in zip(spans, outcomes, strict=True):
        flows = {part: _parse_text_flow(outcome, part) for part in _PARTS}
        if "measuring latency" in parameters and not _LAST_PERCENTILE.search(outcome):
            raise cut_short("its table of latencies has no end")
        shared, *targets = parameters.split("path: ")
        threads = int(re.findall(r"thread count: (\d+)", outcome)[0])
        sizes = [disk_profiles.parse_size(size) for size in re.findall(r"\(([\d.]+[KMGT]?i?B)\) ?$", outcome, re.M)]
        computer = "".join(re.findall(r"computer name: (.*)", inputs)[:1])
        yield _make_results([_parse_text_target(target, shared) for target in targets], threads, flows, sizes, computer)


def _parse_text_target(text: str, shared: str) -> _Target:
    partly = re.search(r"\((\d+)% random\)", text)
    mix = re.search(r"read/write ratio: \d+/(\d+)", text)
    # Early versions put the writes first.
    old_mix = re.search(r"write/read ratio: (\d+)/", text)
    ratio = mix or old_mix
    return _Target(
        text.partition("\n")[0].strip("' "),
        int(partly[1]) if partly else (100 if "using random I/O" in text else 0),
        disk_profiles.parse_size(re.findall(r"block size: (.+)", text)[0]),
        int(re.findall(r"outstanding I/O operations(?: per thread)?: (\d+)", shared + text)[0]),
        int(ratio[1]) if ratio else _WRITE_PCT[re.findall(r"performing (read|write) test", text)[0]],
        not re.search(r"software (and hardware (write )?)?cache disabled", text),
        bool(re.search(r"writethrough on|hardware (write )?cache disabled", text)),
    )


def _parse_text_flow(outcome: str, part: str) -> _Flow:
    _, _, table = outcome.partition(f"{part} IO")
    heading, total = (re.search(rf"^ ?{start}(.*)", table, re.MULTILINE) for start in (r"thread \|", "total:"))
    if heading is None or total is None:
        raise cut_short(f"its table '{part} IO' has no total")
    names, cells = ([cell.strip() for cell in line[1].split("|")] for line in (heading, total))
    # The last column names the file, and has no total.
    if len(cells) < len(names) - 1 or not re.fullmatch(r"N/A|\d+[.,]\d{2,}", cells[-1]):
        raise cut_short(f"the total of its table '{part} IO' is incomplete")
    row = {name: 0.0 if cell == "N/A" else read_number(cell) for name, cell in zip(names, cells, strict=False)}
    # Older versions wrote MB/s for the same 2^20 bytes.
    return _Flow(row["MB/s" if "MB/s" in row else "MiB/s"], row["I/O per s"], row.get("AvgLat", 0.0))


def _parse_xml_spans(root: Element) -> Iterator[Results]:
    for asked, span in zip(root.findall("Profile/TimeSpans/TimeSpan"), root.findall("TimeSpan"), strict=True):
        targets = [
            _Target(
                target.findtext("Path", ""),
                int(target.findtext("RandomRatio") or (0 if target.find("Random") is None else 100)),
                int(target.findtext("BlockSize", "")),
                int(asked.findtext("RequestCount") or 0) or int(target.findtext("RequestCount", "")),
                int(target.findtext("WriteRatio") or 0),
                "true" not in (target.findtext("DisableOSCache"), target.findtext("DisableAllCache")),
                "true" in (target.findtext("WriteThrough"), target.findtext("DisableAllCache")),
            )
            for target in asked.iterfind("Targets/Target")
        ]
        flows = {part: _parse_xml_flow(span, part) for part in _PARTS}
        sizes = [int(size.text or 0) for size in span.iterfind("Thread/Target/FileSize")]
        yield _make_results(
            targets, len(span.findall("Thread")), flows, sizes, root.findtext("System/ComputerName", "")
        )


def _parse_xml_flow(span: Element, part: str) -> _Flow:
    seconds = read_number(span.findtext("TestTimeSeconds", ""))
    if not seconds:
        raise InputError("it has no score: the test was interrupted before it measured anything", code="no-score")
    tags = ("BytesCount", "IOCount") if part == "Total" else (f"{part}Bytes", f"{part}Count")
    moved, operations = (sum(read_number(each.text) for each in span.iterfind(f"Thread/Target/{tag}")) for tag in tags)
    latency = read_number(span.findtext(f"Latency/Average{part}Milliseconds") or 0)
    return _Flow(moved / 2**20 / seconds, operations / seconds, latency)
