"""metrics.prom of an audit. It is apart from `metrics`, so that an audit need not load pandas."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import get_args

from ...module_utils import files
from ..common import prometheus
from ..common.prometheus import Gauge
from ..store.audit import Audit, HostAudit, When

OUTCOMES = PASS, DRIFT, UNKNOWN = "pass", "drift", "unknown"


def write_audit(audit: Audit, folder: Path) -> None:
    hosts = [({"host": host.host, "pool": host.pool}, host) for host in audit.hosts]
    outcomes = Counter(map(_classify_host, audit.hosts))
    gauges = [
        Gauge(
            "sidelab_audit_timestamp_seconds",
            "When the audit was taken.",
            [({}, datetime.fromisoformat(audit.date).timestamp())],
        ),
        Gauge(
            "sidelab_audit_hosts",
            "The audited hosts, by their outcome.",
            [({"outcome": outcome}, outcomes[outcome]) for outcome in OUTCOMES],
        ),
        Gauge(
            "sidelab_audit_host_readable",
            "0 if the host, or a part of it, could not be read.",
            [(labels, int(not host.problem)) for labels, host in hosts],
        ),
        Gauge(
            "sidelab_audit_differences",
            "The ways in which a host's running state or next boot differs from sidelab_desired.",
            [({**labels, "when": when}, _count(host, when)) for labels, host in hosts for when in get_args(When)],
        ),
        Gauge(
            "sidelab_audit_open_vulnerabilities",
            "The vulnerabilities that are open under a host's threat model, accepted or not.",
            [(labels, len(host.open)) for labels, host in hosts if host.kernel],
        ),
        Gauge(
            "sidelab_audit_host_info",
            "What each host runs.",
            [({**labels, "kernel": h.kernel, "microcode": h.microcode}, 1) for labels, h in hosts if h.kernel],
        ),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    files.replace(folder / prometheus.FILE, prometheus.render(gauges))


def _classify_host(host: HostAudit) -> str:
    if host.differences:
        return DRIFT
    return UNKNOWN if host.problem else PASS


def _count(host: HostAudit, when: str) -> int | None:
    """Count a host's differences. A host that could not be read must not show 0."""
    found = sum(difference.when == when for difference in host.differences)
    return None if host.problem and not found else found
