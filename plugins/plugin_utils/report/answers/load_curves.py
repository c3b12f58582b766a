"""Each config's rate at SLO, and its latency at the same loads."""

import numpy as np

from ...common.text import count, some
from ...results.analysis.load_curves import Curve, CurveSet
from ...results.decisions.study import Study
from .. import notation
from ..tables import Table, blank_unknowns
from .section import Section, build_table

KEY = "load_curves"
MOST_TABLES = 12
# The loads at which latencies are compared, as shares of the first row's rate at SLO.
SHARES = (0.5, 0.75, 0.9)


def build_section(study: Study) -> Section:
    sets, notes = study.analysis.load_curves, []
    if len(sets) > MOST_TABLES:
        notes.append(f"The JSON has {count(len(sets) - MOST_TABLES, 'more table')}.")
    jobs = (workload.job for host in study.dataset.hosts.values() for workload in host.workloads)
    if shared := list(dict.fromkeys(job.name for job in jobs if job.slo and not job.load_from)):
        notes.append(
            f"The load for {some(shared)} was made on the measured host, so it took CPU time there and paid for each "
            "config too. To measure the service alone, set load_from."
        )
    sentence = (
        "The rate at SLO is the highest offered rate that met the limit without errors. "
        "The latencies in the tables are interpolated between steps that met the limit."
    )
    data = {"rows": [_describe_for_json(each, curve) for each in sets for curve in each.curves]}
    pools = {(host, kernel): pool for host, kernel, pool in study.rows[["host", "kernel", "pool"]].to_numpy()}
    tables = [_tabulate(each, pools.get((each.host, each.kernel), "")) for each in sets[:MOST_TABLES]]
    return Section(KEY, "Latency against load", [sentence], tables, notes, data)


def _tabulate(curves: CurveSet, pool: str) -> Table:
    own, unit = curves.curves, f" ({curves.unit})" if curves.unit else ""
    columns = {
        f"Rate at SLO ({curves.rate_unit})": [f"{curve.rate_at_slo:,.0f}" for curve in own],
        "CPU there (%)": ["" if np.isnan(curve.cpu_pct_at_slo) else f"{curve.cpu_pct_at_slo:.0f}" for curve in own],
    }
    for rate in (share * own[0].rate_at_slo for share in SHARES):
        columns[f"At {rate:,.0f}/s{unit}"] = [_format_latency(curve, rate, curves.limit) for curve in own]
    rows = [
        {"Configuration": curve.config, **{heading: cells[number] for heading, cells in columns.items()}}
        for number, curve in enumerate(own)
    ]
    subject = notation.add_kernel(f"{curves.workload} on {curves.host}", curves.kernel_label)
    title = f"{subject}: {curves.metric} at most {curves.limit:g} {curves.unit}".strip()
    notes = []
    if ended := [repr(curve.config) for curve in own if curve.ended_by_errors]:
        notes.append(f"{some(ended)}: the curve ends under the limit, because higher rates gave errors or failed.")
    return build_table(title, rows, numbers=columns, notes=notes, pool=pool)


def _format_latency(curve: Curve, rate: float, limit: float) -> str:
    if rate > curve.rate_at_slo:
        return "misses the SLO"
    value = curve.find_latency(rate, limit)
    return notation.ABSENT if np.isnan(value) else f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def _describe_for_json(curves: CurveSet, curve: Curve) -> dict[str, object]:
    labels = {name: getattr(curves, name) for name in ("host", "kernel", "workload", "metric", "unit", "limit")}
    points = [
        blank_unknowns({"rate": rate, "latency": latency, "cpu_pct": cpu_pct})
        for rate, latency, cpu_pct in np.column_stack([curve.rates, curve.latencies, curve.cpu_pcts]).tolist()
    ]
    figures = {name: getattr(curve, name) for name in ("rate_at_slo", "cpu_pct_at_slo", "ended_by_errors")}
    return blank_unknowns({**labels, "config": curve.config, **figures, "points": points})
