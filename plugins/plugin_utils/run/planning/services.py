"""Which of a host's services start in its trials' boots, and which stay off."""

from collections.abc import Mapping, Sequence

from ....module_utils.observe import listeners
from ....module_utils.observe.services import matches, stem
from ....module_utils.records.survey import Services, Startup, Survey, Unit
from ...axes.registry import weakens, weakens_every_boot
from ...common.config import Config
from ...common.errors import HostRefusedError
from ...common.text import some
from ...settings.base_system import find_base, read_base_names
from ...settings.fleet_limits import FleetLimits
from ...store.service_plan import ServicePlan

_NO_STARTUP: Startup = {"init": "other", "units": {}, "listeners": []}
_DOCKER = ("docker", "containerd", "snap.docker.dockerd")


def plan_services(configs: Sequence[Config], limits: FleetLimits, survey: Survey) -> ServicePlan:
    plan = _choose_services(configs, limits, survey)
    _require_docker(plan, limits, survey)
    return plan


def _choose_services(configs: Sequence[Config], limits: FleetLimits, survey: Survey) -> ServicePlan:
    startup = survey["boot"].get("startup", _NO_STARTUP)
    weakened_by = [config.name for config in configs if weakens(config, survey)]
    if (systemd := survey["boot"].get("services")) is None:
        masked, named = [], _named_scripts(limits, startup)
    else:
        masked = named = _named_units(limits, systemd)
    if not weakened_by:
        return ServicePlan(masked=masked, off=sorted({*named} - {*masked}))
    units, fold = startup["units"], str.casefold if startup["init"] == "windows" else str
    keep = [*map(fold, limits.keep_services)]
    kept = {name for name, unit in units.items() if any(matches(fold(alias), keep) for alias in unit["names"])}
    unnamed = {name for name in units if fold(name) not in map(fold, named)}
    on = (find_base(startup) | kept) & unnamed
    others = sorted(unnamed - on)
    if startup["init"] == "systemd":
        _require_what_they_need(sorted(kept & on), others, units)
    else:
        _require_named(others, [*on, *named], limits, startup, weakened_by[0])
    patterns = [*on, *limits.keep_services, *read_base_names().linux]
    seen = [*(alias for unit in units.values() for alias in unit["names"]), *_programs(startup)]
    seen += [name for names in survey.get("docker_starts", {}).values() for name in names]
    absent = [name for name in limits.keep_services if not any(matches(fold(each), [fold(name)]) for each in seen)]
    return ServicePlan(
        weakened_by,
        masked,
        off=sorted({*others, *named} - {*masked}),
        on=sorted(on),
        kept=limits.keep_services,
        ports=_allowed_ports(startup, patterns, [*others, *named]),
        every_boot=startup["init"] != "windows" and any(weakens_every_boot(config, survey) for config in configs),
        notes=[f"sidelab_keep_services names {some(absent)}, which it does not start"] if absent else [],
    )


def _require_docker(plan: ServicePlan, limits: FleetLimits, survey: Survey) -> None:
    """Refuse a host whose trial boots would lack the daemon for a workload's container, or start production with it."""
    for workload, starts in survey.get("docker_starts", {}).items():
        needs = f"workload '{workload}' runs in a Docker container"
        if masked := [name for name in _DOCKER if name in map(stem, limits.services)]:
            raise HostRefusedError(
                f"{needs}, and sidelab_services keeps {some(masked)} off. Take that out of the list, or use Podman",
                code="docker-kept-off",
            )
        if off := [name for name in _DOCKER if name in map(stem, plan.off)]:
            raise HostRefusedError(
                f"{needs}, and config '{plan.weakened_by[0]}' may leave the host less protected than stock, so Docker "
                f"would stay off. Add {some(off)} to sidelab_keep_services, or use Podman, which needs no service",
                code="docker-kept-off",
            )
        if plan.weakened_by and (serving := [name for name in starts if not matches(name, plan.kept)]):
            raise HostRefusedError(
                f"{needs}, and Docker would also start {some(serving)} in the weakened boots of config "
                f"'{plan.weakened_by[0]}'. Use Podman, or run docker update --restart=no on each. "
                "Name one in sidelab_keep_services only if it may run there",
                code="docker-starts-containers",
            )


def _named_units(limits: FleetLimits, units: Services) -> list[str]:
    if unknown := [name for name in limits.services if not units["named"].get(name)]:
        raise HostRefusedError(
            f"sidelab_services: it has no {some(unknown)}. Correct the name, or set the list for its group",
            code="no-such-service",
        )
    return sorted({*filter(None, map(units["named"].get, limits.services)), *units["updaters"]})


def _named_scripts(limits: FleetLimits, startup: Startup) -> list[str]:
    """Check sidelab_services on a host without systemd, and return the names.

    A name may be a program that no script starts. It is not expected in a new boot, and the proof looks for it.
    """
    names, scripts = [*map(stem, limits.services)], startup["units"]
    if unknown := [name for name in names if name not in scripts and name not in _programs(startup)]:
        raise HostRefusedError(
            f"sidelab_services: it has no {some(unknown)}. Correct the name, or set the list for its group. "
            f"It starts: {some([*scripts], 30) or 'no script'}",
            code="no-such-service",
        )
    if loose := [name for name in names if name in scripts and not scripts[name]["can_hold"]]:
        raise HostRefusedError(
            f"sidelab_services: {_cannot_hold(loose)}, and leave it out of the list", code="cannot-keep-off"
        )
    return names


def _cannot_hold(names: list[str]) -> str:
    return (
        f"Sidelab cannot keep {some(names)} off for one boot, as it can a systemd unit or a shell script in "
        "/etc/init.d. Disable it yourself for the run"
    )


def _require_what_they_need(kept: Sequence[str], off: Sequence[str], units: Mapping[str, Unit]) -> None:
    for name in kept:
        if needed := [stem(other) for other in units[name]["requires"] if other in off]:
            raise HostRefusedError(
                f"sidelab_keep_services: {name} needs {some(needed)}, which would stay off. "
                "Add that to the list too, if it may run in a weakened boot",
                code="service-needed",
            )


def _require_named(
    scripts: Sequence[str], decided: Sequence[str], limits: FleetLimits, startup: Startup, config: str
) -> None:
    patterns = [*decided, *limits.keep_services, *read_base_names().linux]
    serving = [each for each in startup["listeners"] if each["program"] and not listeners.is_kept(each, patterns)]
    if unnamed := sorted({*scripts, *filter(None, (each["program"] for each in serving))}):
        lacks = "it runs Windows" if startup["init"] == "windows" else "it has no systemd"
        loose = [name for name in scripts if startup["units"][name].get("can_hold") is False]
        raise HostRefusedError(
            f"config '{config}' may leave it less protected than stock, and {lacks}, so you must decide about "
            f"these services: {', '.join(unnamed)}. Name each in sidelab_services to keep it off in trial boots, "
            "or in sidelab_keep_services to let it run there"
            + (f". {_cannot_hold(loose)}, or keep it" if loose else ""),
            code="undecided-services",
        )


def _programs(startup: Startup) -> list[str]:
    return [each["program"] for each in startup["listeners"] if each["program"]]


def _allowed_ports(startup: Startup, patterns: Sequence[str], off: Sequence[str]) -> list[str]:
    """Return the ports whose owners the proof need not check. A port without a visible owner is the kernel's."""
    left = [each for each in startup["listeners"] if each["unit"] not in off and each["program"] not in off]
    return sorted({each["port"] for each in left if listeners.is_kept(each, patterns) or not listeners.get_owner(each)})
