"""The checks that protect a host's production: locks, guests, the watchdog and the BMC."""

from collections.abc import Iterable, Iterator

from ....module_utils import locks
from ....module_utils.records.locks import FoundLock, Holder
from ....module_utils.records.survey import Survey
from ...axes.bios import power
from ...axes.bios.bmc import Bmc
from ...axes.bios.device import FirmwareError
from ...common.clock import format_duration
from ...common.errors import HostRefusedError
from ...common.text import some
from ...settings.fleet_limits import FleetLimits
from ...store import controller


class HostLockedError(HostRefusedError):
    """Another controller may be working on the host."""


def require_free(holder: Holder, held: Iterable[FoundLock]) -> None:
    for lock in held:
        theirs = lock["holder"]
        if lock["left_s"] and locks.conflict(holder, theirs) and controller.is_alive(theirs) is not False:
            raise HostLockedError(controller.explain_lock(lock), code="locked")


def require_no_dependents(limits: FleetLimits, survey: Survey, serves: str | None) -> None:
    """Refuse a host whose reboot would take others down: the host that it `serves` as a jump host, or its guests."""
    if serves:
        raise HostRefusedError(
            f"{serves} is reached through it, so it is never rebooted. "
            "Give it sidelab_matrix: per_process, or reach the others another way",
            code="is-jump-host",
        )
    # A hook may move the guests away, and they are looked for again after it.
    if not limits.drain:
        require_no_guests(limits, survey["boot"].get("guests", []))


def require_no_guests(limits: FleetLimits, guests: list[str]) -> None:
    if guests and not limits.guests_ok:
        raise HostRefusedError(
            f"a reboot would take down its guests: {some(guests)}. Move them away, by hand or in sidelab_drain, "
            "or set sidelab_guests_ok: true",
            code="has-guests",
        )


def starts_own_watchdog(survey: Survey) -> bool:
    return survey["boot"].get("startup", {}).get("init") != "other"


def explain_no_power(bmc: Bmc | None, survey: Survey) -> str | None:
    if bmc is None:
        return "it has no sidelab_bmc"
    try:
        power.switch(bmc, survey["boot"].get("identity") or {"uuid": None, "serials": []})
    except FirmwareError as error:
        return str(error)
    return None


def describe(
    limits: FleetLimits, survey: Survey, reboots: bool, no_power: str | None, measures: bool = True
) -> Iterator[str]:
    moments = (
        ("before its trials", "once it is proven stock") if measures else ("before it reboots", "once it is proven")
    )
    for when, hook in zip(moments, (limits.drain, limits.undrain), strict=True):
        if hook:
            yield f"{when}: {hook.name}"
    if not reboots:
        return
    if limits.drain and not limits.guests_ok and survey["boot"].get("guests"):
        yield "it runs guests, and is left alone unless the drain moves them away"
    unless = "" if starts_own_watchdog(survey) else ", unless it dies while the host boots"
    lease = format_duration(limits.lease_s)
    back = f"back to stock {lease} after its workloads end" if measures else f"it leaves its trial boot after {lease}"
    yield f"if the controller dies: {back}{unless}"
    yield f"if it hangs: a reset by hand, as {no_power}" if no_power else "if it hangs: a power cycle through its BMC"
