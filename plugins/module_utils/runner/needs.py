"""Check that a host can run a workload, before anything is changed."""

from __future__ import annotations

import glob
import os
import pwd
import shutil
import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import HostError
from ..observe import storage
from . import accounts, containment, masking
from .job import Job
from .process import Shell

CHECK_TIMEOUT_S = 60
# After the login's home, the folders that may be offered in place of a work folder.
OTHER_WORK_DIRS = ("/var/tmp", "/var/lib", "/opt", "/srv")


def check_needs(job: Job, work_dir: str, login_uid: int | None, family: str | None) -> dict[str, Any]:
    """Return `missing`, the packages for each absent program or file, and `unmet`, all other problems."""
    # Expand ~ now, before a switch of user changes its meaning.
    folder = _find_nearest_existing(work_dir)
    try:
        account = accounts.find_account(job, login_uid)
        if job.runs_own_programs and _is_noexec(folder):
            raise HostError(_describe_noexec(folder, login_uid, account), code="noexec-folder")
        sandbox = _survey_sandbox(job, folder, account) if job.sandbox else {}
        # A sandbox has its own folders, and runs the step `check` in each trial.
        on_host = replace(job, steps={}, chdir=None) if job.sandbox else job
        found = containment.run(partial(_inspect_as_user, on_host, folder), account)
    except HostError as error:
        return {"unmet": [str(error)], "missing": {}}
    packages = job.needs.get("packages", {})
    missing = {describe(job, need): packages.get(need, {}).get(family) for need in found["absent"] if need in packages}
    unknown = [describe(job, need) for need in found["absent"] if need not in packages]
    return {"unmet": [*found["unmet"], *unknown], "missing": missing, **sandbox}


def absent(job: Job, folder: Path) -> list[str]:
    """List the needed programs and files that do not exist. The need `a|b` is met by either."""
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


def _survey_sandbox(job: Job, work_dir: Path, account: accounts.Account | None) -> dict[str, Any]:
    from ..sandboxes import running  # slow to load, and seldom needed

    return containment.run(partial(running.survey, job, work_dir), account)


def _inspect_as_user(job: Job, work_dir: Path) -> dict[str, Sequence[str]]:
    if job.chdir and not os.path.isdir(os.path.expanduser(job.chdir)):
        return {"unmet": [f"the folder {job.chdir} does not exist"], "absent": []}
    if not os.access(work_dir, os.X_OK):
        return {"unmet": [f"its user cannot enter {work_dir}. Set sidelab_work_dir"], "absent": []}
    return {"unmet": list(_find_obstacles(job, work_dir)), "absent": absent(job, work_dir)}


def _find_obstacles(job: Job, work_dir: Path) -> Iterator[str]:
    free_mib = shutil.disk_usage(work_dir).free >> 20
    if free_mib < job.needs.get("space_mib", 0):
        yield f"it needs {job.needs['space_mib']} MiB, and {work_dir} has {free_mib} free. Set sidelab_work_dir"
    if unusable := sorted(set(job.pin) - os.sched_getaffinity(0)):
        yield f"it is pinned to CPU {unusable[0]}, which this host does not offer"
    yield from (f"{path} does not exist" for path in job.checksums if path.startswith("/") and not os.path.isfile(path))
    if "check" in job.steps:
        hidden = masking.values_to_mask(job.env, {})
        shell = Shell(job.directory(work_dir), job.environment(work_dir), CHECK_TIMEOUT_S, hidden)
        result = shell.run(job.steps["check"])
        if "failure" in result:
            said = (result["stderr"] or result["stdout"]).strip().splitlines()
            yield said[-1] if said else f"its step 'check' {result['failure']}"


def _is_noexec(folder: Path) -> bool:
    return bool(os.statvfs(folder).f_flag & os.ST_NOEXEC)


def _describe_noexec(folder: Path, login_uid: int | None, account: accounts.Account | None) -> str:
    """Advise another work folder. A remount would not help, because it ends at the first reboot."""
    uid = os.geteuid() if login_uid is None else login_uid
    try:
        home = [pwd.getpwuid(uid).pw_dir]
    except KeyError:
        home = []
    as_other_user = account is not None and account.pw_uid != uid
    usable = [each for each in (*home, *OTHER_WORK_DIRS) if _can_be_work_dir(Path(each), uid, as_other_user)]
    advice = usable[0] if usable else "a folder that the login owns, on a disk that is mounted without noexec"
    return f"it runs programs from the work folder, and {folder} is mounted noexec. Set sidelab_work_dir to {advice}"


def _can_be_work_dir(folder: Path, uid: int, as_other_user: bool) -> bool:
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)) or _is_noexec(folder):
        return False
    writable = uid in (0, folder.stat().st_uid) or bool(folder.stat().st_mode & stat.S_IWOTH)
    reachable = not as_other_user or all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents))
    return writable and reachable and storage.outlasts_a_boot(str(folder))


def _find_nearest_existing(folder: str) -> Path:
    path = Path(folder).expanduser()
    return next(each for each in (path, *path.parents) if os.path.isdir(each))
