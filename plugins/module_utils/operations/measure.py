"""Run a trial's workloads, or collect them."""

from __future__ import annotations

import time

from ..runner import speculation, trial
from ..runner.workspace import Workspace
from . import Given, Result

_TEXT = {"type": "str", "required": True}
ARGUMENTS = {
    "parent": _TEXT,
    "run": _TEXT,
    "trial": _TEXT,
    "jobs": {"type": "list", "elements": "dict", "required": True},
    "per_process": {"type": "list", "elements": "str", "choices": [*speculation.CONTROLS], "default": []},
    "after_boot": {"type": "bool", "default": False},
    "boot_id": {"type": "str"},
    "hold": {"type": "list", "elements": "str", "default": []},
    "services": {"type": "dict"},
    "wait_s": {"type": "float", "default": 0},
    "settle_s": {"type": "float", "default": 0},
    "limit_s": {"type": "float", "default": 0},
    "secrets": {"type": "dict", "default": {}},
    "login_uid": {"type": "int"},
    "until": {"type": "str"},
    "alone": {"type": "bool", "default": False},
    "collect_only": {"type": "bool", "default": False},
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = False


def run(given: Given, dry_run: bool) -> Result:
    # The clock lets the controller match a load generator's steps with the measured host's CPU use.
    return {**trial.advance(Workspace(given["parent"], given["run"]), given), "clock": time.monotonic()}
