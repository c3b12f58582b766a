"""A host's power switch. Nobody gets one until the BMC has shown that it is that host's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from . import identity
from .bmc import IPMI, Bmc
from .client import Client
from .device import DeclinedError, FirmwareError
from .redfish import Redfish

TIMEOUT_S = 100


PORT = 623
APPLICATION, GET_SYSTEM_GUID = 0x06, 0x37


class Ipmi:
    def __init__(self, bmc: Bmc, machine: Mapping[str, Any]) -> None:
        """There is no such object unless the BMC is that machine's, which community.general's module cannot tell."""
        self._name = bmc.name
        try:
            from pyghmi.ipmi.command import Command
        except ImportError:
            raise FirmwareError("IPMI needs the Python library pyghmi on the controller. Install it") from None
        address = urlsplit(f"//{bmc.address}")
        with self._asking():
            self._client = Command(address.hostname, bmc.username, bmc.password, address.port or PORT, keepalive=False)
            guid = bytes(self._client.raw_command(APPLICATION, GET_SYSTEM_GUID).get("data") or b"")[:16]
        # IPMI prescribes the reverse order, and most BMCs copy SMBIOS's.
        readings = [str(UUID(bytes=each)) for each in (guid, guid[::-1]) if len(each) == 16]
        verdicts = [identity.same_machine(machine, {"uuid": each, "serials": []}) for each in readings]
        if False in verdicts and True not in verdicts:
            raise DeclinedError(
                f"{self._name} belongs to another machine: its UUID is {readings[0]}. Correct sidelab_bmc"
            )
        if True not in verdicts:
            raise DeclinedError(f"nothing shows that {self._name} is its own: it or the host has no UUID")

    def power_cycle(self) -> None:
        with self._asking():
            # A reset, or power for a host that is off.
            self._client.set_power("boot")

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pyghmi raises plain ones too
            raise FirmwareError(f"{self._name} does not answer over IPMI: {error}. Check sidelab_bmc") from None


def switch(bmc: Bmc, machine: Mapping[str, Any]) -> Redfish | Ipmi:
    return Ipmi(bmc, machine) if bmc.protocol == IPMI else Redfish(Client(bmc, TIMEOUT_S), machine)
