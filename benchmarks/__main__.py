"""Run the benchmarks named on the command line, or all. Fails if a target is missed."""

import importlib
import sys

NAMES = (
    "simulation",
    "precision",
    "pools",
    "screening",
    "history",
    "report_scale",
    "timer",
    "time_split",
    "lab_trial",
    "fleet_scale",
)


def main(chosen: list[str]) -> int:
    if unknown := set(chosen) - set(NAMES):
        raise SystemExit(f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(NAMES)}")
    missed = 0
    for name in chosen or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__}", flush=True)
        for result in module.run():
            print(result, flush=True)
            missed += not result.met
    print(f"\n{missed} missed" if missed else "\nEvery target is met.")
    return 1 if missed else 0


raise SystemExit(main(sys.argv[1:]))
