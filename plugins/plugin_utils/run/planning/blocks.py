"""The order of trials where configs need different BIOS versions, which are flashed as seldom as can be."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...axes.bios.axis import name_other_firmware
from ...common.config import Bios, Config
from ...store.plan import shuffled_round

# The positions of the configs that need each firmware. None is the one that the host was found with.
Groups = dict[str | None, list[int]]


def groups(configs: Sequence[Config], survey: Mapping[str, Any]) -> Groups:
    """In the order in which they run. Starting with what the host has saves two flashes."""
    found = defaultdict(list)
    for position, config in enumerate(configs, 1):
        found[name_other_firmware(config, survey)].append(position)
    return dict(sorted(found.items(), key=lambda group: group[0] is not None))


def order(seed: int, host: str, rounds: int, grouped: Groups, start: int = 1) -> list[list[int]]:
    """Each block has round numbers of its own, so that no trials are paired that did not run side by side.

    The first block is split round the others, so that drift shows.
    """
    first, *others = grouped.values()
    middle = [members for members in others for _ in range(rounds)]
    members_by_round = [*[first] * (rounds - rounds // 2), *middle, *[first] * max(rounds // 2, 1)]
    return [shuffled_round(seed, host, number, members) for number, members in enumerate(members_by_round, start)]


def note(grouped: Groups) -> str:
    names = [name or "the BIOS as found" for name in grouped]
    return (
        f"its trials run in blocks, to flash as seldom as can be: {', '.join(names)}, and {names[0]} again. "
        "Comparisons between blocks are not shuffled, so whatever drifts in that time counts as overhead"
    )


def firmware_changes(configs: Sequence[Config]) -> tuple[int, int]:
    """The flashes, and the changes of settings, from stock through these trials and back. Each takes a reboot."""
    states = [Bios(), *(config.bios if config.bios and config.sets_bios else Bios() for config in configs), Bios()]
    steps = list(itertools.pairwise(states))
    return sum(a.sha256 != b.sha256 for a, b in steps), sum(a.settings != b.settings for a, b in steps)
