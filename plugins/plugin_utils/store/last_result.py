"""result.json and metrics.prom in the folder for runs: how the last run ended, for a job that nobody watches.

A run starts by writing that it is broken, and only its report corrects that. So no way of dying leaves an earlier
result in place. This must load on a controller that the preflight is about to refuse, as with Python 3.9.
"""

from __future__ import annotations

import calendar
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils import files
from ..common import prometheus
from ..common.prometheus import Gauge

FILE = "result.json"
FORMAT = 1
# Trials of this age no longer answer for today.
OLD_DAYS = 7
# The first three are the gate's outcomes. `measured` is a whole run without a budget.
EXIT_STATUS = {"pass": 0, "fail": 3, "unknown": 4, "measured": 0, "no_candidate": 0, "broken": 2}
MEASURED, NO_CANDIDATE, BROKEN = "measured", "no_candidate", "broken"
NOT_ENDED = "The run has not ended. It is still running, or it died: see its output, and `sidelab status`."
_TIME = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True)
class LastResult:
    outcome: str = BROKEN
    message: str = NOT_ENDED
    # When this invocation of the playbook started and ended. A resumed run's trials may be older.
    started: str | None = None
    ended: str | None = None
    run: str | None = None
    report: str | None = None
    # When the last trial ended.
    measured: str | None = None
    # Each kernel that a candidate has booted, with its hosts.
    kernels: dict[str, list[str]] = field(default_factory=dict)
    # The gate's outcome for each pool.
    pools: dict[str, str] = field(default_factory=dict)
    hosts_without_candidate: list[str] = field(default_factory=list)
    incomplete_hosts: list[str] = field(default_factory=list)


def format_now() -> str:
    return time.strftime(_TIME, time.gmtime())


def write(reports_dir: Path, result: LastResult, figures: Iterable[Gauge] = ()) -> None:
    """Replace both files. If that fails, as on a full disk, remove them: no result is better than an old one."""
    document = {"format": FORMAT, "exit_status": EXIT_STATUS[result.outcome], **asdict(result)}
    try:
        reports_dir.mkdir(parents=True, exist_ok=True)
        files.replace(reports_dir / FILE, json.dumps(document, indent=1).encode() + b"\n")
        files.replace(reports_dir / prometheus.FILE, prometheus.render([*list_gauges(result), *figures]))
    except OSError:
        for name in (FILE, prometheus.FILE):
            with suppress(OSError):
                (reports_dir / name).resolve().unlink()


def read_start(reports_dir: Path) -> str | None:
    """Return when the run that has not ended yet was started."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads((reports_dir / FILE).read_bytes())
        if stored["ended"] is None and _parse_time(stored["started"]):
            return str(stored["started"])
    return None


def amend(reports_dir: Path, **fields: Any) -> None:
    """Add what is known of a run that has no report yet."""
    write(reports_dir, replace(LastResult(started=read_start(reports_dir) or format_now()), **fields))


def list_gauges(result: LastResult) -> list[Gauge]:
    times = (
        ("start", "When the playbook started.", result.started),
        ("end", "When the playbook ended. Absent while it runs, and if it died.", result.ended),
        ("last_trial", "When the run's last trial ended.", result.measured),
    )
    return [
        Gauge("sidelab_run_info", "The run's name.", [({"run": result.run}, 1)] if result.run else []),
        Gauge(
            "sidelab_run_outcome",
            "1 for the run's outcome, and 0 for the others.",
            prometheus.describe_state({}, "outcome", EXIT_STATUS, result.outcome),
        ),
        *(Gauge(f"sidelab_run_{name}_timestamp_seconds", text, [({}, _parse_time(at))]) for name, text, at in times),
    ]


def _parse_time(text: str | None) -> int | None:
    return calendar.timegm(time.strptime(text, _TIME)) if text else None
