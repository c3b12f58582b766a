"""Recognise who made a BMC's firmware, and what follows from that."""

from .client import Client, Resource, get_link
from .ilo import Ilo
from .jobs import Jobs
from .packages import DELL, HPE, SUPERMICRO
from .supermicro import Supermicro
from .update_service import BY_HAND, PUSH_URI, UpdateService

AMI = "AMI"


class Dell(UpdateService):
    vendor = DELL


class Ami(UpdateService):
    def _explain_cannot_push(self) -> str:
        if PUSH_URI not in self.service:
            return self._describe_no_uploads()
        return (
            f"{self._client.name} runs AMI's MegaRAC, where each board's maker chooses the Targets and OemParameters "
            f"of an update, and whether it cuts the host's power. {BY_HAND}"
        )


def identify(root: Resource) -> str | None:
    """The board's maker does not count: Supermicro and others also sell boards with AMI's BMC."""
    said = {str(each).lower() for each in (root.get("Vendor"), *(root.get("Oem") or {}))}
    return next((vendor for vendor in (AMI, HPE, SUPERMICRO) if vendor.lower() in said), None)


def open_update_service(client: Client, root: Resource, system: Resource, jobs: Jobs) -> UpdateService:
    kinds: dict[str | None, type[UpdateService]] = {AMI: Ami, HPE: Ilo, SUPERMICRO: Supermicro}
    kind = kinds.get(identify(root), Dell if jobs.dell_queue else UpdateService)
    return kind(client, root, system, jobs)


def explain_lockdown(client: Client, manager: Resource) -> str | None:
    """Dell's and Supermicro's BMCs have a mode in which they show everything, and refuse every change."""
    dell = (((manager.get("Links") or {}).get("Oem") or {}).get("Dell") or {}).get("DellAttributes") or [None]
    if (client.find(get_link(dell[0])).get("Attributes") or {}).get("Lockdown.1.SystemLockdown") == "Enabled" or (
        client.find(get_link(manager, "Oem", "Supermicro", "SysLockdown")).get("SysLockdownEnabled")
    ):
        return f"{client.name} is in System Lockdown, and refuses every change. Turn that off for the run"
    return None
