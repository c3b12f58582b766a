"""One name for a disk test, whichever tool ran it: CrystalDiskMark 8's, such as `RND4K Q32T1 read`."""

import re

from ...common.metric import HIGHER, LOWER, Metric
from .base import Measurement
from .documents import read_number

# Every version has this test, and it depends most on the cost of system calls.
PRIMARY = "RND4K Q1T1 read"
_POWERS = {"": 0, "K": 1, "M": 2, "G": 3, "T": 4}


def name_profile(pattern: str, block_bytes: int, depth: int, threads: int) -> str:
    suffix = next((s for s in ("G", "M", "K") if block_bytes % 1024 ** _POWERS[s] == 0), "")
    return f"{pattern}{block_bytes // 1024 ** _POWERS[suffix]}{suffix or 'B'} Q{depth}T{threads}"


def name_direction(write_pct: int) -> str:
    return {0: "read", 100: "write"}.get(write_pct, f"mix {100 - write_pct}/{write_pct}")


def parse_size(text: str) -> int:
    """Read `4096`, `4KB` or `1 MiB`. A block's KB is always 1024 bytes."""
    amount, suffix = re.findall(r"([\d.]+) ?([KMGT]?)", text.upper())[0]
    return round(read_number(amount) * int(1024 ** _POWERS[suffix]))


def make_measurements(
    name: str, rate: tuple[float, str], iops: float | None, latency: tuple[float, str]
) -> list[Measurement]:
    """Return the measurements of one test. `rate` and `latency` are each a value and its unit."""
    found = [Measurement(Metric(name, rate[1], HIGHER, primary=name == PRIMARY), rate[0])]
    if iops:
        found.append(Measurement(Metric(f"{name} IOPS", "IOPS", HIGHER), iops))
    if latency[0]:
        found.append(Measurement(Metric(f"{name} latency", latency[1], LOWER), latency[0]))
    return found
