"""One trial on the host: observe, run every workload, observe again."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import cmdline
from ..observe import noise, state
from . import speculation
from .process import Shell
from .workspace import Workspace

Job = Mapping[str, Any]


def run(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    token = cmdline.last_value(state.running_tokens(), cmdline.TRIAL_OPTION)
    if request["after_boot"] and token != request["trial"]:
        # The wrong boot: the proof will say so, and hours of workloads would be wasted.
        return {"before": state.running_state(), "after": state.running_state(), "workloads": {}}
    for control in request["per_process"]:
        speculation.restrict(control)
    patience_s = request["settle_s"] if request["after_boot"] else 0
    record: dict[str, Any] = {"settled": noise.settle(patience_s), "before": state.running_state()}
    record["workloads"] = {
        job["name"]: _measure(job, shell_for(job, workspace, request["secrets"].get(job["name"], {})))
        for job in request["jobs"]
    }
    record["after"] = state.running_state()
    return record


def shell_for(job: Job, workspace: Workspace, secrets: Mapping[str, str]) -> Shell:
    folder = workspace.workload(job["key"])
    env = {
        **os.environ,
        # Tools must print the numbers that parsers expect, whatever the login's language.
        "LC_ALL": "C.UTF-8",
        "SIDELAB_DIR": str(folder),
        "SIDELAB_PYTHON": sys.executable,
        "SIDELAB_CPUS": str(len(os.sched_getaffinity(0))),
        **job["env"],
        **secrets,
    }
    cwd = Path(job["chdir"]).expanduser() if job["chdir"] else folder
    return Shell(cwd, env, job["timeout_s"], workspace.path, list(secrets.values()))


def _measure(job: Job, shell: Shell) -> dict[str, Any]:
    record: dict[str, Any] = {"noise_before": noise.counters(), "runs": [], "failure": None}
    try:
        for number in range(job["warmup"] + job["repeats"]):
            result = shell.run(job["steps"]["run"], job["keep_output"])
            record["failure"] = result.pop("failure", None)
            record["runs"].append({"warmup": number < job["warmup"], **result})
            if record["failure"]:
                break
    except OSError as error:
        record["failure"] = f"could not start: {error}"
    record["noise_after"] = noise.counters()
    return record
