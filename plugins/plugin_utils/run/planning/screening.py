"""A screening in a plan: its design, and how a pool's hosts share it.

Hosts differ in speed, so a host boots whole pairs, each as one round. A plan has no rounds until some are dealt.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, TypedDict

from ....module_utils.records.survey import Survey
from ...common import foldover, ladder
from ...common.text import count, some
from ...settings.parsing import Settings
from ...store.plan import Design, Plan, digest_likeness, shuffled_round
from . import sampling

# One pass through the design gives narrower intervals than this many rounds of the preset attribution.
ROUNDS_PER_PASS = 6
NO_DECISIONS = "a screening's configs are not meant for production, so no budget, capacity or comparison is judged"

# The positions of two configs.
Pair = list[int]


class Share(TypedDict):
    """What a host brings to its pool's screening."""

    # Equal for the hosts that share one design.
    key: str
    # The fields of a Design.
    design: dict[str, Any]
    # The pairs that are in its plan already.
    held: list[Pair]


def apply_settings(plan: Plan, settings: Settings) -> Plan:
    """Return the plan with its design, and with no rounds."""
    # The first config turns every part off.
    parts = ladder.list_parts_off(plan.parts_off[plan.configs[0].name])
    positions = {plan.parts_off[config.name]: at for at, config in enumerate(plan.configs, 1)}
    pairs = [[positions[ladder.write_label(off)] for off in pair] for pair in foldover.list_pairs(parts)]
    design = Design(parts, pairs, math.ceil(settings.rounds / ROUNDS_PER_PASS))
    notes = [*plan.notes, NO_DECISIONS] if settings.ignores_questions else plan.notes
    # A config that is not booted, as another gives the same state, would leave its pair without a partner.
    return replace(plan, order=[], design=design, notes=notes, spares_twins=False)


def describe_share(plan: Plan, survey: Survey) -> Share | None:
    if not (plan.design and plan.pool):
        return None
    # The hosts of a named pool may have different workloads, and each workload needs the whole design.
    return {"key": plan.pool.key + digest_likeness(plan, survey), "design": asdict(plan.design), "held": plan.order}


def deal_pairs(design: Design, loads: Mapping[str, int], held: Iterable[Pair], seed: int) -> dict[str, list[Pair]]:
    """Give each pair that nobody holds to the host with the fewest. `loads` has each host's pairs so far.

    Only with one pair on each host does the scatter of the pairs include how hosts differ.
    """
    queue = [(loads[host], place, host) for place, host in enumerate(sampling.order_hosts(loads, seed))]
    heapq.heapify(queue)
    dealt: dict[str, list[Pair]] = {}
    for pair in _list_open_pairs(design, held, seed):
        load, place, host = queue[0]
        heapq.heapreplace(queue, (load + 1, place, host))
        dealt.setdefault(host, []).append(shuffled_round(seed, host, load + 1, pair))
    return dealt


def _list_open_pairs(design: Design, held: Iterable[Pair], seed: int) -> Iterator[Pair]:
    taken = Counter(map(frozenset, held))
    for number in range(design.passes):
        for at in shuffled_round(seed, "", number, range(len(design.pairs))):
            taken[frozenset(design.pairs[at])] -= 1
            if taken[frozenset(design.pairs[at])] < 0:
                yield design.pairs[at]


def describe_deal(design: Design, dealt: Mapping[str, Sequence[Pair]], idle: int) -> Iterator[str]:
    """Yield the lines of the printed plan for one screening."""
    pairs, new = design.passes * len(design.pairs), sum(map(len, dealt.values()))
    yield f"  {count(len(design.parts), 'part')} in {pairs:,} pairs of boots: {some(design.parts, foldover.MOST_PARTS)}"
    if new < pairs:
        yield f"  {count(pairs - new, 'pair')} went to hosts in an earlier start of this run, or in another shard"
    for size in sorted({*map(len, dealt.values())}, reverse=True):
        hosts = sorted(host for host, own in dealt.items() if len(own) == size)
        yield f"  {count(size, 'pair')} {'each ' if hosts[1:] else ''}on {some(hosts, 40)}"
    if idle:
        yield f"  not needed, and left in service: {count(idle, 'host')}"
