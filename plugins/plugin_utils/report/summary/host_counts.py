"""A config's extra hosts and their price, in few words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...results.decisions.capacity import Need
from ...results.decisions.groups import ASSUMED, ASSUMED_HOSTS
from ...results.decisions.scopes import Scope
from ..answers.capacity import format_prices, sum_figures
from ..notation import make_sentence
from .model import HostCount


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
    money, money_remark = format_prices(own)
    spare, is_assumed = figures["spare_hosts"], any(need.hosts_from == ASSUMED for need in own)
    if is_assumed:
        remark = f"per {ASSUMED_HOSTS} hosts"
    elif spare is None or all(need.utilisation_pct == need.target_pct == 100 for need in own):
        remark = ""
    elif spare < 0:
        remark = f"{-spare:,} to buy"
    elif high is None or high - extra > spare:
        remark = "probably none to buy"
    else:
        remark = f"none to buy, {spare:,} spare"
        money_remark = "you own them" if money and extra > 0 else money_remark
    interval = "" if low is None or high is None or low == high else f"{low:,} to {high:,}"
    return HostCount(f"{extra:+,}" if extra else "0", interval, money, money_remark, remark, is_assumed)


def list_notes(needs: Sequence[Need], scope: Scope, baseline: str) -> Iterator[str]:
    """Say what a pool's count assumes, where the table does not show it."""
    counted = [need for need in needs if need.extra_hosts is not None and need.config != need.baseline]
    if any(len(need.pools) > 1 for need in needs):
        yield "Its hosts are counted together with another pool's. The report has that count."
    elif counted:
        first, hosts = counted[0], sum({need.group: need.hosts for need in counted}.values())
        if first.baseline != baseline:
            yield f"Hosts are counted from '{first.baseline}'."
        if first.hosts_from != ASSUMED and hosts != scope.size:
            yield f"The count is for {hosts:,} hosts."
        if scope.unsurveyed and not scope.has_whole_name:
            yield f"The count leaves out {len(scope.unsurveyed):,} of its hosts that were not surveyed."
        if all(need.utilisation_pct == need.target_pct == 100 for need in counted):
            yield "The count of hosts assumes that they are fully used."
        if any(need.spare_hosts is None for need in counted):
            yield "A change of SMT is counted as if no host were spare."
    elif reason := next((need.note for need in needs if need.note), ""):
        yield make_sentence(f"No hosts were counted: {reason.partition('. ')[0]}")


def describe_load(needs: Sequence[Need]) -> Iterator[str]:
    loads = {(need.utilisation_pct, need.target_pct) for need in needs}
    if len(loads) == 1 and loads != {(100, 100)}:
        yield "{:g}% busy, with a limit of {:g}%".format(*loads.pop())
