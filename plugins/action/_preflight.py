"""Name a controller that is too old, or lacks a library, before anything else can fail.

This file must load on the oldest Ansible and Python that anyone tries, so it imports nothing of ours.
"""

from __future__ import annotations

import importlib.util
import re
import shlex
import sys
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.release import __version__ as ansible_version

OLDEST_ANSIBLE = (2, 19)
LIBRARIES = ("chardet", "jinja2", "matplotlib", "openpyxl", "pandas", "scipy")
IN_CHECKOUT = "In Sidelab's checkout, run: make setup && . .venv/bin/activate"


def problem(version: str, missing: list[str]) -> str | None:
    if tuple(int(part) for part in re.findall(r"\d+", version)[:2]) < OLDEST_ANSIBLE:
        return (
            f"Sidelab needs ansible-core {'.'.join(map(str, OLDEST_ANSIBLE))} or newer, and this is {version}. "
            f"{IN_CHECKOUT}. Or, with Python 3.11 or newer: "
            f"python3 -m venv ~/sidelab-venv && ~/sidelab-venv/bin/pip install 'ansible>=12' {' '.join(LIBRARIES)}"
        )
    if missing:
        return (
            f"The Python that runs Ansible lacks {', '.join(missing)}, which Sidelab needs. {IN_CHECKOUT}. "
            f"Or: {shlex.quote(sys.executable)} -m pip install {' '.join(missing)}"
        )
    return None


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.validate_argument_spec({})
        missing = [name for name in LIBRARIES if importlib.util.find_spec(name) is None]
        message = problem(ansible_version, missing)
        return {"failed": True, "msg": message} if message else {"changed": False}
