"""metrics.prom of a run and of a survey. Each has a prefix of its own, so the files can share a collector's folder."""

import time
from collections import Counter
from pathlib import Path

from ...module_utils import files
from ..common import prometheus
from ..common.prometheus import Gauge
from ..mitigations import threats
from ..results.decisions.cases import COST, OUTCOMES
from ..results.decisions.census import Census
from ..store import last_result
from .content import Content
from .result import summarise_run
from .tables import list_rows

HOST_STATUSES = ("stock", "refused", "lost", "not_stock", "drained", "running", "stopped")
_OVERHEADS = (
    ("overhead", "overhead_pct", "A config's extra time for the same work in a pool. 0.05 is 5%."),
    ("overhead_low", "ci_low_pct", "The lower end of the overhead's 95% interval."),
    ("overhead_high", "ci_high_pct", "The upper end of the overhead's 95% interval."),
)


def render_run(content: Content) -> bytes:
    return prometheus.render([*last_result.list_gauges(summarise_run(content)), *list_figures(content)])


def list_figures(content: Content) -> list[Gauge]:
    """List a run's figures by pool. They have no label for the run or its kernel, so each series goes on next month."""
    pools, gate = content.analysis.pools.rows, content.answers.gate
    rows = [
        (
            {name: row[name] for name in ("pool", "config", "baseline", "workload", "metric")}
            | {"primary": str(bool(row["primary"])).lower()},
            row,
        )
        for row in list_rows(pools[~pools["is_baseline"]])
    ]
    budgets: dict[tuple[str, ...], float] = {}
    for case in gate.cases if gate else ():
        if case.kind == COST and case.budget_pct is not None:
            key = case.pool, case.config, case.workload, case.metric
            budgets[key] = min(case.budget_pct / 100, budgets.get(key, float("inf")))
    statuses = Counter(host.status for host in content.dataset.hosts.values())
    return [
        *(
            Gauge(f"sidelab_run_{name}_ratio", text, [(labels, row[column] / 100) for labels, row in rows])
            for name, column, text in _OVERHEADS
        ),
        Gauge(
            "sidelab_run_budget_ratio",
            "The most overhead that the gate allows.",
            [(labels, budgets.get((r["pool"], r["config"], r["workload"], r["metric"]))) for labels, r in rows],
        ),
        Gauge(
            "sidelab_run_gate_outcome",
            "1 for the gate's outcome in a pool, and 0 for the others.",
            [
                sample
                for pool, outcome in (gate.by_pool if gate else {}).items()
                for sample in prometheus.describe_state({"pool": pool}, "outcome", OUTCOMES, outcome)
            ],
        ),
        Gauge(
            "sidelab_run_measured_hosts",
            "The hosts of a pool that have an overhead.",
            [({"pool": label}, scope.measured) for label, scope in content.study.scopes.items()],
        ),
        Gauge(
            "sidelab_run_hosts",
            "The run's hosts, by how it left them. Those that are stock or refused are in service.",
            [({"status": status}, statuses[status]) for status in HOST_STATUSES if statuses],
        ),
    ]


def write_survey(census: Census, folder: Path) -> None:
    pools = {host: pool.title for pool in census.pools for host in pool.hosts}
    models = {name: model for name, model in threats.models().items() if model.vectors}
    facts, open_on_host = [], []
    open_hosts: Counter[tuple[str, str, str]] = Counter()
    for group in census.groups:
        like, sizes = group.profile, Counter(pools[host] for host in group.hosts)
        labels = {"cpu": like.platform.cpu, "kernel": like.kernel, "microcode": like.microcode}
        facts += [({"host": host, "pool": pools[host], **labels}, 1) for host in group.hosts]
        for name, model in models.items():
            found = {opening.vulnerability for opening in group.open_to(model)}
            open_on_host += [({"host": host, "threat_model": name}, len(found)) for host in group.hosts]
            open_hosts.update({(pool, each, name): size for pool, size in sizes.items() for each in found})
    gauges = [
        Gauge("sidelab_survey_timestamp_seconds", "When the survey was taken.", [({}, int(time.time()))]),
        Gauge(
            "sidelab_survey_hosts",
            "The hosts that were surveyed, and those that could not be.",
            [({"status": "surveyed"}, census.hosts), ({"status": "missing"}, len(census.missing))],
        ),
        Gauge("sidelab_survey_host_info", "What each host runs.", facts),
        Gauge(
            "sidelab_survey_open_vulnerabilities",
            "The vulnerabilities that a host's kernel reports as open, or cannot rule out.",
            open_on_host,
        ),
        Gauge(
            "sidelab_survey_exposed_hosts",
            "The hosts of a pool on which a vulnerability is open, or is not ruled out.",
            [
                ({"pool": pool, "vulnerability": each, "threat_model": name}, hosts)
                for (pool, each, name), hosts in sorted(open_hosts.items())
            ],
        ),
    ]
    files.replace(folder / prometheus.FILE, prometheus.render(gauges))
