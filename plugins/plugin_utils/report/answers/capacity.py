"""The extra hosts that each config takes, and their price."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby

from ...common.text import count, some
from ...results.decisions.capacity import Capacity, Need
from ...settings.questions import Sizing
from .. import notation
from ..findings import Finding
from ..tables import Table, blank_unknowns
from .section import Section, build_table

MOST_GROUPS = 12
_NUMBERS = ("Overhead (%)", "Extra hosts", "95% interval", "Cost", "Spare hosts")
_TITLE = "How many more hosts"
_BOUNDS = ("", "_low", "_high")


def build_section(counts: Sequence[Capacity]) -> Section:
    """Build one section from all counts. There are several if groups of hosts have their own sidelab_capacity."""
    parts = [_build_part(capacity) for capacity in counts]
    if len(parts) == 1:
        return parts[0]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    data = {
        key: value if all(part.data[key] == value for part in parts) else None for key, value in parts[0].data.items()
    }
    data |= {
        "rows": [_describe_for_json(need, each.sizing) for each in counts for need in each.needs],
        "totals": [],
        "notes": notes,
    }
    sentences = [
        f"{some(list({_label_group(need): None for need in each.needs}))}: {part.sentences[0]}"
        for each, part in zip(counts, parts, strict=True)
    ]
    tables = [each for part in parts for each in part.tables]
    findings = [each for part in parts for each in part.findings]
    return replace(parts[0], sentences=sentences, tables=tables, notes=notes, data=data, findings=findings)


def _build_part(capacity: Capacity) -> Section:
    sizing, totals = capacity.sizing, capacity.totals()
    groups = [list(needs) for _, needs in groupby(capacity.needs, lambda n: (n.group, n.kernel, n.baseline))]
    groups = sorted((needs for needs in groups if needs[0].mix), key=lambda needs: -needs[0].hosts_measured)
    tables = [_tabulate_group(needs, sizing) for needs in groups[:MOST_GROUPS]]
    if totals:
        rows = [{"Configuration": config, **_format_figures(figures, sizing)} for config, figures in totals.items()]
        tables.append(build_table(f"All {sum(sizing.hosts.values()):,} hosts", rows, numbers=_NUMBERS))
    notes = [*capacity.notes]
    if len(groups) > MOST_GROUPS:
        notes.append(f"The JSON has {count(len(groups) - MOST_GROUPS, 'more group')}.")
    if capacity.counted and not capacity.asked:
        notes.append("For your own fleet, mix and price, use `sidelab capacity`.")
    data = {
        "utilisation_pct": sizing.utilisation_pct,
        "target_pct": sizing.target_pct,
        "price": sizing.price,
        "currency": sizing.currency or None,
        "rows": [_describe_for_json(need, sizing) for need in capacity.needs],
        "totals": [{"config": config, **_add_prices(figures, sizing)} for config, figures in totals.items()],
        "notes": capacity.notes,
    }
    if not capacity.counted:
        return Section("capacity", _TITLE, [explain_no_count(capacity)], [], notes, data)
    findings = [Finding("result", text) for needs in groups[:3] if capacity.asked for text in _write_finding(needs)]
    return Section("capacity", _TITLE, [_describe_assumptions(sizing)], tables, notes, data, findings)


def explain_no_count(capacity: Capacity) -> str:
    compared = [need.note for need in capacity.needs if need.config != need.baseline]
    return f"No hosts can be counted: {compared[0] if compared else 'there is only one config'}."


def _describe_assumptions(sizing: Sizing) -> str:
    now, target = sizing.utilisation_pct, sizing.target_pct
    if now == target:
        return f"This assumes that the hosts are {'fully used' if now == 100 else f'{now:g}% busy'}, and stay so."
    return (
        f"The hosts are {now:g}% busy, and may be up to {target:g}% busy with the same work. Extra hosts are those "
        "that a config needs to stay within that, less those that the first row needs. Spare hosts are those of "
        "today's that a config leaves over."
    )


def _describe_baseline(need: Need) -> str:
    kind = "the stock config" if need.baseline_is_stock else "the baseline"
    return f"counted from {kind}, '{need.baseline}'"


def _label_group(need: Need) -> str:
    group = ", ".join(filter(None, [need.group, need.cpu if need.cpu != need.group else "", need.kernel]))
    hosts = count(need.hosts, "host")
    return f"{hosts} ({group})" if group else hosts


def _write_finding(needs: list[Need]) -> Iterator[str]:
    parts = []
    for need in needs:
        if (extra := need.extra_hosts) is None or need.config == need.baseline:
            continue
        change = f"frees {-extra:,}" if extra < 0 else f"takes {extra:,} more"
        if need.opens:
            change += f" but opens {some(need.opens)}"
        parts.append(f"'{need.config}' {change}")
    if parts:
        yield f"Of {_label_group(needs[0])}, {_describe_baseline(needs[0])}: {'; '.join(parts)}."


def _tabulate_group(needs: list[Need], sizing: Sizing) -> Table:
    rows = [
        {
            "Configuration": need.config,
            "Overhead (%)": notation.ABSENT
            if need.overhead_pct is None or need.config == need.baseline
            else notation.format_percent(need.overhead_pct),
            **_format_figures(need.figures, sizing),
            "What it opens": ", ".join(need.opens or []),
        }
        for need in needs
    ]
    first = needs[0]
    mix = some([f"{name} {100 * share:.3g}%" for name, share in first.mix.items()], 12)
    notes = [f"Measured on {count(first.hosts_measured, 'host')}, with the mix {mix}."]
    if unsure := [
        repr(need.config) for need in needs if (need.extra_hosts_low or 0) < 0 < (need.extra_hosts_high or 0)
    ]:
        advice = " If the hosts differ, measure more of them, or give each kind a group of its own."
        text = f"{some(unsure)}: these trials cannot tell whether it takes hosts or frees them."
        notes.append(text + advice if first.hosts_measured > 1 else text)
    for note in dict.fromkeys(need.note for need in needs if need.note):
        notes.append(f"{some([repr(need.config) for need in needs if need.note == note])}: {note}.")
    title = f"{_label_group(first)}, {_describe_baseline(first)}"
    return build_table(title, rows, numbers=_NUMBERS, prose=["What it opens"], notes=notes)


def _format_figures(figures: Sequence[int | None], sizing: Sizing) -> dict[str, str]:
    extra, low, high, spare = figures
    cells = {"Extra hosts": notation.ABSENT if extra is None else f"{extra:,}", "95% interval": "", "Cost": ""}
    if low is not None and high is not None and (low, high) != (0, 0):
        cells["95% interval"] = f"{low:,} to {high:,}"
    if sizing.price is not None and extra is not None:
        decimals = 0 if sizing.price.is_integer() else 2
        cost, *bounds = (f"{each * sizing.price:,.{decimals}f}" for each in (extra, low, high) if each is not None)
        cells["Cost"] = f"{sizing.currency} {cost}".strip()
        if low != high:
            cells["Cost"] += f" ({' to '.join(bounds)})"
    if sizing.utilisation_pct != sizing.target_pct:
        cells["Spare hosts"] = notation.ABSENT if spare is None else f"{spare:,}"
    return cells


def _add_prices(figures: Sequence[int | None], sizing: Sizing) -> dict[str, object]:
    *extra, spare = figures
    costs = [None if each is None or sizing.price is None else round(each * sizing.price, 2) for each in extra]
    return {
        f"{name}{bound}": value
        for name, column in (("extra_hosts", extra), ("cost", costs))
        for bound, value in zip(_BOUNDS, column, strict=True)
    } | {"spare_hosts": spare}


def _describe_for_json(need: Need, sizing: Sizing) -> dict[str, object]:
    return blank_unknowns(asdict(need)) | _add_prices(need.figures, sizing)
