"""How numbers and labels are written, the same everywhere."""

import math

ABSENT = "-"


def percent(value: float) -> str:
    if math.isnan(value):
        return ABSENT
    if abs(value) >= 1e6:
        return f"{value:.1e}"
    # Adding zero turns -0.0 into 0.0.
    return f"{round(value, 1) + 0.0:.1f}"


def fine_percent(value: float | None) -> str:
    """Two decimals, for the per-tick estimators, whose published figures have them."""
    return ABSENT if value is None else f"{round(value, 2) + 0.0:.2f}"


def signed_percent(value: float) -> str:
    return f"{'+' if value >= 0.05 else ''}{percent(value)}%"


def interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{percent(low)} to {percent(high)}"


def with_interval(value: float, low: float, high: float) -> str:
    return percent(value) + ("" if math.isnan(low) else f" ({interval(low, high)})")


def on_kernel(subject: str, kernel: str) -> str:
    return f"{subject}, kernel {kernel}" if kernel else subject


def host_label(host: str, kernel: str) -> str:
    return f"{host} ({kernel})" if kernel else host


def column(values: list[float]) -> list[str]:
    """One table's values, with four significant digits and a common number of decimals."""
    known = [value for value in values if not math.isnan(value)]
    if not known:
        return [ABSENT] * len(values)
    decimals = max(0, 3 - math.floor(math.log10(min(filter(None, known), default=1))))
    if decimals > 9 or max(known) >= 1e15:
        return [ABSENT if math.isnan(value) else f"{value:.4g}" for value in values]
    while decimals and all(round(value, decimals - 1) == value for value in known):
        decimals -= 1
    return [ABSENT if math.isnan(value) else f"{value:.{decimals}f}" for value in values]


def rounds(numbers: tuple[int, ...]) -> str:
    """1, 2, 3, 5 as `1-3, 5`."""
    spans: list[list[int]] = []
    for number in sorted(set(numbers)):
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
