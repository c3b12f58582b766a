"""The order of trials when configs need different BIOS versions. They run in blocks, to flash as seldom as possible."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from ....module_utils.records.survey import Survey
from ...axes.bios.axis import name_other_firmware
from ...common.config import Bios, Config
from ...store.plan import shuffled_round

# Maps each firmware to the positions of the configs that need it. None is the firmware that the host has.
Groups = dict[str | None, list[int]]


def group_by_firmware(configs: Sequence[Config], survey: Survey) -> Groups:
    """Group the configs by firmware, in running order. Starting with the host's own saves two flashes."""
    found = defaultdict(list)
    for position, config in enumerate(configs, 1):
        found[name_other_firmware(config, survey)].append(position)
    return dict(sorted(found.items(), key=lambda group: group[0] is not None))


def order_rounds(seed: int, host: str, rounds: int, grouped: Groups, start: int = 1) -> list[list[int]]:
    """Return the configs of each round. The first block runs before and after the others, so that drift shows.

    Each block has its own round numbers, so the analysis never pairs trials from different blocks.
    """
    first, *others = grouped.values()
    middle = [members for members in others for _ in range(rounds)]
    members_by_round = [*[first] * (rounds - rounds // 2), *middle, *[first] * max(rounds // 2, 1)]
    return [shuffled_round(seed, host, number, members) for number, members in enumerate(members_by_round, start)]


def describe_blocks(grouped: Groups) -> str:
    names = [name or "the BIOS as found" for name in grouped]
    return (
        f"its trials run in blocks, to flash as seldom as can be: {', '.join(names)}, and {names[0]} again. "
        "Comparisons between blocks are not shuffled, so whatever drifts in that time counts as overhead"
    )


def count_firmware_changes(configs: Sequence[Config]) -> tuple[int, int]:
    """Count the flashes and the changes of settings, from stock through these trials and back. Each is a reboot."""
    states = [Bios(), *(config.bios if config.bios and config.sets_bios else Bios() for config in configs), Bios()]
    pairs = list(itertools.pairwise(states))
    return sum(a.sha256 != b.sha256 for a, b in pairs), sum(a.settings != b.settings for a, b in pairs)
