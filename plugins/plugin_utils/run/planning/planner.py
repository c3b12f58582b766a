"""Make a host's plan, or refuse the host."""

from collections.abc import Iterator

from ....module_utils import cmdline, cmdline_masking, watchdog
from ....module_utils.observe.services import masking
from ....module_utils.records.survey import Survey
from ...axes.axis import Host
from ...axes.cmdline import entry
from ...axes.registry import weakens
from ...common.config import Config
from ...common.errors import HostRefusedError
from ...common.systems import WINDOWS
from ...common.trial import TOKEN_LENGTH
from ...matrix import forecasts
from ...matrix.fitting import adapt_to_host, resolve
from ...matrix.presets import generated
from ...mitigations import options
from ...mitigations.running import add_features
from ...settings.parsing import Settings
from ...store.plan import Plan, shuffled_rounds
from ...store.service_plan import ServicePlan
from . import blocks, latest, pooling, precision, provisions, screening
from .services import plan_services

LEFT_BY_A_RUN = (
    "it runs a trial's boot, or still has a run's journal: another run is using it, or was interrupted. "
    "If none is running, resume it or run ansible-playbook sidelab.fleet.restore -e sidelab_reboot_ok=true, "
    "with a --limit for this host"
)
NO_ONE_SHOT = (
    "Windows has no one-shot boot: a start-up task puts its registry back, so a crash before that task repeats the "
    "config. Sidelab has not yet run on real Windows"
)


def make_plan(
    host: str, settings: Settings, survey: Survey, seed: int, controller_boot_id: str | None, pinned: str = ""
) -> Plan:
    """Return the host's plan, or raise HostRefusedError. `pinned` is what `kernel: latest` meant as the run began."""
    if not survey["state"]["vulnerabilities"]:
        raise HostRefusedError(
            "its kernel reports no vulnerability lines, so no config could be proven. Linux 4.15 or newer does",
            code="no-status-lines",
        )
    if not settings.reboots and survey["boot"]["touched"]:
        raise HostRefusedError(LEFT_BY_A_RUN, code="left-by-a-run")
    if settings.reboots:
        require_rebootable(settings, survey, controller_boot_id)
    state = add_features(survey["state"], survey["machine"])
    newest = latest.resolve_latest(settings.matrix, survey, pinned)
    rows, preset_notes, parts_off = generated.fill_in(newest.rows, state)
    configs, notes = adapt_to_host(rows, state)
    configs, platform_notes = resolve(configs, Host(survey, settings.project, settings.bios_images, settings.flash_ok))
    reboots = settings.reboots or _needs_boots_to_weaken(configs, settings, survey, controller_boot_id)
    service_plan = plan_boots(configs, settings, survey) if reboots else None
    provided = provisions.plan_provisions(settings.workloads, settings, survey)
    notes = [*newest.notes, *preset_notes, *notes, *platform_notes, *provided.notes]
    if not parts_off:
        notes += forecasts.note_dropped_options(configs, survey["state"]["cmdline"])
    if reboots and settings.system == WINDOWS:
        notes.append(NO_ONE_SHOT)
    grouped = blocks.group_by_firmware(configs, survey)
    if in_blocks := len(grouped) > 1:
        order = blocks.order_rounds(seed, host, settings.rounds, grouped)
        notes.append(blocks.describe_blocks(grouped))
    else:
        order = shuffled_rounds(seed, host, settings.rounds, len(configs))
    plan = Plan(
        configs=configs,
        workloads=provided.workloads,
        order=order,
        reboots=reboots,
        notes=notes,
        tuning=provided.tuning,
        in_blocks=in_blocks,
        parts_off=parts_off,
        spares_twins=reboots and not settings.boot_same_state,
        services=settings.limits.services if reboots else [],
        service_plan=service_plan,
        latest_kernel=newest.latest,
        newer_kernel=newest.newer,
    )
    plan = screening.apply_settings(plan, settings) if settings.screens else precision.apply_settings(plan, settings)
    return pooling.apply_settings(plan, settings, survey)


def plan_boots(configs: list[Config], settings: Settings, survey: Survey) -> ServicePlan:
    """Choose the services of the trial boots, and check that each config's options can reach the kernel."""
    service_plan = plan_services(configs, settings.limits, survey)
    for config in configs:
        _check_length(config, survey, service_plan.masked)
        _check_fixed_options(config, survey)
    return service_plan


