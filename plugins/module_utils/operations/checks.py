"""Run check commands in a trial's boot, and return their raw output."""

from __future__ import annotations

from .. import checks, locks
from ..runner import speculation
from . import Given, Result

_TEXT = {"type": "str", "required": True}
ARGUMENTS = {
    "checks": {"type": "list", "elements": "dict", "required": True},
    "config": _TEXT,
    "boot_id": _TEXT,
    "parent": _TEXT,
    "per_process": {"type": "list", "elements": "str", "choices": [*speculation.CONTROLS], "default": []},
    "login_uid": {"type": "int"},
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = False


def run(given: Given, dry_run: bool) -> Result:
    with locks.busy(given["lock"], sum(check["timeout_s"] for check in given["checks"])):
        return checks.run_all(given)
