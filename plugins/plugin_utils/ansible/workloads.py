"""The base of actions that take workloads to a host, or to its load generator."""

import hashlib
from dataclasses import asdict
from typing import Any

from ..workloads import generators
from ..workloads.workload import Workload
from .remote import RemoteAction


class WorkloadAction(RemoteAction):
    def workloads(self, args: dict[str, Any]) -> list[Workload]:
        """Remove the controller's own arguments from `args`, and return the workloads that they name."""
        workloads = self.given_workloads(args.pop("workloads", None))
        name = args.pop("load_of", None)
        if name is None:
            return workloads
        if "run" in args:
            # A generator keeps each measured host's files apart.
            args["run"] = hashlib.sha256(f"{args['run']}\0{self.host}\0{name}".encode()).hexdigest()[:12]
        target = str(self.templated(self.variables["hostvars"][self.host].get("ansible_host")) or self.host)
        return [generators.make_generator_half(workload, target) for workload in workloads if workload.name == name]

    def job_arguments(self, workloads: list[Workload]) -> dict[str, Any]:
        """Return the jobs and their secrets. Secrets are added here, so that no task argument holds them."""
        jobs = [workload.job for workload in workloads]
        wanted = {job.entry or job.name for job in jobs if job.secret_names}
        known = self.settings.private_values().secrets if wanted else {}
        secrets = {name: each for name, each in known.items() if name in wanted}
        return {"jobs": [asdict(job) for job in jobs], "secrets": secrets}
