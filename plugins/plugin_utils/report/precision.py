"""How near each host came to the precision that was asked of it."""

import math
from collections.abc import Iterator
from typing import Any

from ..common.text import count, some
from ..results.analysis.precision import CAPPED, REACHED, SHORT
from ..results.analysis.run import Analysis
from . import notation

MOST_NAMED = 20
METHOD = (
    "Where a precision was asked for, the spread of a host's first rounds set how many it took, "
    "and its intervals use that spread (Stein's two-stage rule)."
)


def describe_hosts(analysis: Analysis) -> dict[str, str]:
    """Return a sentence for each host that ran with sidelab_precision."""
    return {host["host"]: _describe_host(host) for host in analysis.precision.to_dict("records")}


def _describe_host(host: dict[Any, Any]) -> str:
    asked, widest = f"±{host['precision_pct']:g}%", host["widest_pct"]
    if host["outcome"] == REACHED:
        return f"It reached {asked} in {count(host['rounds'], 'round')}, chosen from its first {host['first_rounds']}."
    got = (
        "it has no interval"
        if math.isnan(widest)
        else f"its widest interval is ±{notation.format_fine_percent(widest)}%"
    )
    if host["outcome"] == CAPPED and host["rounds_needed"] > host["max_rounds"]:
        return f"It hit the cap of {host['max_rounds']} rounds, where {asked} takes {host['rounds_needed']:,}: {got}."
    return f"It did not reach {asked} in {count(host['rounds'], 'round')}: {got}."


def list_cautions(analysis: Analysis) -> Iterator[str]:
    hosts = analysis.precision
    if capped := hosts.loc[hosts["outcome"] == CAPPED, "host"].tolist():
        yield (
            f"These hosts hit the cap on rounds before they reached the precision: {some(capped, MOST_NAMED)}. Their "
            "intervals are valid, but wider. Make the host quieter, or resume with a higher sidelab_max_rounds."
        )
    if short := hosts.loc[hosts["outcome"] == SHORT, "host"].tolist():
        yield f"These hosts missed the precision, because trials were missing or unsteady: {some(short, MOST_NAMED)}."
