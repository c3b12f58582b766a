"""Run a trial's workloads on the host, and add the results from their load generators."""

import math
import secrets
import time
from dataclasses import replace
from typing import Any, cast

from ..module_utils.records.measured import WorkloadRecord
from ..module_utils.runner.containment import GRACE_S
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.workloads import WorkloadAction
from ..plugin_utils.common.failures import summarise_failure
from ..plugin_utils.run.session import briefing, trials
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.store import attachments
from ..plugin_utils.store.plan import Plan
from ..plugin_utils.store.run_folder import Slot
from ..plugin_utils.workloads import generators, outputs
from ..plugin_utils.workloads.workload import Workload


class ActionModule(WorkloadAction):
    def act(self, args: dict[str, Any]) -> Result:
        if args.pop("only_renew", False):
            self.hold_lock(0)
            return {"pending": True}
        is_load = "load_of" in args
        if is_load and self.variable("__sidelab_session"):
            args["wait_s"] = self.settings.limits.lease_s / 3
        workloads, loads, port = self.workloads(args), args.pop("loads", {}), args.pop("port", None)
        workloads, slot = self._brief(workloads), self._find_slot()
        if slot:
            workloads = attachments.drop_done_profiles(workloads, self.own_session().folder, slot.config)
        else:
            # Outside a run, there is no folder to store them in.
            workloads = [replace(each, job=replace(each.job, profile="", artifacts=[])) for each in workloads]
        filled = {
            "parent": self.settings.work_dir,
            "settle_s": self.settings.settle_s,
            **self.job_arguments(workloads),
            **args,
            "trial": args.get("trial") or secrets.token_hex(8),
        }
        if port:
            filled["jobs"][0]["env"].setdefault("SIDELAB_PORT", port)
        longest_s = trials.compute_time_limit([workload.job for workload in workloads], filled["settle_s"])
        window_s = self.session.seconds_for_trials() if self.session else None
        limit_s = max(1.0, min(longest_s, math.inf if window_s is None else window_s))
        if self.session:
            filled |= {"limit_s": limit_s, **Plan.read(self.session.folder).holding()}
        # A process in the kernel cannot be killed, and would keep the call from ever ending.
        result = self.call("measure", filled, limit_s=limit_s + 2 * GRACE_S if self.session else 0)
        if "clock" in result:
            result["clock_ahead_s"] = result.pop("clock") - time.monotonic()
        result["too_late"] = bool(result.get("overdue")) and limit_s < longest_s
        records = (result.get("measured") or {}).get("workloads", {})
        # Stored here, so that they pass through no variable of Ansible's, and reach no log.
        for line in attachments.move_out(records, self.own_session().folder, slot) if slot and not is_load else ():
            self.tell(line, "yellow")
        outputs.condense(records, workloads, self.settings.private_values(), bool(args.get("collect_only")))
        for job in (workload.job for workload in workloads):
            if job.load_from and job.name in records:
                load = loads[job.name]
                offset_s = result["clock_ahead_s"] - load.get("clock_ahead_s", 0)
                records[job.name] = generators.join_records(
                    records[job.name], _record(load, job.name), job.load_from, offset_s
                )
        return {**result, "trial": filled["trial"]}

    def _brief(self, workloads: list[Workload]) -> list[Workload]:
        """Tell the workloads about the trial. A load generator has no session, so it takes the measured host's."""
        stored = self.variable("__sidelab_session")
        session = HostSession.from_stored(stored) if stored else None
        begun = session.notes().get("trial") if session else None
        return briefing.brief(workloads, begun, session.folder) if session and begun else workloads

    def _find_slot(self) -> Slot | None:
        begun = self.session.notes().get("trial") if self.session else None
        return Slot(**begun["slot"]) if begun else None


def _record(generated: Result, name: str) -> WorkloadRecord:
    if "measured" not in generated:
        return {"runs": [], "failure": summarise_failure(generated)}
    return cast(WorkloadRecord, generated["measured"]["workloads"][name])
