"""Make and store one host's plan, or its refusal."""

from typing import Any

from ..adapters.controller import Action, Result
from ..module_utils.observe.state import boot_id
from ..plugin_utils.model.errors import HostRefusedError, InputError
from ..plugin_utils.planning import failures, planner, printout, provisions, schedule
from ..plugin_utils.runfolder import HostFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        folder = self.folder(args["run"])
        try:
            if args.get("failure"):
                raise HostRefusedError(failures.why_not_surveyed(args["failure"]))
            return self._plan(folder, args["survey"], args["run"]["seed"])
        except (HostRefusedError, InputError) as error:
            if not self.check_mode:
                folder.refuse(str(error))
            return {"accepted": False, "printout": printout.refusal(str(error))}

    def _plan(self, folder: HostFolder, survey: dict[str, Any], seed: int) -> Result:
        plan = planner.make(self.host, self.settings, survey, seed, boot_id())
        resumed = bool(folder.trial_files())
        if resumed:
            plan = planner.continuing(plan, survey, folder)
        if not self.check_mode:
            if not resumed:
                folder.write("survey", survey)
            folder.write("plan", plan.stored())
            folder.set_status("running")
        provided = provisions.of(self.settings.workloads, self.settings, survey)
        installing = provisions.describe_installing(provided.packages, self.settings)
        return {
            "accepted": True,
            "printout": printout.describe(plan, len(schedule.remaining(plan, folder)), installing),
            "steps": schedule.most_steps(plan, folder),
            "forgiven": sorted(folder.void_counts().elements()),
            "reboots": plan.reboots,
            "workloads": [workload.stored() for workload in plan.workloads],
            "provisions": provided.summary(),
            "stock": survey["state"],
        }
