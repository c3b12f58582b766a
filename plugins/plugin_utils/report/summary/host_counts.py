"""A config's extra hosts and their price, in few words."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from ...common.text import some
from ...results.decisions.capacity import Need
from ...results.decisions.groups import ASSUMED, ASSUMED_HOSTS
from ...results.decisions.scopes import Scope
from ..answers.capacity import has_cents, sum_figures
from ..notation import format_money, make_sentence
from .model import HostCount, Purchase
from .purchases import add_purchases, describe_purchase


def group_by_pool(needs: Sequence[Need]) -> dict[str, list[Need]]:
    found = defaultdict(list)
    for need in needs:
        for pool in need.pools:
            found[pool].append(need)
    return found


def count_hosts(config: str, needs: Sequence[Need]) -> HostCount | None:
    """Sum a config's needs in the groups of one pool. Return None unless each group has a count for it."""
    own = [need for need in needs if need.config == config]
    if len(own) != len({need.group for need in needs}) or not own or any(len(need.pools) > 1 for need in own):
        return None
    figures = sum_figures(own)
    extra, low, high = figures["extra_hosts"], figures["extra_hosts_low"], figures["extra_hosts_high"]
    if extra is None or all(need.config == need.baseline for need in own):
        return None
    is_assumed = any(need.hosts_from == ASSUMED for need in own)
    purchase = add_purchases([*map(_plan_purchase, own)])
    # Without headroom, the extra hosts are the purchase.
    has_headroom = any(_count_spare_today(need) for need in own)
    remarks = []
    if figures["cost"] is not None and (extra < 0 or (has_headroom and extra)):
        remarks.append(f"worth {format_money(abs(figures['cost']), purchase.has_cents, purchase.currency)}")
    if is_assumed:
        remarks.append(f"per {ASSUMED_HOSTS} hosts")
    to_buy, to_buy_remark = describe_purchase(purchase) if has_headroom or purchase.cost is not None else ("", "")
    if (lacking := -sum(min(_count_spare_today(need), 0) for need in own)) and purchase.hosts:
        to_buy_remark = f"{to_buy_remark}; {lacking:,} too few today".lstrip("; ")
    elif has_headroom and purchase.most_hosts == 0 and figures["spare_hosts"]:
        to_buy_remark = f"{figures['spare_hosts']:,} still spare"
    return HostCount(
        f"{extra:+,}" if extra else "0",
        "" if low is None or high is None or low == high else f"{low:,} to {high:,}",
        " ".join(remarks),
        purchase,
        to_buy,
        to_buy_remark,
        is_assumed,
    )


def _count_spare_today(need: Need) -> int:
    return 0 if need.spare_hosts is None else need.spare_hosts + (need.extra_hosts or 0)


def _plan_purchase(need: Need) -> Purchase:
    spare = _count_spare_today(need)
    hosts = max((need.extra_hosts or 0) - spare, 0)
    most = None if need.extra_hosts_high is None else max(need.extra_hosts_high - spare, 0)
    cost = None if need.price is None else hosts * need.price
    most_cost = None if need.price is None or most is None else most * need.price
    return Purchase(hosts, most, cost, most_cost, need.currency, has_cents([need]))


def list_notes(needs: Sequence[Need], scope: Scope, baseline: str, workloads: Collection[str]) -> Iterator[str]:
    """Say what a pool's count assumes, where the table does not show it."""
    counted = [need for need in needs if need.extra_hosts is not None and need.config != need.baseline]
    if any(len(need.pools) > 1 for need in needs):
        yield "Its hosts are counted together with another pool's. The report has that count."
    elif counted:
        first, hosts = counted[0], sum({need.group: need.hosts for need in counted}.values())
        if first.baseline != baseline:
            yield f"Hosts are counted from '{first.baseline}'."
        if first.mix.keys() < {*workloads}:
            yield f"Extra hosts are counted from {some([*first.mix])} only."
        if first.hosts_from != ASSUMED and hosts != scope.size:
            yield f"The count is for {hosts:,} hosts."
        if scope.unsurveyed and not scope.has_whole_name:
            yield f"The count leaves out {len(scope.unsurveyed):,} of its hosts that were not surveyed."
        if all(need.utilisation_pct == need.target_pct == 100 for need in counted):
            yield "The count of hosts assumes that they are fully used."
        if any(need.spare_hosts is None for need in counted):
            yield "A change of SMT is counted as if no host were spare."
    elif reason := next((need.note for need in needs if need.note), ""):
        yield make_sentence(f"Extra hosts could not be counted: {reason.partition('. ')[0]}")


def describe_load(needs: Sequence[Need]) -> Iterator[str]:
    loads = {(need.utilisation_pct, need.target_pct) for need in needs}
    if len(loads) == 1 and loads != {(100, 100)}:
        yield "{:g}% busy, and may be {:g}% busy".format(*loads.pop())
