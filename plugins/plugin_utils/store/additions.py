"""Workloads that were added to a run after it had begun.

The rounds that had begun lack them. So each of those rounds runs once more, with every config, for them alone. A
round's trials of one workload are then still close in time, and are paired as usual. Later rounds run all workloads.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .run_folder import Slot


@dataclass(frozen=True)
class Addition:
    # Empty if they were taken back before they gave a number.
    workloads: list[str]
    # How many rounds had begun without them.
    rounds: int


def insert_slots(slots: Sequence[Slot], additions: Sequence[Addition]) -> list[Slot]:
    """Return the rounds' slots, with each addition's own after the last round that lacks it."""
    placed = [(slot.round, slot) for slot in slots]
    for number, addition in enumerate(additions, 1):
        lacking = (slot for slot in slots if addition.workloads and slot.round <= addition.rounds)
        placed += [(addition.rounds, Slot(slot.round, slot.config, number)) for slot in lacking]
    return [slot for _, slot in sorted(placed, key=lambda pair: pair[0])]


def runs_in(slot: Slot, workload: str, additions: Sequence[Addition]) -> bool:
    own = (n for n, each in enumerate(additions, 1) if workload in each.workloads and slot.round <= each.rounds)
    return slot.addition == next(own, 0)
