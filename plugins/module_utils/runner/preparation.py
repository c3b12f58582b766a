"""Unpack and prepare the workloads before the first trial, and remove them after the last."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from .. import files, payload
from ..errors import HostError
from ..sandboxes import running as sandboxes
from . import accounts, containment, execution, needs, spool
from .job import Job
from .workspace import Workspace, remove_tree

DOWNLOAD_SILENCE_S = 120
# Stays in the workspace, so that a restore needs nothing from the controller to clean up.
MANIFEST = "prepared.json"


def prepare(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any]:
    warnings = _clean_up(workspace.path)
    remove_tree(workspace.path / "workloads")
    payload.unpack(Path(request["archive"]), workspace.path / "workloads")
    manifest = {"jobs": request["jobs"], "login_uid": request["login_uid"]}
    files.replace(workspace.path / MANIFEST, json.dumps(manifest).encode(), 0o600)
    jobs = [Job(**job) for job in request["jobs"]]
    for job in jobs:
        folder = workspace.workload(job.key)
        try:
            _fetch_and_verify(job, folder)
            if job.sandbox:
                sandboxes.pack(job, folder)
            account = accounts.find_account(job, request["login_uid"])
            workspace.hand_over(job.key, account)
            containment.run(partial(_prepare_one, job, folder, job.secrets_in(request["secrets"])), account)
        except HostError as error:
            raise HostError(f"workload '{job.name}' {error}", code=error.code) from None
    if any("prepare" in job.steps or job.sandbox for job in jobs):
        # Otherwise the kernel would write it all to disk during the first trial.
        os.sync()
    return {"warnings": warnings} if warnings else {}


def remove_all(workspace: Workspace) -> dict[str, Any]:
    """Stop what still runs, undo what was prepared, and delete the files. A failed `cleanup` step is a warning."""
    warnings = []
    for run in workspace.runs():
        for folder in run.glob("spool/*"):
            spool.stop(folder)
        warnings += _clean_up(run)
    return {"changed": workspace.remove(), **({"warnings": warnings} if warnings else {})}


def _prepare_one(job: Job, folder: Path, secrets: Mapping[str, str]) -> dict[str, Any]:
    if absent := needs.absent(job, folder):
        raise HostError(f"cannot run: {needs.describe(job, absent[0])}", code="missing-need")
    if job.sandbox:
        sandboxes.prepare(job, folder)
    else:
        execution.run_step(job, "prepare", execution.make_shell(job, folder, secrets))
    return {}


def _fetch_and_verify(job: Job, folder: Path) -> None:
    for name, address in job.downloads.items():
        import urllib.request  # slow to load, and seldom needed

        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                urllib.request.urlopen(address, timeout=DOWNLOAD_SILENCE_S) as reply,
                (folder / name).open("wb") as file,
            ):
                shutil.copyfileobj(reply, file)
        except OSError as error:
            raise HostError(
                f"cannot fetch {address}: {error}. Put the file on the controller instead", code="download-failed"
            ) from None
    for name, wanted in job.checksums.items():
        found = payload.checksum(folder / name, len(wanted))
        if found != wanted:
            raise HostError(f"has the wrong {name}: its checksum is {found}, not {wanted}", code="wrong-checksum")


def _clean_up(run: Path) -> list[str]:
    """Run every `cleanup` step, and return a warning for each that fails."""
    warnings = []
    manifest = json.loads(files.read(run / MANIFEST) or '{"jobs": []}')
    for job in (
        Job(**each) for each in reversed(manifest["jobs"]) if "cleanup" in each["steps"] or each.get("sandbox")
    ):
        folder = run / "workloads" / job.key
        try:
            account = accounts.find_account(job, manifest["login_uid"])
            # If the folder does not belong to the workload's user, the workload was never prepared.
            if folder.is_dir() and (account is None or folder.stat().st_uid == account.pw_uid):
                containment.run(partial(_clean_up_one, job, folder), account)
        except (HostError, OSError) as error:
            warnings.append(f"workload '{job.name}' {error}. Remove by hand what that step should have removed")
    (run / MANIFEST).unlink(missing_ok=True)
    return warnings


def _clean_up_one(job: Job, folder: Path) -> dict[str, Any]:
    if job.sandbox:
        sandboxes.clean_up(job, folder)
    else:
        execution.run_step(job, "cleanup", execution.make_shell(job, folder, {}))
    return {}
