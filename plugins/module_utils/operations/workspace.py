"""Prepare the workloads, or remove them."""

from __future__ import annotations

import hashlib

from .. import locks
from ..errors import HostError
from ..runner import preparation, spool
from ..runner.workspace import Workspace
from . import Given, Result

ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "parent": {"type": "str", "required": True},
    "run": {"type": "str", "required": True},
    "archive": {"type": "str"},
    "jobs": {"type": "list", "elements": "dict", "default": []},
    "secrets": {"type": "dict", "default": {}},
    "login_uid": {"type": "int"},
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = False


def run(given: Given, dry_run: bool) -> Result:
    workspace = Workspace(given["parent"], given["run"])
    with locks.busy(given["lock"], sum(job["timeout_s"] for job in given["jobs"])):
        return _change(workspace, given)


def _change(workspace: Workspace, given: Given) -> Result:
    if given["state"] == "absent":
        return preparation.remove_all(workspace)
    if not given["archive"]:
        raise HostError("state is present, but there is no archive", code="no-archive")
    workspace.open()
    # The same archive again is a call repeated after a dropped connection.
    name = hashlib.sha256(given["archive"].encode()).hexdigest()[:16]
    prepared = spool.run_once(workspace.spool(name), lambda: preparation.prepare(workspace, given))
    return {"changed": True, **prepared}
