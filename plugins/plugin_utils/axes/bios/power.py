"""A host's power switch. Nobody gets one until the BMC has shown that it is that host's."""

from collections.abc import Mapping
from typing import Any

from .bmc import IPMI, Bmc
from .ipmi import Ipmi
from .redfish import Redfish
from .session import Session

PATIENCE_S = 100


def switch(bmc: Bmc, machine: Mapping[str, Any]) -> Redfish | Ipmi:
    return Ipmi(bmc, machine) if bmc.protocol == IPMI else Redfish(Session(bmc, PATIENCE_S), machine)
