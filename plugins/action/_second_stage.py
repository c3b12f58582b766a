"""Add the rounds that a host needs to reach the precision, and return the most trials that they can take."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.planning import precision
from ..plugin_utils.store import schedule
from ..plugin_utils.store.plan import Plan


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder = self.folder(args["run"])
        line = precision.plan_second_stage(folder, args["run"]["seed"], self.settings.baseline)
        if line is None:
            return {"steps": 0}
        self.tell(line)
        return {"steps": schedule.count_most_trials(Plan.read(folder), folder)}
