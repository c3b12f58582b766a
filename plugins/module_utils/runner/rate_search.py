"""Choose the rates to offer to a service, and tell from the outcomes the highest one that meets its SLO.

Noise only ever makes a step miss. So one step that meets the limit is believed, and a miss must be confirmed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..errors import HostError

if TYPE_CHECKING:
    from ..records.measured import LoadStep, Slo

MET, MISSED, SATURATED, UNREADABLE = "met", "missed", "generator saturated", "unreadable"
# With a known rate, a search usually stays within the first number of steps. None takes more than the second.
USUAL_STEPS, MAX_STEPS = 11, 50
# To stay within it, a search that has come this far makes do with the accepted gap, and with one confirmation less.
HURRY_AFTER = USUAL_STEPS - 3
# The logarithms of the factors by which the rate moves until both outcomes are seen. Halved often enough, each gives
# the same final gap, so that no config's result is rounded down further than another's.
NEAR_STRIDES, FAR_STRIDE = (0.16, 0.64), 1.28
# The gap between the rates that met and missed: what the search aims for, and what it accepts.
WANTED_GAP, ACCEPTED_GAP = 1.012, 1.03
# How many misses within the accepted gap end the search. It is one more once a miss further down was noise.
CONFIRMATIONS = 3
# After this many steps in a row that met the limit, the miss above them is tried again.
DOUBT_AFTER = 3
# A command that has given no latency in this many steps is broken, whatever the rate.
HOPELESS_AFTER = 4
# The last steps, as shares of the result. They fill in the curve, and show that the service has recovered.
CURVE_SHARES = (0.5, 0.75, 0.25)
# A service that misses twice well below its result gets this many steps there. It is unsteady if a third of them miss.
STEADINESS_STEPS, WELL_BELOW = 10, 0.9
# A run that has begun refuses a changed workload.
_NEW_RUN = "under a new sidelab_run"


def choose_rates(slo: Slo, known_rate: float | None, jitter: float, steps: Sequence[LoadStep]) -> Iterator[int]:
    """Yield each rate to offer. The caller appends its outcome to `steps`. Raise an error if there is no result.

    `jitter` is a random factor near 1. Without it every trial would try the same rates, and rounding to them would
    look like a precise result.
    """
    strides = itertools.chain(NEAR_STRIDES if known_rate else (), itertools.repeat(FAR_STRIDE))
    rate: int | None = clamp(slo, (known_rate or slo["start"]) * jitter)
    while rate:
        if len(steps) >= MAX_STEPS - STEADINESS_STEPS - len(CURVE_SHARES):
            raise _describe_unsteady(slo, f"{len(steps)} steps did not settle on a rate")
        yield rate
        rate = _choose_next(slo, steps, strides, hurried=bool(known_rate) and len(steps) >= HURRY_AFTER)
    result = _require_result(slo, steps)
    for share in CURVE_SHARES[: max(1, USUAL_STEPS - len(steps)) if known_rate else None]:
        yield clamp(slo, share * result)
    yield from _check_steadiness(slo, steps, result)


def find_highest_met(steps: Sequence[LoadStep]) -> int:
    """Return the highest rate that met the limit, or 0."""
    return max((step["rate"] for step in steps if step["outcome"] == MET), default=0)


def find_confirmed_miss(steps: Sequence[LoadStep]) -> int:
    """Return the rate that the true one lies below, or 0. It is the second miss above the result: one may be noise."""
    return max(sorted(step["rate"] for step in _list_deciding_misses(steps))[:2], default=0)


def clamp(slo: Slo, rate: float) -> int:
    """Return the nearest rate that may be offered. It is whole, because many tools take nothing else."""
    return min(slo["max_rate"], max(slo["min_rate"], round(rate)))


def describe_limit(slo: Slo) -> str:
    return f"{slo['metric']} at most {_describe_value(slo, slo['at_most'])}"


def _choose_next(slo: Slo, steps: Sequence[LoadStep], strides: Iterator[float], hurried: bool) -> int | None:
    low = find_highest_met(steps)
    high = min((step["rate"] for step in steps if step["rate"] > low), default=0)
    if not low:
        hopeless = len(steps) >= HOPELESS_AFTER and all(step["value"] is None for step in steps)
        lower = clamp(slo, min(high - 1, high / math.exp(next(strides))))
        return lower if lower < high and not hopeless else None
    if not high:
        higher = clamp(slo, max(low + 1, low * math.exp(next(strides))))
        return higher if higher > low else None
    if high <= max(low + 1, low * (ACCEPTED_GAP if hurried else WANTED_GAP)):
        is_noisy = any(step["outcome"] != MET and step["rate"] * ACCEPTED_GAP < low for step in steps)
        needed = CONFIRMATIONS + (1 if is_noisy else -1 if hurried else 0)
        return high if len(_list_deciding_misses(steps)) < needed else None
    doubted = all(step["outcome"] == MET for step in steps[-DOUBT_AFTER:])
    if doubted and sum(step["rate"] == high for step in steps) == 1:
        return high
    return min(high - 1, max(low + 1, round(math.sqrt(low * high))))


def _list_deciding_misses(steps: Sequence[LoadStep]) -> list[LoadStep]:
    low = find_highest_met(steps)
    return [step for step in steps if low < step["rate"] <= max(low + 1, low * ACCEPTED_GAP)]


def _require_result(slo: Slo, steps: Sequence[LoadStep]) -> int:
    result = find_highest_met(steps)
    deciding = _list_deciding_misses(steps) if result else steps[-1:]
    if saturated := [step for step in deciding if step["outcome"] == SATURATED]:
        raise HostError(
            f"has no rate at SLO, because its load generator cannot keep up with {saturated[0]['rate']:,} a second: "
            f"{saturated[0]['problem']}",
            code="generator-saturated",
        )
    # Output that cannot be read may hide a latency within the limit, as when a tool changes its unit.
    nearest = [step for step in deciding if step["rate"] == min(each["rate"] for each in deciding)]
    if all(step["outcome"] == UNREADABLE for step in nearest):
        _require_readable(nearest)
    if not result:
        raise _describe_no_rate(slo, steps)
    if not deciding:
        raise HostError(
            f"has no rate at SLO, because it kept {describe_limit(slo)} at every rate up to {result:,} a second. "
            "Check that its load follows SIDELAB_RATE and counts latency from when a request was due, "
            f"or raise the slo's max_rate {_NEW_RUN}",
            code="limit-always-met",
        )
    return result


def _require_readable(steps: Sequence[LoadStep]) -> None:
    for step in steps:
        if step["outcome"] == UNREADABLE:
            raise HostError(
                f"has no rate at SLO, because at {step['rate']:,} a second {step['problem']}. Make the pattern fit "
                f"that output too, or make the command fail if it means overload, {_NEW_RUN}",
                code="unreadable-step",
            )


def _describe_no_rate(slo: Slo, steps: Sequence[LoadStep]) -> HostError:
    tried = f"down to {steps[-1]['rate']:,} a second"
    if steps[-1]["problem"]:
        return HostError(
            f"has no rate at SLO, because it failed at every rate {tried}. At the last one it {steps[-1]['problem']}",
            code="fails-at-every-rate",
        )
    best = min(step["value"] for step in steps if step["value"] is not None and not step["problem"])
    return HostError(
        f"has no rate at SLO, because no rate {tried} kept {describe_limit(slo)}. "
        f"The best was {_describe_value(slo, best)}. If the baseline misses it too, raise at_most {_NEW_RUN}",
        code="limit-never-met",
    )


def _check_steadiness(slo: Slo, steps: Sequence[LoadStep], result: int) -> Iterator[int]:
    """Yield more rates if the service has missed the limit well below its result. Raise an error if it goes on so."""

    def list_misses() -> list[bool]:
        return [step["outcome"] != MET for step in steps if step["rate"] < WELL_BELOW * result]

    for _ in range(STEADINESS_STEPS - len(list_misses())):
        if steps[-1]["outcome"] == MET and sum(list_misses()) < 2:
            return
        yield clamp(slo, CURVE_SHARES[0] * result)
    _require_readable([step for step in steps if step["rate"] < WELL_BELOW * result][-len(CURVE_SHARES) :])
    if all(step["outcome"] != MET for step in steps[-len(CURVE_SHARES) :]):
        raise HostError(
            f"has no rate at SLO: it kept {describe_limit(slo)} at {result:,} a second, but afterwards not even at "
            f"{steps[-1]['rate']:,}. Either it does not recover from overload, or the host is disturbed",
            code="no-recovery",
        )
    if 3 * sum(misses := list_misses()) > len(misses):
        raise _describe_unsteady(
            slo, f"{result:,} a second met the limit, but {sum(misses)} of {len(misses)} steps well below that did not"
        )


def _describe_unsteady(slo: Slo, evidence: str) -> HostError:
    return HostError(
        f"has no rate at SLO, because its {slo['metric']} is too unsteady: {evidence}. "
        f"Quieten the host. Or make each step longer, or raise at_most, {_NEW_RUN}",
        code="unsteady-service",
    )


def _describe_value(slo: Slo, value: float) -> str:
    return f"{value:g} {slo['unit']}".strip()
