"""Store a trial as it ends, whether it went well or not."""

import time
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.evidence import recording


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        line, went_well = recording.store(self.folder(args["run"]), args["trial"], args)
        self.say(f"{line} ({time.monotonic() - args['trial']['clock']:.0f} s)", None if went_well else "yellow")
        return {}
