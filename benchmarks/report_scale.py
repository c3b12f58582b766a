"""A million samples (1,000 hosts, 5 configs, 4 workloads, 10 rounds, 5 repeats) against pandas.read_csv."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import reading

from . import synthetic
from .result import Result

TURNS = 3
# The whole command in a process of its own, start-up and imports included. It then prints its peak memory.
COMMAND = (
    "from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main; "
    "assert main() == 0; print(open('/proc/self/status').read())"
)


def write_fleet(path: Path, hosts: int) -> Path:
    samples = synthetic.fleet(hosts, (0, 0.5, 3.4, 8, 25.8), rounds=10, workloads=4)
    samples.to_csv(path, index=False, float_format="%.4f")
    return path


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        large, small = (
            write_fleet(Path(scratch, "large.csv"), 1000),
            write_fleet(Path(scratch, "small.csv"), 100),
        )
        peaks = []

        def report(path: Path) -> None:
            command = [sys.executable, "-c", COMMAND, "report", str(path), "--out", str(path.with_suffix(""))]
            output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", output)[-1]) / 1024)

        works: dict[str, Callable[[], object]] = {
            "read_csv": lambda: pd.read_csv(large),
            "analysis": lambda: analyse(reading.read(large)),
            "small analysis": lambda: analyse(reading.read(small)),
            "report": lambda: report(large),
            "small report": lambda: report(small),
        }
        # In turns, so that a slow minute falls on all alike.
        turns = [{name: seconds(work) for name, work in works.items()} for _ in range(TURNS)]
        took = {name: statistics.median(turn[name] for turn in turns) for name in works}
        html_mb = (large.with_suffix("") / "report.html").stat().st_size / 1e6
    yield Result("pandas.read_csv", took["read_csv"], "s")
    yield Result("reading and analysis, against read_csv", took["analysis"] / took["read_csv"], "x", at_most=5)
    yield Result("the whole report, against read_csv", took["report"] / took["read_csv"], "x", at_most=40)
    yield Result("the whole report's peak memory", max(peaks), "MiB", at_most=1024)
    yield Result("report.html", html_mb, "MB", at_most=10)
    yield Result("analysis: 1,000 hosts against 100", took["analysis"] / took["small analysis"], "x", at_most=12)
    yield Result("the whole report: 1,000 hosts against 100", took["report"] / took["small report"], "x", at_most=12)
