"""One test of the gate, and its outcome."""

from dataclasses import dataclass

# Worst first. One certain failure fails the gate, even if other tests are unknown.
FAIL, UNKNOWN, PASS = OUTCOMES = ("fail", "unknown", "pass")
BOOT, EXPOSURE, COST, RUN = "boot", "exposure", "cost", "run"


@dataclass(frozen=True)
class Case:
    # Empty for a test of a whole pool, or of the run.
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
    pool: str = ""
    # For a pool's cost: the hosts with a result, and about how many would settle it.
    hosts: int | None = None
    hosts_needed: int | None = None
    # Whether the host is held against the others in its pool.
    minority: bool = False
    # Whether the outcome is unknown only because there are too few trials.
    needs_trials: bool = False
