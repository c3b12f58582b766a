"""The summary's first line: what must be bought, and what stays open, if every pool follows its advice."""

from collections.abc import Sequence

from .exposed import name_briefly
from .model import ConfigSummary, PoolSummary
from .purchases import add_purchases, describe_purchase

MOST_POOLS = 4


def describe_outlook(pools: Sequence[PoolSummary]) -> str:
    """Return nothing unless the advice leaves each pool in one known config."""
    advised = [(pool, config) for pool in pools if (config := _follow_advice(pool))]
    if not advised or len({pool.label for pool, _ in advised}) < len(pools):
        return ""
    return " ".join(filter(None, [_describe_spending([config for _, config in advised]), _describe_open(advised)]))


def _follow_advice(pool: PoolSummary) -> ConfigSummary | None:
    taken = [each.config for each in pool.decisions if each.rolls_out]
    if len(taken) > 1 or any(each.rolls_out is None for each in pool.decisions):
        return None
    return next((each for each in pool.configs if (each.name in taken if taken else each.is_stock)), None)


def _describe_spending(configs: Sequence[ConfigSummary]) -> str:
    changed = [config.hosts for config in configs if not config.is_stock]
    counts = [each for each in changed if each and not each.is_assumed]
    if not changed:
        return "Nothing changes."
    if len(counts) < len(changed):
        return ""
    what, remark = describe_purchase(total := add_purchases([each.purchase for each in counts]))
    return f"To buy: {what if total.hosts else what.lower()}{f' ({remark})' if remark else ''}."


def _describe_open(advised: Sequence[tuple[PoolSummary, ConfigSummary]]) -> str:
    if any(config.exposed is None for _, config in advised):
        return ""
    left = [(pool, config.exposed.open) for pool, config in advised if config.exposed and config.exposed.open]
    if len(left) > MOST_POOLS:
        return f"Vulnerabilities stay open in {len(left):,} pools."
    places = [f"{name_briefly(own)} in {pool.title}" for pool, own in left]
    return f"Still open: {'; '.join(places) or 'nothing that the threat model counts'}."
