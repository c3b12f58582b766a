"""What one host's settings ask for, before the host is reached. The roles and the showstoppers go by it."""

from dataclasses import asdict
from typing import Any

from ..model.errors import InputError
from ..settings import Settings
from ..workloads.workload import demands
from . import pace, showstoppers


def of(settings: Settings) -> dict[str, Any]:
    try:
        settings.validate()
    except InputError as error:
        return {"problem": str(error)}
    care, configs = settings.care, [row.config for row in settings.matrix]
    return {
        "problem": None,
        "configs": [name for config in configs for name in filter(None, (config.name, config.copy_of))],
        "manual": [config.name for config in configs if config.manual],
        "sets_bios": settings.sets_bios,
        "tunes": settings.tunes,
        "checks": bool(settings.checks),
        "checks_need_root": any(check.root for check in settings.checks),
        "reboots": settings.reboots,
        "lacks_consent": settings.reboots and not settings.reboot_ok,
        "jobs": [asdict(workload.job) for workload in settings.workloads],
        "services": care.services if settings.reboots else [],
        "hooks": [str(hook) for hook in (care.drain, care.undrain) if hook],
        "deadline": care.deadline,
        "request": digest_request(settings),
        **showstoppers.files_of(settings),
        **demands(settings.workloads),
    }


def digest_request(settings: Settings) -> str:
    """Equal where the same is measured. A variable's value is left out, as it may be a secret."""
    jobs = [workload.job for workload in settings.workloads]
    parameters = [sorted((name, value) for name, value in job.env.items() if name.startswith("PARAM_")) for job in jobs]
    return pace.digest([row.config for row in settings.matrix], [(job.name, job.steps) for job in jobs], parameters)
