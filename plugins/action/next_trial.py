"""Say which trial a host runs next, if any."""

import secrets
import time
from dataclasses import asdict
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.planning import schedule
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.planning.planner import TOKEN_LENGTH
from ..plugin_utils.runfolder import now


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder = self.folder(args["run"])
        plan = Plan.from_stored(folder.read("plan"))
        slot = schedule.next_slot(plan, folder, args["forgiven"])
        if slot is None:
            return {"due": False}
        trial = {
            "slot": asdict(slot),
            "config": asdict(plan.config(slot)),
            "token": secrets.token_hex(TOKEN_LENGTH // 2),
            "reboots": plan.reboots,
            "untried": not schedule.has_worked(slot.config, folder),
            "started": now(),
            "clock": time.monotonic(),
        }
        return {"due": True, "trial": trial}
