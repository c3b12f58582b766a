"""Prometheus's text format, for node_exporter's textfile collector. This must load on Python 3.9: see last_result."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

FILE = "metrics.prom"
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


@dataclass(frozen=True)
class Gauge:
    name: str
    help: str
    # Each sample's labels and value. A value that is None or not finite is left out.
    samples: Iterable[tuple[Mapping[str, object], float | None]]


def describe_state(
    labels: Mapping[str, str], name: str, states: Iterable[str], own: str
) -> list[tuple[dict[str, str], int]]:
    """Return a sample for each state, which is 1 for `own`. A series that is always there is easier to alert on."""
    return [({**labels, name: state}, int(state == own)) for state in states]


def render(gauges: Iterable[Gauge]) -> bytes:
    lines = []
    for gauge in gauges:
        # The collector refuses a series that occurs twice.
        samples = {_render_labels(labels): value for labels, value in gauge.samples if _is_known(value)}
        if samples:
            lines += [f"# HELP {gauge.name} {gauge.help}", f"# TYPE {gauge.name} gauge"]
            lines += [f"{gauge.name}{labels} {value:.12g}" for labels, value in samples.items()]
    return "".join(f"{line}\n" for line in lines).encode()


def _is_known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _render_labels(labels: Mapping[str, object]) -> str:
    pairs = ",".join(f'{name}="{str(value).translate(_ESCAPES)}"' for name, value in labels.items())
    return f"{{{pairs}}}".encode(errors="replace").decode() if pairs else ""
