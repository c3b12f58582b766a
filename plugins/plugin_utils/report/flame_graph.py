"""A differential flame graph: a frame's width is its time in the config, and its colour is how its own time changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ...module_utils.runner.stacks import KERNEL, Stack
from ..results.decisions.profiles import Comparison

# Frames with less than this share of the width are not drawn.
NARROWEST = 0.004
# The page's classes for more time and for less, from the smallest change to the largest.
GAINS, LOSSES = ("s2", "s3", "s4"), ("f1", "f2", "f3")


@dataclass(frozen=True)
class Frame:
    name: str
    in_kernel: bool
    # As a percentage of its caller's width.
    width_pct: float
    # Empty if it did not clearly change.
    shade: str
    tooltip: str
    callees: list["Frame"]


def build(comparison: Comparison) -> Frame:
    own, base = comparison.own.stacks, comparison.base.stacks
    own_totals, base_totals = _add_up(own.items()), _add_up(base.items())
    callees = defaultdict(list)
    for stack in sorted(own_totals):
        if stack and own_totals[stack] >= NARROWEST * own_totals[()]:
            callees[stack[:-1]].append(stack)
    changes = {
        stack: size - base.get(stack, 0) for stack, size in own.items() if comparison.is_clear(size, base.get(stack, 0))
    }
    largest = max(map(abs, changes.values()), default=1)

    def draw(stack: Stack) -> Frame:
        name, change = stack[-1] if stack else "all", changes.get(stack, 0)
        shades = GAINS if change > 0 else LOSSES
        symbol = name.removesuffix(KERNEL)
        return Frame(
            symbol,
            symbol != name,
            100 * own_totals[stack] / own_totals[stack[:-1]],
            shades[min(int(len(shades) * abs(change) / largest), len(shades) - 1)] if change else "",
            f"{symbol}: from {base_totals[stack]:.1f} to {own_totals[stack]:.1f} with what it calls, "
            f"and from {base.get(stack, 0):.1f} to {own.get(stack, 0):.1f} itself",
            [draw(callee) for callee in callees[stack]],
        )

    return draw(())


def _add_up(stacks: Iterable[tuple[Stack, float]]) -> defaultdict[Stack, float]:
    """Return the time under each start of a stack."""
    totals: defaultdict[Stack, float] = defaultdict(float)
    for stack, size in stacks:
        for depth in range(len(stack) + 1):
            totals[stack[:depth]] += size
    return totals
