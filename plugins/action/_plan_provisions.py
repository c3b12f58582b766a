"""Say what the role `workloads` must do on a host besides sending files. Without a survey, a first guess."""

from dataclasses import asdict
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.run.planning import provisions


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        workloads = self.given_workloads(args.get("workloads"))
        if args.get("survey"):
            return dict(provisions.plan_provisions(workloads, self.settings, args["survey"]).summary())
        summary = provisions.Provisions(workloads).summary()
        choosy = any(workload.optional or "packages" in workload.job.needs for workload in workloads)
        jobs = [asdict(workload.job) for workload in workloads]
        return {**summary, "jobs": jobs, "needs_survey": self.settings.tunes or choosy or summary["as_root"]}
