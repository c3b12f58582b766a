"""`sidelab_rounds: auto`: which hosts of a pool are measured for each look, and for how many rounds."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...store.pools import Pool

# At each stage, the rounds that the pool's hosts should have in all. A large pool gives each host one.
TARGETS = (12, 24, 48, 96, 192)
# A very small pool adds at most this many rounds for each look, until the last.
ROUNDS_PER_STAGE = 6
# A host that seems to suffer gets this many rounds, to rule out one slow boot. They double while it is unclear.
DOUBTED_ROUNDS = 4


def order_hosts(hosts: Iterable[str], seed: int) -> list[str]:
    """Shuffle hosts. Every controller gets the same order, whichever hosts it knows."""
    return sorted(hosts, key=lambda host: hashlib.sha256(f"{seed}\0{host}".encode()).digest())


def draw_hosts(pool: Pool, seed: int) -> dict[str, int]:
    """Return the hosts that need more rounds for the pool's next look, each with the rounds that it should have."""
    caps = {host: member.sampling.max_rounds for host, member in pool.members.items() if member.sampling}
    order, target = order_hosts(caps, seed), TARGETS[pool.stage]
    # Another kernel, microcode or BIOS is the likeliest reason for a host to differ, so each kind is in the sample.
    first_of_kind = {pool.members[host].kind: host for host in reversed(order)}
    chosen = {*order[:target], *first_of_kind.values(), *pool.doubted}
    rounds = math.ceil(target / max(len(order), 1))
    if target != TARGETS[-1]:
        rounds = min(rounds, ROUNDS_PER_STAGE * (pool.stage + 1))
    wanted = {host: min(max(rounds, pool.doubted.get(host, 0)), caps[host]) for host in order}
    return {
        host: rounds
        for host, rounds in wanted.items()
        if host in chosen and pool.members[host].present and rounds > pool.members[host].rounds
    }


def follow_decision(pool: Pool, seed: int, is_open: bool, doubted: Iterable[str]) -> bool:
    """Plan the next look. Return False if it would add no trial."""
    pool.doubted |= {host: max(DOUBTED_ROUNDS, 2 * pool.members[host].rounds) for host in doubted}
    if is_open:
        _grow_sample(pool, seed)
    return bool(draw_hosts(pool, seed))


def _grow_sample(pool: Pool, seed: int) -> bool:
    """Move to the next stage that adds a trial. Return False if there is none."""
    while pool.stage + 1 < len(TARGETS):
        before = draw_hosts(pool, seed)
        pool.stage += 1
        if draw_hosts(pool, seed) != before:
            return True
    return False


def list_looks(pool: Pool, seed: int) -> Iterator[tuple[dict[str, int], Pool]]:
    """Yield for each look that may still come the rounds that it adds to each host, and the pool after it."""
    while True:
        drawn = draw_hosts(pool, seed)
        added = {host: rounds - pool.members[host].rounds for host, rounds in drawn.items()}
        members = {host: replace(each, rounds=drawn.get(host, each.rounds)) for host, each in pool.members.items()}
        pool = replace(pool, members=members)
        yield added, replace(pool)
        if not _grow_sample(pool, seed):
            return
