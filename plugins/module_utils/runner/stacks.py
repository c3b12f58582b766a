"""Add up the samples that `perf script` prints, by call stack. Any program can choose the names that are in them."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..records.measured import Profile

FIELDS = "comm,pid,period,event,ip,sym,dso"
# As in the folded stacks of other flame graph tools: frames are joined by ";", and the kernel's end with this.
KERNEL = "_[k]"
# A sample that was held back until a system call returned, because the kernel's exit path has interrupts off.
RETURN = f"[return from a system call]{KERNEL}"
# Stands for the callers of a stack that is too rare or too deep to keep.
ELIDED = "[other callers]"
MAX_STACKS, MAX_DEPTH, MAX_NAME = 2000, 48, 120
PAGE_BYTES = 4096

_HEADER = re.compile(r"(.{0,64}?) +(-?\d{1,10}) +(\d{1,20}) +(\S+): *")
_FRAME = re.compile(r"\t *([0-9a-f]{1,16}) (.*)")
_FORK = re.compile(r".{0,64}? +-?\d+ PERF_RECORD_FORK\((\d{1,10}):\d+\):\((\d{1,10}):\d+\)")
_REGISTER = re.compile(r" ABI:2 +CX:0x([0-9a-f]{1,16})")
_UNKNOWN = "[unknown]"
Stack = tuple[str, ...]


class Processes(NamedTuple):
    """Who was there when the run began."""

    # The runner starts the workload's processes, but is not one of them.
    runner: int
    own: Collection[int]
    background: Collection[int]


class _Sample(NamedTuple):
    program: str
    pid: int
    weight: int
    event: str
    # The innermost first: each frame's address, and its text.
    frames: list[tuple[int, str]]


def fold(lines: Iterable[str], processes: Processes, with_others: bool, mask: Callable[[str], str]) -> Profile:
    """Return the workload's stacks, and if asked those of other processes. Idle CPUs are left out."""
    own = {processes.runner, *processes.own}
    weights: dict[bool, Counter[Stack]] = {True: Counter(), False: Counter()}
    counts: Counter[bool] = Counter()
    event = ""
    for sample in _read_samples(lines, own, processes):
        is_own = sample.pid in own
        if sample.pid not in (0, processes.runner) and (is_own or with_others):
            weights[is_own][_name_frames(sample)] += sample.weight
            counts[is_own] += 1
            event = sample.event
    profile: Profile = {"event": event[:MAX_NAME], "samples": counts[True], "stacks": _join(weights[True], mask)}
    if counts[False]:
        profile["other_samples"], profile["other_stacks"] = counts[False], _join(weights[False], mask)
    return profile


def _read_samples(lines: Iterable[str], own: set[int], processes: Processes) -> Iterator[_Sample]:
    """Yield each sample. Keep `own` up to date as processes start, since process ids are used again."""
    sample = None
    for line in (line.rstrip("\n") for line in lines):
        if frame := _FRAME.fullmatch(line):
            if sample:
                sample.frames.append((int(frame[1], 16), frame[2]))
            continue
        if sample and sample.frames:
            # SYSRET jumps to the address in RCX. perf prints an address within its file, so compare within the page.
            address, register = sample.frames[0][0], _REGISTER.match(line)
            if register and not _is_kernel(address) and (int(register[1], 16) - address) % PAGE_BYTES == 0:
                sample.frames.insert(0, (0, RETURN))
            yield sample
        sample = None
        if header := _HEADER.fullmatch(line):
            sample = _Sample(header[1].strip(), int(header[2]), int(header[3]), header[4], [])
        elif fork := _FORK.fullmatch(line):
            child, parent = int(fork[1]), int(fork[2])
            if parent in own and child not in processes.background:
                own.add(child)
            elif child != processes.runner and child not in processes.own:  # perf also lists those that ran before
                own.discard(child)
    if sample and sample.frames:
        yield sample


def _is_kernel(address: int) -> bool:
    return address >> 48 == 0xFFFF


def _name_frames(sample: _Sample) -> Stack:
    names: list[str] = []
    for number, (address, text) in enumerate(sample.frames):
        symbol, _, file = text.removesuffix(" (deleted))").removesuffix(")").rpartition(" (")
        if (address, text) == (0, RETURN):
            name = RETURN
        elif number and file == _UNKNOWN and not _is_kernel(address):
            break  # without frame pointers, the rest of the stack is noise
        elif _is_kernel(address):
            name = ("[kernel]" if symbol == _UNKNOWN else symbol) + KERNEL
        elif symbol == _UNKNOWN:
            # The file of a JIT compiler's symbols has the process id in its name.
            name = re.sub(r"perf-\d+\.map", "generated code", f"[{os.path.basename(file).strip('[]')}]")
        else:
            name = symbol.removesuffix(KERNEL)
        if [name] != names[-1:]:
            names.append(name)
    if len(names) > MAX_DEPTH:
        names[MAX_DEPTH:] = [ELIDED]
    return (sample.program, *reversed(names))


def _join(weights: Counter[Stack], mask: Callable[[str], str]) -> dict[str, int]:
    """Keep the heaviest stacks whole. Of the others keep the innermost function, and past that only the weight."""
    ranked = weights.most_common()
    short: Counter[Stack] = Counter()
    for stack, weight in ranked[MAX_STACKS:]:
        short[stack[0], ELIDED, stack[-1]] += weight
    rare = [((ELIDED,), weight) for _, weight in short.most_common()[MAX_STACKS:]]
    joined: Counter[str] = Counter()
    for stack, weight in (*ranked[:MAX_STACKS], *short.most_common(MAX_STACKS), *rare):
        joined[";".join(mask(name)[:MAX_NAME].replace(";", ",") for name in stack)] += weight
    return dict(joined)
