"""What one host's settings ask for, before the host is reached. The roles and validate_run.py read this."""

from dataclasses import asdict

from ...axes.kernel import LATEST
from ...common.errors import InputError
from ...settings.parsing import Settings
from ...workloads.workload import list_demands
from . import validate_run
from .digests import digest


def summarise_settings(settings: Settings) -> validate_run.SettingsSummary | validate_run.BadSettings:
    try:
        settings.validate()
    except InputError as error:
        return {"problem": str(error)}
    limits, configs = settings.limits, [row.config for row in settings.matrix]
    return validate_run.SettingsSummary(
        problem=None,
        configs=[name for config in configs for name in filter(None, (config.name, config.copy_of))],
        manual=[config.name for config in configs if config.manual],
        sets_bios=settings.sets_bios,
        tunes=settings.tunes,
        checks=bool(settings.checks),
        checks_need_root=any(check.root for check in settings.checks),
        may_reboot=settings.may_reboot,
        lacks_consent=settings.reboots and not settings.reboot_ok,
        vetoes=False,
        jobs=[asdict(workload.job) for workload in settings.workloads],
        services=limits.services if settings.may_reboot else [],
        hooks=[str(hook) for hook in (limits.drain, limits.undrain) if hook],
        deadline=limits.deadline,
        request=digest_request(settings),
        follows_latest=any(config.kernel == LATEST for config in configs),
        **validate_run.list_files(settings),
        **list_demands(settings.workloads),
    )


def digest_request(settings: Settings) -> str:
    """Return a digest of what is measured. Variables other than parameters are left out: they may be secrets."""
    jobs = [workload.job for workload in settings.workloads]
    parameters = [sorted((name, value) for name, value in job.env.items() if name.startswith("PARAM_")) for job in jobs]
    return digest([row.config for row in settings.matrix], [(job.name, job.steps) for job in jobs], parameters)
