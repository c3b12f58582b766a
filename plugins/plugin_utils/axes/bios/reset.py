"""A host's power switch, through Redfish."""

from functools import cached_property

from .client import Client, Resource, get_link, poll, strip_host
from .device import DeclinedError


class Reset:
    def __init__(self, client: Client, system: Resource) -> None:
        self._client, self._system = client, system
        self._action = (system.get("Actions") or {}).get("#ComputerSystem.Reset") or {}

    def allows(self, *kinds: str) -> bool:
        """Return False if the BMC has no reset, or lists its kinds and lacks one of these."""
        return get_link(self._action) is not None and (not self._kinds or set(kinds) <= set(self._kinds))

    def power_cycle(self) -> None:
        if self.switch_on():
            return
        if kind := next((kind for kind in ("ForceRestart", "PowerCycle") if self.allows(kind)), None):
            self._send(kind)
            return
        self._send("ForceOff")
        self._wait_until_off(self._client.grace_s)
        self._send("On")

    def shut_down(self) -> bool:
        """Press the power button, so that the host's own system shuts down. Return whether it did."""
        if not self._is_off():
            self._send("GracefulShutdown")
        return self._wait_until_off(self._client.timeout_s)

    def switch_on(self) -> bool:
        """Return whether the host was off."""
        if is_off := self._is_off():
            self._send("On")
        return is_off

    @cached_property
    def _kinds(self) -> list[str]:
        if listed := self._action.get("ResetType@Redfish.AllowableValues"):
            return list(listed)
        # Supermicro and AMI list them in a resource of their own.
        path = self._action.get("@Redfish.ActionInfo")
        parameters = self._client.find(path and strip_host(path)).get("Parameters") or []
        return next((each.get("AllowableValues") or [] for each in parameters if each.get("Name") == "ResetType"), [])

    def _send(self, kind: str) -> None:
        client, target = self._client, get_link(self._action)
        if target is None:
            raise DeclinedError(f"{client.name} offers no reset", code="no-reset")
        client.require(client.request("POST", target, {"ResetType": kind}), f"reset the host ({kind})")

    def _is_off(self) -> bool:
        return self._client.find(get_link(self._system)).get("PowerState") == "Off"

    def _wait_until_off(self, limit_s: float) -> bool:
        return any(self._is_off() for _ in poll(limit_s))
