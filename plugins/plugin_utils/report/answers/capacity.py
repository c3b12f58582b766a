"""The extra hosts that each config takes, and their price."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from ...common.text import count, some
from ...results.decisions.capacity import Capacity, Need
from ...results.decisions.groups import ASSUMED, INVENTORY, NAMED
from ...settings.table import MIN_POOL_HOSTS
from .. import notation
from ..findings import RESULT, Finding
from ..tables import Table, blank_unknowns
from .section import Section, build_table

KEY = "capacity"
MOST_GROUPS = 12
MOST_FINDINGS = 4
_NUMBERS = ("Overhead (%)", "Extra hosts", "95% interval", "Cost", "Spare hosts")
_TITLE = "How many more hosts"
_BOUNDS = ("", "_low", "_high")
_TERMS = ("utilisation_pct", "target_pct", "price", "currency")


def build_section(counts: Sequence[Capacity]) -> Section:
    """Build one section from all counts. There are several if groups of hosts have their own sidelab_capacity."""
    needs = [need for capacity in counts for need in capacity.needs]
    notes, totals = list({note: None for capacity in counts for note in capacity.notes}), _sum_groups(needs)
    # If the groups have different terms, only the rows give them.
    terms = {name: {getattr(need, name) or None for need in needs} for name in _TERMS}
    data = {
        **{name: next(iter(found)) if len(found) == 1 else None for name, found in terms.items()},
        "rows": [blank_unknowns(asdict(need)) | sum_figures([need]) for need in needs],
        "totals": [{"config": config, **sum_figures(own)} for config, own in totals.items()],
        "notes": [*notes],
    }
    asked = any(capacity.asked for capacity in counts)
    if not any(capacity.counted for capacity in counts):
        return Section(KEY, _TITLE, [explain_no_count(counts[0])], [], notes, data, is_empty=not asked)
    groups = [list(own) for _, own in groupby(needs, lambda need: (need.group, need.kernel, need.baseline))]
    groups = sorted((own for own in groups if own[0].mix), key=lambda own: -own[0].hosts_measured)
    tables = [_tabulate_group(own) for own in groups[:MOST_GROUPS]]
    if totals:
        rows = [{"Configuration": config, **_format_figures(own)} for config, own in totals.items()]
        hosts = sum(need.hosts for need in next(iter(totals.values())))
        tables.append(build_table(f"All {hosts:,} hosts", rows, numbers=_NUMBERS))
    if len(groups) > MOST_GROUPS:
        notes.append(f"The JSON has {count(len(groups) - MOST_GROUPS, 'more group')}.")
    if not asked:
        notes.append("For your own fleet, mix and price, use `sidelab capacity`.")
    known = [own for own in groups if asked or own[0].hosts_from != ASSUMED]
    findings = [Finding(RESULT, text) for own in known[:MOST_FINDINGS] for text in _write_finding(own)]
    return Section(KEY, _TITLE, _describe_assumptions([own[0] for own in groups]), tables, notes, data, findings)


def _sum_groups(needs: Sequence[Need]) -> dict[str, list[Need]]:
    """Return each config's needs in all groups. Leave out a config unless every group has it once."""
    groups = sorted({need.group for need in needs})
    if len(groups) < 2 or any(need.hosts_from not in (NAMED, INVENTORY) for need in needs):
        return {}
    by_config: dict[str, list[Need]] = {}
    for need in needs:
        by_config.setdefault(need.config, []).append(need)
    return {config: own for config, own in by_config.items() if sorted(need.group for need in own) == groups}


def explain_no_count(capacity: Capacity) -> str:
    compared = [need.note for need in capacity.needs if need.config != need.baseline]
    return f"No hosts can be counted: {compared[0] if compared else 'there is only one config'}."


def _describe_assumptions(groups: Sequence[Need]) -> list[str]:
    alike: dict[tuple[float, float], list[str]] = {}
    for need in groups:
        alike.setdefault((need.utilisation_pct, need.target_pct), []).append(need.group)
    sentences = []
    for (now, target), names in alike.items():
        hosts = "hosts" if len(alike) == 1 else f"hosts of {some(list(dict.fromkeys(names)))}"
        sentences.append(
            f"This assumes that the {hosts} are {'fully used' if now == 100 else f'{now:g}% busy'}, and stay so."
            if now == target
            else f"The {hosts} are {now:g}% busy, and may be up to {target:g}% busy with the same work."
        )
        if now > target:
            sentences.append("They are already busier than that, so there are too few before any change.")
    if any(now != target for now, target in alike):
        sentences.append(
            "Extra hosts are those that a config needs to stay within that, less those that the first row needs. "
            "Spare hosts are those of today's that a config leaves over."
        )
        if any(need.price for need in groups):
            sentences.append("Cost is the price of the extra hosts. You must buy only where spare hosts are below 0.")
    return sentences


def _describe_baseline(need: Need) -> str:
    kind = "the stock config" if need.baseline_is_stock else "the baseline"
    return f"counted from {kind}, '{need.baseline}'"


