"""Flash through HPE's iLO 5 or later, as its API reference and its tool iLOrest do.

The iLO writes the System ROM at once, while the host runs. The host starts the new ROM at its next reboot.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from . import packages
from .client import Resource, get_link, list_messages, poll, strip_host
from .device import DeclinedError, FirmwareError, Outcome
from .form import Form
from .update_service import BY_HAND, UpdateService, before_sending

_AT_REST = ("Idle", "Complete", "Completed", "Error")


class Ilo(UpdateService):
    vendor = packages.HPE

    def list_waiting(self) -> list[str]:
        own = get_hpe_part(self.service)
        waiting = [f"an update ({own['State']})"] if own.get("State", "Idle") not in _AT_REST else []
        for task in self._client.list_members(get_link(own, "UpdateTaskQueue")):
            at_next_boot = task.get("State") == "Pending" and "Uefi" in (task.get("UpdatableBy") or [])
            if at_next_boot or task.get("State") == "InProgress":
                waiting.append(f"update task {task.get('Name')}")
        return waiting

    def wait_until_idle(self) -> None:
        if self._explain_cannot_push():
            return
        self._wait_for_state(settle_s=0).require_known()

    def push(self, image: Path) -> None:
        parameters = {
            "UpdateRepository": False,
            "UpdateTarget": True,
            "ETag": f"sidelab{uuid4().hex[:8]}",
            "Section": 0,
            # Without this, the iLO refuses a host with a TPM. Sealed keys and BitLocker have been dealt with.
            "TPMOverride": True,
        }
        with packages.open_image(image, self.vendor) as opened, self._session() as token:
            form = Form({"sessionKey": (token, None), "parameters": (json.dumps(parameters), None)}, "file", opened)
            headers = {**form.headers, "X-Auth-Token": token, "Cookie": f"sessionKey={token}"}
            reply = self._client.upload(strip_host(self.service["HttpPushUri"]), form, headers)
        self._parse_reply(reply, image.name)

    def wait(self, task: str | None, rebooted: bool) -> Outcome:
        return self._wait_for_state(settle_s=0 if rebooted else self._client.grace_s)

    def _explain_cannot_push(self) -> str | None:
        if isinstance(self.service.get("HttpPushUri"), str) and "State" in get_hpe_part(self.service):
            return None
        return f"{self._client.name} takes no uploads: it has no HttpPushUri, or does not show their state. {BY_HAND}"

    def _wait_for_state(self, settle_s: float) -> Outcome:
        """Wait until the update service is at rest.

        Right after an upload it may still show how the last one ended. So until it has been seen at work, it must
        stay at rest for `settle_s`.
        """
        client, state = self._client, None
        for passed in poll(client.timeout_s):
            own = self._read_hpe_part()
            state = own.get("State")
            if state in _AT_REST and passed >= settle_s:
                said = " ".join(list_messages([own.get("Result")])).strip() or state
                return Outcome(f"{client.name} reports: {said}" if state == "Error" else None)
            if state and state not in _AT_REST:
                settle_s = 0
        if state is None:
            return Outcome(unknown=f"{client.name} does not show the state of its update service")
        raise FirmwareError(
            f"{client.name} is still updating after {client.timeout_s:g} s (sidelab_reboot_timeout). "
            "Do not reset the host. When that has ended, run ansible-playbook sidelab.fleet.restore",
            code="job-running",
        )

    def _read_hpe_part(self) -> Resource:
        try:
            return get_hpe_part(self._client.request("GET", str(self._path)).body)
        except DeclinedError:
            raise
        except FirmwareError:
            return {}

    @contextmanager
    def _session(self) -> Iterator[str]:
        """Log in for an upload, which takes no other kind of login. Log out again: an iLO has few sessions."""
        client = self._client
        path = get_link(self._root, "Links", "Sessions") or "/redfish/v1/SessionService/Sessions/"
        with before_sending():
            if problem := self._explain_cannot_push():
                raise DeclinedError(problem, code="no-uploads")
            login = {"UserName": client.bmc.username, "Password": client.bmc.password}
            reply = client.require(client.request("POST", path, login), "open a session")
        if not (token := reply.headers.get("x-auth-token")):
            raise DeclinedError(f"{client.name} gave no token for its session", code="bmc-refused")
        client.hide(token)
        try:
            yield token
        finally:
            if reply.location:
                with suppress(FirmwareError):
                    client.request("DELETE", reply.location, None, {"X-Auth-Token": token})


def get_hpe_part(service: Resource) -> Resource:
    return (service.get("Oem") or {}).get("Hpe") or {}
