"""What stands between a host's trials and its production: locks, guests, services, the lease and the BMC."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils import lease, locks
from ...module_utils.observe import services
from ..firmware import power
from ..firmware.bmc import Bmc
from ..firmware.device import FirmwareError
from ..fleet import controller
from ..fleet.care import Care
from ..fleet.clock import duration
from ..model.errors import HostRefusedError
from ..model.text import some

Survey = Mapping[str, Any]


def require_free(holder: Mapping[str, Any], survey: Survey) -> None:
    for lock in survey.get("locks", {}).get("held", []):
        theirs = lock["holder"]
        if lock["left_s"] and locks.conflict(holder, theirs) and controller.is_alive(theirs) is not False:
            raise HostRefusedError(controller.why_held(lock))


def require_rebootable(care: Care, survey: Survey, serves: str | None) -> None:
    if serves:
        raise HostRefusedError(
            f"{serves} is reached through it, so it is never rebooted. "
            "Give it sidelab_matrix: per_process, or reach the others another way"
        )
    # A hook may move the guests away, and they are looked for again after it.
    if not care.drain:
        require_no_guests(care, survey["boot"].get("guests", []))
    units = survey["boot"].get("services")
    if care.services and units is None:
        raise HostRefusedError(
            "sidelab_services: it has no systemd, through which services are kept off. "
            "Disable them in sidelab_drain or by hand, and leave the setting out"
        )
    if unknown := [name for name in care.services if not units["named"].get(name)]:
        raise HostRefusedError(
            f"sidelab_services: it has no {some(unknown)}. Correct the name, or set the list for its group"
        )


def require_no_guests(care: Care, guests: list[str]) -> None:
    if guests and not care.guests_ok:
        raise HostRefusedError(
            f"a reboot would take down its guests: {some(guests)}. Move them away, by hand or in sidelab_drain, "
            "or set sidelab_guests_ok: true"
        )


def held_units(care: Care, survey: Survey) -> list[str]:
    units = survey["boot"].get("services") or {"named": {}, "updaters": []}
    return sorted({*filter(None, map(units["named"].get, care.services)), *units["updaters"]})


def options(care: Care, survey: Survey) -> list[str]:
    """What they add to a trial's command line."""
    return [lease.OPTION, *map(services.masking, held_units(care, survey))] if survey["boot"].get("services") else []


def why_no_power(bmc: Bmc | None, survey: Survey) -> str | None:
    if bmc is None:
        return "it has no sidelab_bmc"
    try:
        power.switch(bmc, survey["boot"].get("identity") or {"uuid": None, "serials": []})
    except FirmwareError as error:
        return str(error)
    return None


def describe(care: Care, survey: Survey, reboots: bool, no_power: str | None) -> Iterator[str]:
    for when, hook in (("before its turn", care.drain), ("once it is proven stock", care.undrain)):
        yield from [f"{when}: {hook.name}"] if hook else []
    if not reboots:
        return
    if care.drain and not care.guests_ok and survey["boot"].get("guests"):
        yield "it runs guests, and is left alone unless the drain moves them away"
    yield f"off in trial boots: {some(held, 20)}" if (held := held_units(care, survey)) else "no service is kept off"
    if survey["boot"].get("services"):
        yield f"if the controller dies: back to stock after {duration(care.lease_s)}"
    else:
        yield "if the controller dies: it has no systemd, so it stays in its trial's boot until it is restored or reset"
    yield f"if it hangs: a reset by hand, as {no_power}" if no_power else "if it hangs: a power cycle through its BMC"
