"""Check that a BMC belongs to a host, so that a mistake in the inventory cannot flash another machine."""

import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from ....module_utils.records import Identity

# Placeholders, which a board shows if its maker did not fill in the field.
_PLACEHOLDER_UUIDS = {"03000200-0400-0500-0006-000700080009", "12345678-1234-5678-90ab-cddeefaabbcc"}
_PLACEHOLDER_SERIAL = re.compile(
    r"tobefilled|default|serial|not(specified|applicable|available|set)|oem|^(none|na|null|unknown|empty|invalid)$"
    r"|^0?123456|^(.)\3*$"
)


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
