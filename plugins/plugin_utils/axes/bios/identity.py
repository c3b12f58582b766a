"""Check that a BMC belongs to a host, so that a mistake in the inventory cannot flash another machine."""

import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from ....module_utils.records.survey import Identity
from .client import Client, Resource, get_link
from .device import DeclinedError

# Placeholders, which a board shows if its maker did not fill in the field.
_PLACEHOLDER_UUIDS = {"03000200-0400-0500-0006-000700080009", "12345678-1234-5678-90ab-cddeefaabbcc"}
_PLACEHOLDER_SERIAL = re.compile(
    r"tobefilled|default|serial|not(specified|applicable|available|set)|oem|^(none|na|null|unknown|empty|invalid)$"
    r"|^0?123456|^(.)\3*$"
)


def find_own_system(client: Client, root: Resource, machine: Identity) -> Resource:
    chosen = client.bmc.system
    systems = [each for each in client.list_members(get_link(root, "Systems")) if chosen in (None, each.get("Id"))]
    if not systems:
        which = f"no system '{chosen}'" if chosen else "no system"
        raise DeclinedError(
            f"{client.name} shows {which}. Check sidelab_bmc, and the account's rights", code="no-system"
        )
    verdicts = [same_machine(machine, parse_system(each)) for each in systems]
    if verdicts.count(True) == 1:
        return systems[verdicts.index(True)]
    if True in verdicts:
        raise DeclinedError(
            f"{client.name} has several systems like this host. Name one as system in sidelab_bmc",
            code="ambiguous-system",
        )
    both = (
        f"the host has {describe(machine)}, and the BMC "
        f"{'; '.join(describe(parse_system(each)) for each in systems[:4])}"
    )
    if None in verdicts:
        raise DeclinedError(
            f"nothing shows that {client.name} is its own: {both}. Give the board a real UUID", code="no-identity"
        )
    raise DeclinedError(f"{client.name} belongs to another machine: {both}. Correct sidelab_bmc", code="wrong-machine")


def parse_system(system: Mapping[str, Any]) -> Identity:
    """Read the identity of a Redfish system. Dell's SKU is what SMBIOS calls the serial number."""
    return {"uuid": system.get("UUID"), "serials": [system.get("SerialNumber"), system.get("SKU")]}


def same_machine(one: Identity, other: Identity) -> bool | None:
    """Compare two identities. Return None if they have nothing that can be compared.

    If both have a UUID, it decides, because the nodes of one chassis may share a serial number.
    """
    for read in (_list_uuids, _list_serials):
        if (ours := read(one)) and (theirs := read(other)):
            return bool(ours & theirs)
    return None


def describe(machine: Identity) -> str:
    serials = " or ".join(str(serial) for serial in machine["serials"] if serial) or "none"
    return f"UUID {machine['uuid'] or 'none'}, serial {serials}"


def _list_uuids(machine: Identity) -> set[str]:
    """Return the UUID in both byte orders. SMBIOS reverses its first three fields, and not every BMC undoes that."""
    try:
        found = UUID(str(machine["uuid"]).strip())
    except ValueError:
        return set()
    both = {str(found), str(UUID(bytes_le=found.bytes))}
    return set() if len(set(found.bytes)) <= 2 or both & _PLACEHOLDER_UUIDS else both


def _list_serials(machine: Identity) -> set[str]:
    plain = {re.sub(r"[\W_]", "", str(serial or "")).lower() for serial in machine["serials"]}
    return {serial for serial in plain if len(serial) >= 4 and not _PLACEHOLDER_SERIAL.search(serial)}
