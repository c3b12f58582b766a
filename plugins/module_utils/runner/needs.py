"""Whether a host can run a workload, found out before anything is changed."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import HostError
from . import accounts, containment
from .job import Job
from .process import Shell

CHECK_TIMEOUT_S = 60


def of(job: Job, work_dir: str, login_uid: int | None, family: str | None) -> dict[str, Any]:
    """`unmet` describes what stands in the way. `missing` has the packages for each absent program or file."""
    # Before any switch of user changes what ~ means.
    folder = _nearest_existing(work_dir)
    try:
        found = containment.run(partial(_look, job, folder), accounts.of(job, login_uid))
    except HostError as error:
        return {"unmet": [str(error)], "missing": {}}
    packages = job.needs.get("packages", {})
    missing = {describe(job, need): packages.get(need, {}).get(family) for need in found["absent"] if need in packages}
    unknown = [describe(job, need) for need in found["absent"] if need not in packages]
    return {"unmet": [*found["unmet"], *unknown], "missing": missing}


def absent(job: Job, folder: Path) -> list[str]:
    """The programs and files that are not there. `a|b` is met by either."""
    path = job.environment(folder)["PATH"]

    def runs(program: str) -> bool:
        return bool(shutil.which(str(job.directory(folder) / program) if "/" in program else program, path=path))

    return [
        *(need for need in job.needs["programs"] if not any(map(runs, need.split("|")))),
        *(need for need in job.needs.get("files", []) if not any(map(glob.glob, need.split("|")))),
    ]


def describe(job: Job, need: str) -> str:
    what = need.replace("|", " or ")
    return f"{what} is not installed or not executable" if need in job.needs["programs"] else f"{what} does not exist"


def _look(job: Job, work_dir: Path) -> dict[str, Sequence[str]]:
    if job.chdir and not os.path.isdir(os.path.expanduser(job.chdir)):
        return {"unmet": [f"the folder {job.chdir} does not exist"], "absent": []}
    if not os.access(work_dir, os.X_OK):
        return {"unmet": [f"its user cannot enter {work_dir}. Set sidelab_work_dir"], "absent": []}
    return {"unmet": list(_obstacles(job, work_dir)), "absent": absent(job, work_dir)}


def _obstacles(job: Job, work_dir: Path) -> Iterator[str]:
    free_mib = shutil.disk_usage(work_dir).free >> 20
    if free_mib < job.needs.get("space_mib", 0):
        yield f"it needs {job.needs['space_mib']} MiB, and {work_dir} has {free_mib} free. Set sidelab_work_dir"
    if unusable := sorted(set(job.pin) - os.sched_getaffinity(0)):
        yield f"it is pinned to CPU {unusable[0]}, which this host does not offer"
    yield from (f"{path} does not exist" for path in job.checksums if path.startswith("/") and not os.path.isfile(path))
    if "check" in job.steps:
        shell = Shell(job.directory(work_dir), job.environment(work_dir), CHECK_TIMEOUT_S, None)
        result = shell.run(job.steps["check"])
        if "failure" in result:
            said = (result["stderr"] or result["stdout"]).strip().splitlines()
            yield said[-1] if said else f"its step 'check' {result['failure']}"


def _nearest_existing(folder: str) -> Path:
    path = Path(folder).expanduser()
    return next(each for each in (path, *path.parents) if os.path.isdir(each))
