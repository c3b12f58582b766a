"""Read all that a plan must know."""

from __future__ import annotations

from .. import survey
from ..observe import sampling, startup
from ..runner.job import Job
from . import Given, Result

ARGUMENTS = {
    "boot": {"type": "bool", "default": False},
    "work_dir": {"type": "str", "default": "/var/tmp"},
    "lock_dir": {"type": "str", "default": "/var/tmp"},
    "jobs": {"type": "list", "elements": "dict", "default": []},
    "services": {"type": "list", "elements": "str", "default": []},
    "every_service": {"type": "bool", "default": False},
    "sample": {"type": "bool", "default": False},
    "login_uid": {"type": "int"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    jobs = [Job(**job) for job in given["jobs"]]
    taken = survey.take(
        given["boot"], given["work_dir"], jobs, given["login_uid"], given["services"], given["lock_dir"]
    )
    if given["boot"] and given["every_service"]:
        taken["boot"]["startup"] = startup.describe()
    if given["sample"]:
        taken["sample"] = sampling.take()
    return {"survey": taken}
