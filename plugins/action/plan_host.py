"""Make and store one host's plan, or its refusal."""

from typing import Any

from ..adapters.controller import Action, Result
from ..module_utils.observe.state import boot_id
from ..plugin_utils.model.errors import HostRefusedError, InputError
from ..plugin_utils.planning import admission, failures, planner, printout


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder = self.folder(args["run"])
        try:
            if args.get("failure"):
                raise HostRefusedError(failures.why_not_surveyed(args["failure"]))
            survey, seed = dict(args["survey"]), args["run"]["seed"]
            if self.settings.sets_bios:
                survey["bios"] = args["bios"]
            plan = planner.make(self.host, self.settings, survey, seed, boot_id())
            return admission.admit(plan, self.settings, survey, folder, seed, self.check_mode)
        except (HostRefusedError, InputError) as error:
            if not self.check_mode:
                folder.refuse(str(error))
            return {"accepted": False, "printout": printout.refusal(str(error))}
