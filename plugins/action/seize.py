"""For the playbook restore: take a host's lock from a run that has died."""

import os
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..module_utils import locks
from ..module_utils.lifecycle import Event
from ..plugin_utils.fleet import controller
from ..plugin_utils.model.errors import HostRefusedError
from ..plugin_utils.turns import closing


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        turn, found = self.own_turn(), args["locks"]
        for lock in found["held"]:
            if lock["left_s"] and controller.is_alive(lock["holder"]) is not False and not self.settings.take_lock:
                raise HostRefusedError(controller.why_held(lock))
        if turn.run_dir is None:
            drained = any(lock["holder"].get("drained", bool(turn.undrain)) for lock in found["held"])
            turn = replace(turn, owes_undrain=drained, undrain=turn.undrain if found["held"] else None)
        holder = {**turn.controller, "name": "restore.yml", "run": "restore", "host": self.host, "reboots": False}
        ours = locks.describe({**holder, "drained": turn.owes_undrain}, found["folder"], self.settings.care.lease_s)
        if self.check_mode:
            return {"turn": asdict(turn)}
        if args.get("others"):
            folders = sorted({os.path.dirname(lock["path"]) for lock in found["held"]})
            return self.call("lock", {"state": "broken", "lock": ours, "folders": folders})
        result = self.call("lock", {"state": "taken", "lock": ours})
        if result.get("in_the_way"):
            raise HostRefusedError(controller.why_held(result["in_the_way"][0]))
        turn = replace(turn, lock=ours, python=args["python"], always_becomes=bool(self._connection.become))
        if result.get("failed"):
            # On a full disk no lock can be written, and the host must come back all the same.
            turn = replace(turn, lock=None)
        if turn.run_dir:
            with suppress(OSError):
                turn.take_over(Event.RESTORE)
            closing.expect_hook(turn, self.settings.care)
        return {"changed": True, "turn": asdict(turn)}
