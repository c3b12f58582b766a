"""Which trial comes next, from the plan and the stored trials alone. That is also how a run resumes."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from . import equivalent_configs
from .host_state import HostState
from .plan import Plan
from .run_folder import HostFolder, Slot

# A config is given up on a host after this many void trials.
MAX_FAILURES = 2


def list_remaining(plan: Plan, folder: HostFolder) -> list[Slot]:
    done = folder.proven_trials()
    equivalents = equivalent_configs.find_equivalents(plan, folder)
    # An added workload gets the boots that an equivalent config has had.
    return [
        slot
        for slot in plan.slots
        if slot not in done and (slot.config not in equivalents or Slot(slot.round, slot.config) in done)
    ]


def count_most_trials(plan: Plan, folder: HostFolder) -> int:
    """Return the most trials that can still run: every open slot, and each config's retries."""
    slots = list_remaining(plan, folder)
    return len(slots) + (MAX_FAILURES - 1) * len({slot.config for slot in slots})


def next_slot(plan: Plan, folder: HostFolder, earlier_failures: Iterable[int]) -> Slot | None:
    """Return the slot to run next, or None.

    `earlier_failures` has a config's number for each of its failures before this invocation. Those do not count, so a
    resumed run tries the config again.
    """
    if not HostState.read(folder).takes_trials:
        return None
    failures = folder.void_counts() - Counter(earlier_failures)
    return next((slot for slot in list_remaining(plan, folder) if failures[slot.config] < MAX_FAILURES), None)


def find_first_proven(config: int, folder: HostFolder) -> Path | None:
    return next((path for slot, path in folder.proven_trials().items() if slot.config == config), None)
