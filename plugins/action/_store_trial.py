"""Store a trial as it ends, whether it went well or not."""

from typing import Any, cast

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.trial import Outcome
from ..plugin_utils.run.session import trials


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        line, went_well = trials.end_trial(self.own_session(), args["trial"], cast(Outcome, args))
        self.tell(line, None if went_well else "yellow")
        return {}
