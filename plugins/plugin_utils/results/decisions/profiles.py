"""Compare a config's profile with its baseline's.

A profile gives only each function's share of the CPU time. The timed runs say how much CPU time the same work takes.
So neither perf's own cost nor the luck of its one run changes the total.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from ....module_utils.runner.stacks import KERNEL, MAX_DEPTH, MAX_NAME, Stack
from ...common.errors import InputError
from ...common.text import one_line, read_bytes
from ...mitigations import mechanisms
from ...mitigations.mechanisms import Mechanism, Place
from ..analysis.time_split import Splits
from ..analysis.verdicts import SLOWER
from ..evidence.dataset import HostRecord
from .study import Study

MAX_COMPARISONS, MAX_PROFILE_MIB = 100, 32
# A change counts if it is this many standard errors of the sampling. A profile has hundreds of functions.
SIGMAS = 3


@dataclass(frozen=True)
class Side:
    """One config's profile."""

    event: str
    # By stack: its CPU time for the same work, as a percentage of the baseline's whole CPU time.
    stacks: Mapping[Stack, float]
    # What one sample stands for, in the same unit.
    sample_pct: float

    @cached_property
    def functions(self) -> Mapping[str, float]:
        """The time in each function itself, without what it calls."""
        found: dict[str, float] = defaultdict(float)
        for stack, size in self.stacks.items():
            found[stack[-1]] += size
        return found


@dataclass(frozen=True)
class Gain:
    function: str
    in_kernel: bool
    baseline_pct: float
    config_pct: float
    place: Place | None

    @property
    def gain_pct(self) -> float:
        return self.config_pct - self.baseline_pct


@dataclass(frozen=True)
class Comparison:
    # The row of the time's split.
    row: Mapping[str, Any]
    own: Side
    base: Side
    # False if the counters do not give the CPU time for the same work. Both profiles then add up to 100.
    scaled: bool
    # What runs in this config and not in the baseline.
    added: list[Mechanism]

    def is_clear(self, own_pct: float, base_pct: float) -> bool:
        """Tell whether a change is larger than the chance of sampling. Counts of samples are Poisson."""
        variance = max(own_pct, base_pct) * self.own.sample_pct + base_pct * self.base.sample_pct
        return abs(own_pct - base_pct) > SIGMAS * math.sqrt(variance)

    @cached_property
    def gains(self) -> list[Gain]:
        """The functions that clearly gained time, the most first."""
        found = []
        for name, own in self.own.functions.items():
            base, symbol = self.base.functions.get(name, 0.0), name.removesuffix(KERNEL)
            if own > base and self.is_clear(own, base):
                place = mechanisms.place_symbol(symbol, self.added) if symbol != name else None
                found.append(Gain(symbol, symbol != name, base, own, place))
        return sorted(found, key=lambda gain: -gain.gain_pct)


def compare_profiles(splits: Splits, study: Study) -> tuple[list[Comparison], list[str]]:
    """Return the comparisons, the most telling first, and why others could not be made."""
    comparisons, problems = [], []
    for row, host, configs in islice(_list_profiled_rows(splits, study), MAX_COMPARISONS):
        try:
            comparisons.append(_compare(row, host, configs))
        except InputError as error:
            problems.append(f"{row['workload']} on {row['host']} has no profile to compare: {error}")
    return comparisons, list(dict.fromkeys(problems))


def _list_profiled_rows(splits: Splits, study: Study) -> Iterator[tuple[dict[str, Any], HostRecord, list[str]]]:
    """Yield each row with its host, and the names of its config and its baseline there.

    The rows that are slower come first. Of a pool's like rows, one comes before any of the others.
    """
    hosts = study.dataset.hosts
    rows = splits.hosts[splits.hosts["host"].isin([name for name, host in hosts.items() if host.profiles])]
    rows = rows.assign(slower=rows["verdict"] == SLOWER).sort_values(["slower", "overhead_pct"], ascending=False)
    rows = rows.assign(again=rows.groupby(["pool", "config", "workload"]).cumcount()).sort_values(
        "again", kind="stable"
    )
    for row in rows.to_dict("records"):
        host = hosts[row["host"]]
        configs = [host.config_at(row["kernel"], row[side]) for side in ("config", "baseline")]
        if all((config, row["workload"]) in host.profiles for config in configs):
            yield {str(name): value for name, value in row.items()}, host, configs


def _compare(row: dict[str, Any], host: HostRecord, configs: list[str]) -> Comparison:
    own, base = (_read(host.profiles[config, row["workload"]], row["whole_host"] == 1) for config in configs)
    if own.event != base.event:
        raise InputError(f"perf counted {own.event} once and {base.event} once", code="unlike-profiles")
    sizes = 100 + row["user_pct"] + row["system_pct"], 100
    if is_user_only(own.event):
        sizes = row["baseline_user_pct"] + row["user_pct"], row["baseline_user_pct"]
    scaled = all(size > 0 for size in sizes)
    own, base = (_scale(side, size if scaled else 100) for side, size in zip((own, base), sizes, strict=True))
    return Comparison(row, own, base, scaled, mechanisms.list_added(*(host.states[config] for config in configs)))


def is_user_only(event: str) -> bool:
    """Tell whether an event has perf's modifier `u`, as in `cycles:u` or `cpu_core/cycles/u`."""
    return bool(re.search(r"[:/]\w*u\w*$", event))


def _scale(side: Side, size_pct: float) -> Side:
    stacks = {stack: share * size_pct for stack, share in side.stacks.items()}
    return Side(side.event, stacks, side.sample_pct * size_pct)


def _read(path: Path, with_others: bool) -> Side:
    """Read a profile, as shares that add up to 1."""
    try:
        stored = json.loads(read_bytes(path, MAX_PROFILE_MIB))
        if "failure" in stored:
            raise InputError(one_line(stored["failure"]), code="no-profile")
        weights: Counter[Stack] = Counter()
        samples = 0
        for prefix in ("", "other_") if with_others else ("",):
            samples += int(stored[f"{prefix}samples"])
            for stack, weight in stored[f"{prefix}stacks"].items():
                frames = one_line(stack).split(";")[-MAX_DEPTH - 2 :]
                weights[tuple(name[:MAX_NAME] for name in frames)] += max(int(weight), 0)
        total = weights.total()
        return Side(
            one_line(stored["event"]), {stack: each / total for stack, each in weights.items()}, 1 / abs(samples)
        )
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
        raise InputError(f"{path} is damaged, or lacks the processes that did the work", code="no-profile") from None
