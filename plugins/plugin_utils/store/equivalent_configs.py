"""Configs that are proven to give the same state on a host. Only the first of them goes on being booted."""

from collections import defaultdict
from pathlib import Path

from ..common.config import Config
from ..common.errors import InputError
from ..matrix.same_state import label_state
from .plan import Plan
from .run_folder import HostFolder, read_trial

# Two boots show that a config's state is steady, and give the host's noise floor an interval.
BOOTS = 2


def find_equivalents(plan: Plan, folder: HostFolder) -> dict[int, int]:
    """Map each config that needs no more boots to the equivalent config that is booted in its place."""
    if not plan.spares_twins:
        return {}
    proven = defaultdict(list)
    for slot, path in folder.proven_trials().items():
        if not slot.addition:
            proven[slot.config].append(path)
    firsts: dict[object, int] = {}
    found = {}
    for number, paths in sorted(proven.items()):
        states = {_read_label(plan.configs[number - 1], path) for path in paths[:BOOTS]}
        is_steady = len(paths) >= BOOTS and len(states) == 1 and None not in states
        if is_steady and (first := firsts.setdefault(states.pop(), number)) != number:
            found[number] = first
    return found


def find_reused(plan: Plan, folder: HostFolder) -> dict[str, str]:
    """Return the equivalents by name, only for the configs that did skip a boot."""
    done = folder.proven_trials()
    lacking = {slot.config for slot in plan.slots if slot not in done and not slot.addition}
    found = find_equivalents(plan, folder) if lacking else {}
    names = [config.name for config in plan.configs]
    return {names[own - 1]: names[other - 1] for own, other in found.items() if own in lacking}


def _read_label(config: Config, path: Path) -> str | None:
    try:
        return label_state(config, read_trial(path))
    except (InputError, KeyError, TypeError):
        return None  # the report names a damaged file
