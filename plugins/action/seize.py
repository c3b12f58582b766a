"""For the playbook restore: take a host's lock from whoever is not known to be running."""

from dataclasses import asdict, replace
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..plugin_utils.fleet import controller
from ..plugin_utils.model.errors import HostRefusedError
from ..plugin_utils.turns import preparing


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        turn, found = self.own_turn(), args["locks"]
        for lock in found["held"]:
            if lock["left_s"] and controller.is_alive(lock["holder"]):
                raise HostRefusedError(controller.why_held(lock))
        holder = {**turn.controller, "name": "restore.yml", "run": "restore", "host": self.host, "reboots": False}
        ours = preparing.lock_for(holder, found["folder"], self.settings.care.lease_s)
        if self.check_mode:
            return {"turn": asdict(turn)}
        state = "broken" if args.get("others") else "taken"
        result = self.call("lock", {"state": state, "lock": ours})
        if result.get("in_the_way"):
            raise HostRefusedError(controller.why_held(result["in_the_way"][0]))
        taken = replace(turn, lock=ours, python=args["python"], always_becomes=bool(self._connection.become))
        return {**result, "turn": asdict(taken)}
