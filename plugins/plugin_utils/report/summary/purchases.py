"""Add up the hosts that must be bought, and say that in few words."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from ...common.text import count
from ..notation import format_money
from .model import Purchase

NOTHING, PROBABLY_NOTHING = "Nothing", "Probably nothing"
_Number = TypeVar("_Number", int, float)


def add_purchases(parts: Sequence[Purchase]) -> Purchase:
    """Prices in different currencies have no sum. The sum of the upper ends holds however the errors are related."""
    currencies = {part.currency for part in parts}
    is_priced = len(currencies) == 1
    return Purchase(
        sum(part.hosts for part in parts),
        _add(part.most_hosts for part in parts),
        _add(part.cost for part in parts) if is_priced else None,
        _add(part.most_cost for part in parts) if is_priced else None,
        currencies.pop() if is_priced else "",
        any(part.has_cents for part in parts),
    )


def describe_purchase(purchase: Purchase) -> tuple[str, str]:
    """Return what to buy, and a remark on it."""

    def format_amount(hosts: int, cost: float | None) -> str:
        return count(hosts, "host") if cost is None else format_money(cost, purchase.has_cents, purchase.currency)

    worst = ""
    if purchase.most_hosts not in (None, purchase.hosts):
        worst = f"at worst {format_amount(purchase.most_hosts or 0, purchase.most_cost)}"
    if not purchase.hosts:
        return NOTHING if purchase.most_hosts == 0 else PROBABLY_NOTHING, worst
    remarks = ["" if purchase.cost is None else count(purchase.hosts, "host"), worst]
    return format_amount(purchase.hosts, purchase.cost), "; ".join(filter(None, remarks))


def _add(numbers: Iterable[_Number | None]) -> _Number | None:
    listed = list(numbers)
    known = [each for each in listed if each is not None]
    return sum(known) if len(known) == len(listed) else None