def _needs_boots_to_weaken(
    configs: list[Config], settings: Settings, survey: Survey, controller_boot_id: str | None
) -> bool:
    """Tell whether a run-time switch weakens the host. It then needs a trial boot, in which production is off."""
    weakening = next((config for config in configs if weakens(config, survey)), None)
    if weakening is None:
        return False
    why = f"config '{weakening.name}' leaves it less protected than stock, so its trials need boots without production"
    try:
        require_rebootable(settings, survey, controller_boot_id)
    except HostRefusedError as error:
        raise HostRefusedError(f"{why}. But {error}", code=error.code) from None
    if not settings.reboot_ok:
        raise HostRefusedError(f"{why}. Set sidelab_reboot_ok: true for it, or leave the config out", code="no-consent")
    return True


def require_rebootable(settings: Settings, survey: Survey, controller_boot_id: str | None) -> None:
    if reasons := list(_find_reboot_obstacles(settings, survey, controller_boot_id)):
        raise HostRefusedError(". Also, ".join(reason for _, reason in reasons), code=reasons[0][0])


def _find_reboot_obstacles(
    settings: Settings, survey: Survey, controller_boot_id: str | None
) -> Iterator[tuple[str, str]]:
    """Yield an error code and a message for each reason not to reboot the host."""
    boot, state = survey["boot"], survey["state"]
    instead = (
        "Leave it out with --limit" if settings.goal else "Give it sidelab_matrix: per_process, which needs no reboot"
    )
    # One kernel has one boot id, whatever name, address, tunnel or container it is reached by.
    if state["boot_id"] == controller_boot_id:
        yield (
            "is-controller",
            f"it is the machine that runs this playbook, or a container on it, and is never rebooted. {instead}",
        )
    elif survey["machine"]["container"]:
        yield "container", f"it is a container, which cannot boot a kernel of its own. {instead}"
    elif boot["touched"] or boot["leftovers"]:
        yield "left-by-a-run", LEFT_BY_A_RUN
    else:
        for hazard in boot["hazards"]:
            if not (hazard["kind"] == "passphrase" and settings.unlocks_itself):
                yield "boot-hazard", hazard["message"]
        if boot["not_default"]:
            yield "not-default-boot", boot["not_default"]
        if state["smt_control"] in ("off", "forceoff") and not options.may_turn_smt_off(state["cmdline"]):
            yield (
                "smt-turned-off",
                "its SMT was turned off after booting, and a reboot would turn it on. Put nosmt on its stock line",
            )
        if not boot["work_dir_lasts"]:
            yield (
                "volatile-work-dir",
                f"{settings.work_dir} is emptied at boot. Point sidelab_work_dir at a folder that is not",
            )
        if folders := boot.get("not_lasting"):
            yield (
                "volatile-system",
                f"files in {' and '.join(folders)} do not outlast a reboot, and its way back needs them. {instead}",
            )


def _check_fixed_options(config: Config, survey: Survey) -> None:
    removed, added = entry.list_edits(config)
    for option in survey["boot"].get("fixed_options", []):
        if cmdline.parse_name(option) in removed and cmdline.canonical(option) not in map(cmdline.canonical, added):
            raise HostRefusedError(
                f"config '{config.name}' would drop or replace {option}, which an addon of its unified kernel image "
                "adds to every boot. Put that option into the config too, or move it into the image",
                code="fixed-option",
            )


def _check_length(config: Config, survey: Survey, masked: list[str]) -> None:
    removed, added = entry.list_edits(config)
    ours = [f"{cmdline.TRIAL_OPTION}={'0' * TOKEN_LENGTH}", *survey["boot"]["fallback_options"]]
    if survey["boot"].get("services"):
        ours += [watchdog.OPTION, *map(masking, masked)]
    length = cmdline_masking.length_after_edit(survey["state"], removed, [*added, *ours])
    if length > cmdline.MAX_LENGTH:
        raise HostRefusedError(
            f"config '{config.name}' makes a command line of {length} characters, and the kernel cuts it at "
            f"{cmdline.MAX_LENGTH}. Shorten the config or the host's own line",
            code="cmdline-too-long",
        )
