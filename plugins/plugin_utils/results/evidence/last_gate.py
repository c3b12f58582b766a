"""Read the gate's budget, threat model and baseline from a run's overhead.json, if the run stored them nowhere else."""

import json

from ...common.errors import InputError
from ...mitigations import threats
from ...settings.questions import DEFAULT, IGNORE, Questions, parse_budget
from ...store.run_folder import RunFolder


def read_terms(run: RunFolder) -> Questions:
    if not (run.path / "gate.xml").exists():
        return Questions()
    try:
        report = json.loads((run.path / "overhead.json").read_bytes())
        gate, baselines = report["gate"], {row["baseline"] for row in report["rows"]}
        metrics = {name: IGNORE if limit is None else limit for name, limit in gate.get("metric_budgets", {}).items()}
        return Questions(
            threat_model=gate["threat_model"] and threats.model(gate["threat_model"]),
            budget=parse_budget({DEFAULT: gate["budget_pct"], **metrics}),
            baseline=baselines.pop() if len(baselines) == 1 else None,
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, InputError):
        return Questions()
