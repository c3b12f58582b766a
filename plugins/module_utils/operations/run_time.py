"""Set one kind of run-time switch, or put switches back."""

from __future__ import annotations

from .. import locks, run_time, watchdog
from . import Given, Result

ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    # With `absent`, no kind means every kind.
    "kind": {"type": "str", "choices": [*run_time.KINDS]},
    "values": {"type": "dict", "default": {}},
    # With a lock, the watchdog puts the switches back if the controller dies.
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    kind = given["kind"]
    if given["state"] == "absent":
        return {"changed": run_time.KINDS[kind].restore(dry_run) if kind else run_time.restore_all(dry_run)}
    if given["lock"] and not dry_run:
        locks.renew(given["lock"])
        if not watchdog.is_watching(given["lock"]):
            watchdog.start(given["lock"])
    return {"changed": run_time.KINDS[kind].apply(given["values"], dry_run)}
