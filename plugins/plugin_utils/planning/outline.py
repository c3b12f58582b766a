"""What one host's settings ask for, before the host is reached. The roles and the showstoppers go by it."""

import time
from dataclasses import asdict
from typing import Any

from ..fleet import clock
from ..model.errors import InputError
from ..settings import Settings
from ..workloads.workload import demands
from . import showstoppers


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
        "deadline": clock.deadline(care.deadline, time.time()) if care.deadline else None,
        **showstoppers.files_of(settings),
        **demands(settings.workloads),
    }