def _label_group(need: Need) -> str:
    group = ", ".join(filter(None, [need.group, "" if need.cpu in need.group else need.cpu, need.kernel]))
    hosts = count(need.hosts, "host")
    return f"{hosts} ({group})" if group else hosts


def _may_take_or_free(need: Need) -> bool:
    return (need.extra_hosts_low or 0) < 0 < (need.extra_hosts_high or 0)


def _write_finding(needs: list[Need]) -> Iterator[str]:
    parts = []
    for need in needs:
        if (extra := need.extra_hosts) is None or need.config == need.baseline:
            continue
        change = f"frees {count(-extra, 'host')}" if extra < 0 else f"needs {count(extra, 'more host')}"
        change = change if extra else "needs no more hosts"
        if _may_take_or_free(need):
            change += f" (uncertain: {need.extra_hosts_low:,} to {need.extra_hosts_high:,})"
        if need.opens:
            change += f", but opens {some(need.opens)}"
        parts.append(f"'{need.config}' {change}")
    if parts:
        yield f"For {_label_group(needs[0])} that run '{needs[0].baseline}': {'. '.join(parts)}."


def _tabulate_group(needs: list[Need]) -> Table:
    rows = [
        {
            "Configuration": need.config,
            "Overhead (%)": notation.ABSENT
            if need.overhead_pct is None or need.config == need.baseline
            else notation.format_percent(need.overhead_pct),
            **_format_figures([need]),
            "What it opens": ", ".join(need.opens or []),
        }
        for need in needs
    ]
    first = needs[0]
    mix = some([f"{name} {100 * share:.3g}%" for name, share in first.mix.items()], 12)
    notes = [f"Measured on {count(first.hosts_measured, 'host')}, with the mix {mix}."]
    if first.hosts_from == INVENTORY:
        notes.append("The number of hosts is from the inventory.")
    if fewer := [
        f"'{need.config}' on {need.hosts_measured:,}" for need in needs if need.hosts_measured < first.hosts_measured
    ]:
        notes.append(f"Measured on fewer hosts: {some(fewer)}.")
    if min(need.hosts_measured for need in needs) < min(MIN_POOL_HOSTS, first.hosts):
        notes.append("So few hosts speak only for themselves. The count assumes that the others are like them.")
    if unsure := [repr(need.config) for need in needs if _may_take_or_free(need)]:
        advice = " If the hosts differ, measure more of them, or give each kind a group of its own."
        text = f"{some(unsure)}: these trials cannot tell whether it takes hosts or frees them."
        notes.append(text + advice if first.hosts_measured > 1 else text)
    for note in dict.fromkeys(need.note for need in needs if need.note):
        notes.append(f"{some([repr(need.config) for need in needs if need.note == note])}: {note}.")
    title = f"{_label_group(first)}, {_describe_baseline(first)}"
    pool = first.pools[0] if len(first.pools) == 1 else ""
    return build_table(title, rows, numbers=_NUMBERS, prose=["What it opens"], notes=notes, pool=pool)


def _format_figures(needs: Sequence[Need]) -> dict[str, str]:
    figures = sum_figures(needs)
    extra, low, high = (figures[f"extra_hosts{bound}"] for bound in _BOUNDS)
    cells = {"Extra hosts": notation.ABSENT if extra is None else f"{extra:,}", "95% interval": "", "Cost": ""}
    if low is not None and high is not None and (low, high) != (0, 0):
        cells["95% interval"] = f"{low:,} to {high:,}"
    if figures["cost"] is not None:
        cells["Cost"] = _format_cost(figures, needs)
    if any(need.utilisation_pct != need.target_pct for need in needs):
        cells["Spare hosts"] = notation.ABSENT if figures["spare_hosts"] is None else f"{figures['spare_hosts']:,}"
    return cells


def _format_cost(figures: dict[str, Any], needs: Sequence[Need]) -> str:
    with_cents, low, high = has_cents(needs), figures["cost_low"], figures["cost_high"]
    cost = notation.format_money(figures["cost"], with_cents, needs[0].currency)
    if low is None or high is None or low == high:
        return cost
    return f"{cost} ({notation.format_money(low, with_cents)} to {notation.format_money(high, with_cents)})"


def has_cents(needs: Sequence[Need]) -> bool:
    """Tell whether a host's price has cents. Every amount that comes from it then shows them."""
    return not all(float(need.price or 0).is_integer() for need in needs)


def sum_figures(needs: Sequence[Need]) -> dict[str, Any]:
    """Return the sum of the needs' figures, and what they cost. Prices in different currencies have no sum."""
    prices = [need.price for need in needs] if len({need.currency for need in needs}) == 1 else [None]
    *columns, spare = zip(*(need.figures for need in needs), strict=True)
    found: dict[str, Any] = {"spare_hosts": None if None in spare else sum(spare)}
    for bound, extra in zip(_BOUNDS, columns, strict=True):
        found[f"extra_hosts{bound}"] = None if None in extra else sum(extra)
        is_priced = None not in (*extra, *prices)
        found[f"cost{bound}"] = round(sum(map(operator.mul, extra, prices)), 2) if is_priced else None
    return found
