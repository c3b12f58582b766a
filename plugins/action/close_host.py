"""Record how a host was left."""

from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.model.text import one_line
from ..plugin_utils.planning.failures import failure_text


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder, failure = self.folder(args["run"]), args.get("failure")
        if "stopped_by" in args:
            reason = failure_text(args["stopped_by"])
            self.say(one_line(f"{self.host}: its trials stopped: {reason}"), "red")
            folder.set_status("stopped", f"its trials stopped: {reason}")
            return {}
        earlier = folder.read("status")
        if not failure:
            # What stopped its trials, if anything did, explains the gaps in the report.
            folder.set_status("stock", earlier["detail"])
            self.say(one_line(f"{self.host}: proven to be in its stock state"))
            return {}
        state = "lost" if failure.get("lost") else "not_stock"
        detail = earlier["detail"] if earlier["state"] == state else failure_text(failure)
        folder.set_status(state, detail)
        self.say(one_line(f"{self.host}: {'LOST' if state == 'lost' else 'NOT RESTORED'}: {detail}"), "red")
        return {}
