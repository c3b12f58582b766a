"""For the playbook restore: take a host's lock from a run that has died."""

import os
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, cast

from ..module_utils import locks
from ..module_utils.lifecycle import Event
from ..module_utils.records.locks import Locks
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostRefusedError
from ..plugin_utils.run.session import closing
from ..plugin_utils.store import controller


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session, found = self.own_session(), cast(Locks, args["locks"])
        for lock in found["held"]:
            if lock["left_s"] and controller.is_alive(lock["holder"]) is not False and not self.settings.take_lock:
                raise HostRefusedError(controller.explain_lock(lock), code="locked")
        if session.run_dir is None:
            drained = any(lock["holder"].get("drained", bool(session.undrain)) for lock in found["held"])
            session = replace(session, owes_undrain=drained, undrain=session.undrain if found["held"] else None)
        holder = controller.make_holder(
            session.controller, name="restore.yml", run="restore", host=self.host, reboots=False
        )
        ours = locks.describe(
            {**holder, "drained": session.owes_undrain}, found["folder"], self.settings.limits.lease_s
        )
        if self.check_mode:
            return {"session": asdict(session)}
        if args.get("others"):
            folders = sorted({os.path.dirname(lock["path"]) for lock in found["held"]})
            return self.call("lock", {"state": "broken", "lock": ours, "folders": folders})
        result = self.call("lock", {"state": "taken", "lock": ours})
        if result.get("in_the_way"):
            raise HostRefusedError(controller.explain_lock(result["in_the_way"][0]), code="locked")
        session = replace(session, lock=ours, python=args["python"], always_becomes=bool(self._connection.become))
        if result.get("failed"):
            # On a full disk no lock can be written, and the host must come back all the same.
            session = replace(session, lock=None)
        if session.run_dir:
            with suppress(OSError):
                session.take_over(Event.RESTORE)
            closing.expect_hook(session, self.settings.limits)
        return {"changed": True, "session": asdict(session)}
