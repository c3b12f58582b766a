"""Format numbers, labels and dates, in the same way in every part of the report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ..common.text import count

ABSENT = "-"

Period = tuple[datetime, datetime]


@dataclass(frozen=True)
class Estimate:
    """A percentage with its interval. What is not known is NaN."""

    value: float
    low: float
    high: float
    verdict: str

    @classmethod
    def from_row(cls, row: Mapping[str, Any], value: str = "overhead_pct") -> "Estimate":
        return cls(row[value], row["ci_low_pct"], row["ci_high_pct"], row["verdict"])

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def signed(self) -> str:
        return format_signed_percent(self.value) if self.is_known else ABSENT

    @property
    def interval(self) -> str:
        return format_interval(self.low, self.high)


def make_sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def format_percent(value: float) -> str:
    if math.isnan(value):
        return ABSENT
    if abs(value) >= 1e6:
        return f"{value:.1e}"
    # Adding zero turns -0.0 into 0.0.
    return f"{round(value, 1) + 0.0:.1f}"


def format_fine_percent(value: float | None) -> str:
    """Format with two decimals, like the published figures of the per-tick estimators."""
    return ABSENT if value is None else f"{round(value, 2) + 0.0:.2f}"


def format_signed_percent(value: float) -> str:
    return f"{'+' if value >= 0.05 else ''}{format_percent(value)}%"


def format_interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{format_percent(low)} to {format_percent(high)}"


def format_with_interval(value: float, low: float, high: float) -> str:
    return format_percent(value) + ("" if math.isnan(low) else f" ({format_interval(low, high)})")


def format_money(amount: float, with_cents: bool, currency: str = "") -> str:
    return f"{currency} {amount:,.{2 if with_cents else 0}f}".strip()


def add_kernel(subject: str, kernel: str) -> str:
    return f"{subject}, kernel {kernel}" if kernel else subject


def label_host(host: str, kernel: str) -> str:
    return f"{host} ({kernel})" if kernel else host


def format_column(values: list[float]) -> list[str]:
    """Format one table's values with four significant digits and the same number of decimals."""
    known = [value for value in values if not math.isnan(value)]
    if not known:
        return [ABSENT] * len(values)
    decimals = max(0, 3 - math.floor(math.log10(min(filter(None, known), default=1))))
    if decimals > 9 or max(known) >= 1e15:
        return [ABSENT if math.isnan(value) else f"{value:.4g}" for value in values]
    while decimals and all(round(value, decimals - 1) == value for value in known):
        decimals -= 1
    return [ABSENT if math.isnan(value) else f"{value:.{decimals}f}" for value in values]


def format_rounds(numbers: tuple[int, ...]) -> str:
    """Format 1, 2, 3, 5 as `1-3, 5`."""
    spans: list[list[int]] = []
    for number in sorted(set(numbers)):
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def format_timestamp(time: datetime | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None


def count_days_since(time: datetime) -> int:
    return max((datetime.now(UTC) - time).days, 0)


def describe_period(period: Period) -> str:
    first, last = (time.date().isoformat() for time in period)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    days = count_days_since(period[0])
    return f"{when}, {'' if first == last else 'up to '}{count(days, 'day')} ago" if days else when


def format_period_for_json(period: Period | None) -> dict[str, object] | None:
    if period is None:
        return None
    return {
        "first": format_timestamp(period[0]),
        "last": format_timestamp(period[1]),
        "age_days": count_days_since(period[0]),
    }
