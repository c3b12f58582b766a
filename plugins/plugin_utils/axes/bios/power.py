"""Cycle a host's power through Redfish or IPMI. The BMC must first show that it belongs to that host."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from uuid import UUID

from ....module_utils.records.survey import Identity
from . import identity
from .bmc import IPMI, Bmc
from .client import Client
from .device import DeclinedError, FirmwareError
from .redfish import Redfish

TIMEOUT_S = 100
PORT = 623
APPLICATION, GET_SYSTEM_GUID = 0x06, 0x37
_REFUSED_LOGIN = re.compile("password|unauthorized|role|privilege|username", re.IGNORECASE)


class Ipmi:
    """The power switch of a BMC that has no Redfish."""

    def __init__(self, bmc: Bmc, machine: Identity) -> None:
        """Connect, and raise unless the BMC belongs to that machine."""
        self._name = bmc.name
        try:
            from pyghmi.ipmi.command import Command
        except ImportError:
            raise FirmwareError(
                "IPMI needs the Python library pyghmi on the controller. Install it", code="missing-library"
            ) from None
        address = urlsplit(f"//{bmc.address}")
        # Given text, pyghmi hangs in a process's second login to the same BMC.
        login = bmc.username.encode(), bmc.password.encode()
        with self._translate_errors():
            self._client = Command(address.hostname, *login, address.port or PORT, keepalive=False)
            guid = bytes(self._client.raw_command(APPLICATION, GET_SYSTEM_GUID).get("data") or b"")[:16]
        # IPMI specifies the reverse byte order, but most BMCs use that of SMBIOS.
        readings = [str(UUID(bytes=each)) for each in (guid, guid[::-1]) if len(each) == 16]
        verdicts = [identity.same_machine(machine, {"uuid": each, "serials": []}) for each in readings]
        if False in verdicts and True not in verdicts:
            raise DeclinedError(
                f"{self._name} belongs to another machine: its UUID is {readings[0]}. Correct sidelab_bmc",
                code="wrong-machine",
            )
        if True not in verdicts:
            raise DeclinedError(
                f"nothing shows that {self._name} is its own: it or the host has no UUID", code="no-identity"
            )

    def power_cycle(self) -> None:
        with self._translate_errors():
            # This resets a host that is on, and switches on one that is off.
            self._client.set_power("boot")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pyghmi also raises plain Exception
            if _REFUSED_LOGIN.search(str(error)):
                raise DeclinedError(
                    f"{self._name} refuses the login over IPMI: {error}. "
                    "Check username and password in sidelab_bmc, and that the account is at least an operator",
                    code="login-refused",
                ) from None
            raise FirmwareError(
                f"{self._name} does not answer over IPMI: {error}. Check sidelab_bmc", code="no-answer"
            ) from None


def switch(bmc: Bmc, machine: Identity) -> Redfish | Ipmi:
    """Return an object with `power_cycle`. Raise unless the BMC belongs to that machine."""
    return Ipmi(bmc, machine) if bmc.protocol == IPMI else Redfish(Client(bmc, TIMEOUT_S), machine)
