"""Store a trial as it ends, whether it went well or not."""

import time
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils import runfolder
from ..plugin_utils.evidence import trials
from ..plugin_utils.model.text import one_line
from ..plugin_utils.planning.failures import failure_text
from ..plugin_utils.planning.plan import Plan


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder, trial, failure = self.folder(args["run"]), args["trial"], args.get("failure") or {}
        plan = Plan.from_stored(folder.read("plan"))
        slot = runfolder.Slot(**trial["slot"])
        record = {
            "round": slot.round,
            "config": trial["config"]["name"],
            "token": trial["token"],
            "rebooted": trial["reboots"],
            "armed_in_boot": args.get("armed_in_boot"),
            "tuning": plan.tuning,
            "started": trial["started"],
            "ended": runfolder.now(),
            "failure": failure_text(failure) if failure else None,
            **args.get("measured", {"before": failure.get("state")}),
        }
        judged = trials.judge(record, plan.config(slot), plan.workloads, folder.read("survey")["state"])
        # A trial in which every workload failed counts against its config too, and a resumed run repeats it.
        folder.store_trial(slot, record, void=not judged.repeats)
        if failure.get("lost"):
            folder.set_status("lost", f"in a trial of '{record['config']}', {record['failure']}")

        outcome = f"no number: {judged.void}" if judged.void else "proven"
        outcome += "".join(f"; workload '{name}' {reason}" for name, reason in judged.failures.items())
        seconds = time.monotonic() - trial["clock"]
        line = f"{self.host}: round {slot.round}/{len(plan.order)}, {record['config']}: {outcome} ({seconds:.0f} s)"
        self.say(one_line(line), "yellow" if judged.void or judged.failures else None)
        return {}
