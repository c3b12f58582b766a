"""Run check commands in the state that a trial's workloads had, and leave nothing of them behind."""

from __future__ import annotations

import base64
import os
import pwd
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from .errors import HostError
from .observe import commands, state
from .runner import containment, speculation
from .runner.process import Shell
from .runner.workspace import remove_tree

MAX_OPINION_CHARACTERS = 2**18


def run_all(request: Mapping[str, Any]) -> dict[str, Any]:
    if state.boot_id() != request["boot_id"]:
        raise HostError("the host has rebooted since the trial", code="unexpected-reboot")
    return {"checks": [_run_contained(check, request) for check in request["checks"]]}


def _run_contained(check: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, Any]:
    record = {key: check[key] for key in ("name", "digest", "second_opinion")}
    try:
        if check["root"] and os.geteuid() != 0:
            raise HostError("it needs root", code="needs-root")
        # If we became root because one check needs it, the other checks still run as the login user.
        login = request["login_uid"]
        account = None if check["root"] or login in (None, os.geteuid()) else pwd.getpwuid(login)
        return {**record, **containment.run(partial(_run, check, request), account)}
    except (HostError, KeyError) as error:
        return {**record, "status": None, "failure": f"could not start: {error}", "stdout": "", "stderr": ""}


def _run(check: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, Any]:
    for control in request["per_process"]:
        speculation.restrict(control)
    folder = Path(tempfile.mkdtemp(prefix="sidelab-check-", dir=Path(request["parent"]).expanduser()))
    try:
        for name, content in check["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(base64.b64decode(content))
            (folder / name).chmod(0o700)
        env = {**os.environ, "LC_ALL": "C.UTF-8", "PATH": commands.search_path(), "SIDELAB_CONFIG": request["config"]}
        result = Shell(folder, env, check["timeout_s"]).run(check["command"], check["second_opinion"])
    finally:
        remove_tree(folder)
    outputs = {name: result[name][-MAX_OPINION_CHARACTERS:] for name in ("stdout", "stderr")}
    return {"status": result["status"], "failure": result.get("failure"), **outputs}
