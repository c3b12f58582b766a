"""One test of the gate, and its outcome."""

from dataclasses import dataclass

# Worst first. One certain failure fails the gate, even if other tests are unknown.
FAIL, UNKNOWN, PASS = OUTCOMES = ("fail", "unknown", "pass")
BOOT, EXPOSURE, COST, RUN = "boot", "exposure", "cost", "run"


@dataclass(frozen=True)
class Case:
    host: str
    config: str
    kind: str
    outcome: str
    reason: str
    workload: str = ""
    kernel: str = ""
    overhead_pct: float | None = None
    ci_low_pct: float | None = None
    ci_high_pct: float | None = None
    metric: str = ""
    primary: bool | None = None
    budget_pct: float | None = None
    rounds_needed: int | None = None
    threat_model: str = ""
