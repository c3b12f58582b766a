"""Run a workload that has an SLO: offer it one rate after another, and judge each step from the command's output."""

from __future__ import annotations

import contextlib
import math
import os
import random
import re
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import numbers
from ..errors import HostError
from . import masking, rate_search
from .job import Job
from .process import Shell
from .rate_search import MET, MISSED, SATURATED, UNREADABLE
from .usage import Meter

if TYPE_CHECKING:
    from ..records.measured import LoadStep, Repeat, Slo

JITTER = 0.02
WARMUP_SHARE = 0.5
# A generator that knows that it is at its own limit prints this line.
_SAYS_SATURATED = re.compile(r"^generator saturated: *(.+)", re.MULTILINE)
# On a generator of its own, a command that uses this share of all CPUs is at its limit.
SATURATED_CPU_SHARE = 0.9
# The completed rate may be this share below the offered one, or more where random arrivals are few.
SHORTFALL, SHORTEST_STEP_S = 0.05, 5
# A generator at its limit still sends what it sent before. Below this share, the service has stopped answering.
DEAD_SHARE = 0.1
# The shell's statuses for a program that cannot be run, and for one that was killed, as when memory runs out.
_NOT_RUNNABLE, _KILLED = (126, 127), 137


def search(job: Job, slo: Slo, shell: Shell, meter: Meter, before: Callable[[], None], runs: list[Repeat]) -> None:
    """Append the warm-ups to `runs`, and then one whole search for each repeat."""
    known_rate = slo.get("known_rate")

    def offer(rate: int, run: Repeat) -> None:
        before()
        is_first = run is runs[0] and not run["steps"]
        with meter.watching_connections() if is_first else contextlib.nullcontext():
            _offer(job.steps["run"], slo, shell, rate, run)

    for number in range(job.warmup + job.repeats):
        run: Repeat = {"warmup": number < job.warmup, "seconds": 0.0, "stdout": "", "stderr": "", "steps": []}
        runs.append(run)
        if run["warmup"]:
            offer(rate_search.clamp(slo, WARMUP_SHARE * known_rate if known_rate else slo["start"]), run)
            continue
        for rate in rate_search.choose_rates(slo, known_rate, 1 + random.uniform(-JITTER, JITTER), run["steps"]):
            offer(rate, run)
        known_rate = rate_search.find_highest_met(run["steps"])


def _offer(command: str, slo: Slo, shell: Shell, rate: int, run: Repeat) -> None:
    """Run one step, and add it to the run. The run keeps the end of its last step's output."""
    started, used_s = time.monotonic(), _count_child_seconds()
    result = shell._replace(env={**shell.env, "SIDELAB_RATE": str(rate)}).run(command, keep_output=True)
    cpu_share = (_count_child_seconds() - used_s) / result["seconds"] / len(os.sched_getaffinity(0))
    run["seconds"] += result["seconds"]
    run["stdout"], run["stderr"] = result["stdout"][-2000:], result["stderr"][-2000:]
    if result["status"] in _NOT_RUNNABLE:
        raise HostError(result["failure"], code="run-failed")

    try:
        value, outcome, problem = _judge(slo, result, shell, rate)
    except HostError as error:
        value, outcome, problem = None, UNREADABLE, str(error)
    if outcome in (MISSED, UNREADABLE) and (
        cause := _find_saturation(result, cpu_share if slo.get("on_generator") else 0)
    ):
        outcome, problem = SATURATED, cause
    step: LoadStep = {
        "rate": rate,
        "started": round(started, 3),
        "seconds": round(result["seconds"], 3),
        "value": value,
        "outcome": outcome,
        "problem": problem,
    }
    run["steps"].append(step)


def _judge(slo: Slo, result: dict[str, Any], shell: Shell, rate: int) -> tuple[float | None, str, str | None]:
    """Return a step's latency, its outcome, and any cause other than the latency."""

    def read(pattern: str | None, name: str, required: bool = True) -> float | None:
        return _read_number(pattern, name, result, shell, required and "failure" not in result) if pattern else None

    problem = result.get("failure")
    # Many tools print a line about errors only if there were some.
    if errors := read(slo["errors"], "the errors", required=False):
        problem = problem or f"counted {errors:g} error{'' if errors == 1 else 's'}"
    value = read(slo["pattern"], slo["metric"], required=not problem)
    if problem or value is None or value > slo["at_most"]:
        return value, MISSED, problem
    achieved = read(slo["achieved"], "the achieved rate")
    if achieved is not None and achieved < DEAD_SHARE * rate:
        return value, MISSED, f"completed only {achieved:g} requests a second"
    problem = _find_shortfall(achieved, rate, result["seconds"])
    return value, SATURATED if problem else MET, problem


def _count_child_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _read_number(pattern: str, name: str, result: dict[str, Any], shell: Shell, required: bool) -> float | None:
    """Read the last match, as the controller does for other workloads."""
    stdout, stderr = (masking.unmask(result[stream], shell.hidden) for stream in ("stdout", "stderr"))
    found = re.findall(pattern, stdout, re.MULTILINE) or re.findall(pattern, stderr, re.MULTILINE)
    value = numbers.parse_alone(found[-1]) if found else None
    if value is not None and 0 <= value < math.inf:
        return value
    if found and "failure" not in result:
        shown = masking.mask_tail(found[-1].encode(), 80, shell.hidden).decode(errors="replace")
        raise HostError(
            f"the pattern of {name} matched '{shown}', which is not clearly a number of 0 or more",
            code="not-a-number",
        )
    if required:
        raise HostError(f"its output has nothing that matches the pattern of {name}", code="no-match")
    return None


def _find_saturation(result: dict[str, Any], cpu_share: float) -> str | None:
    """Return why the generator, and not the service, may have caused a miss."""
    if said := _SAYS_SATURATED.findall(f"{result['stdout']}\n{result['stderr']}"):
        return str(said[-1][:300])
    if result["status"] == _KILLED or result.get("failure", "").startswith("was killed"):
        return f"it {result['failure']}. Check whether it ran out of memory"
    if cpu_share >= SATURATED_CPU_SHARE:
        return f"it kept {min(cpu_share, 1):.0%} of its host's CPUs busy. Choose a larger host for load_from"
    return None


def _find_shortfall(achieved: float | None, rate: int, seconds: float) -> str | None:
    """Describe a step that met the limit only because its load was not sent."""
    chance = 3 / math.sqrt(rate * max(seconds, SHORTEST_STEP_S))
    if achieved is None or achieved >= rate * (1 - max(SHORTFALL, chance)):
        return None
    return (
        f"only {achieved:,.0f} a second were completed, although the latency was within the limit. Give the generator "
        "more connections or CPUs, and check that it counts latency from when a request was due"
    )
