"""The base of actions that take workloads to a host, or to its load generator."""

import hashlib
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ansible import constants

from ..workloads import generators, servers
from ..workloads.workload import Workload
from .remote import RemoteAction


class WorkloadAction(RemoteAction):
    def workloads(self, args: dict[str, Any]) -> list[Workload]:
        """Remove the controller's own arguments from `args`, and return the workloads that they name."""
        workloads = self.given_workloads(args.pop("workloads", None))
        name = args.pop("load_of", None)
        if name is None:
            return [
                generators.tell_address(each, self._find_address()) if each.job.client else each for each in workloads
            ]
        if "run" in args:
            # A generator keeps each measured host's files apart.
            args["run"] = hashlib.sha256(f"{args['run']}\0{self.host}\0{name}".encode()).hexdigest()[:12]
        target = self._find_address()
        return [generators.make_generator_half(workload, target) for workload in workloads if workload.name == name]

    def job_arguments(self, workloads: list[Workload]) -> dict[str, Any]:
        """Return the jobs and their secrets. Secrets are added here, so that no task argument holds them."""
        jobs = [workload.job for workload in workloads]
        wanted = {job.entry or job.name for job in jobs if job.secret_names}
        known = self.settings.private_values().secrets if wanted else {}
        found = {name: each for name, each in known.items() if name in wanted}
        for entry in (job.entry or job.name for job in jobs if servers.PASSWORD_VARIABLE in job.secret_names):
            found[entry] = {servers.PASSWORD_VARIABLE: self._read_server_key(), **found.get(entry, {})}
        return {"jobs": [asdict(job) for job in jobs], "secrets": found}

    def _find_address(self) -> str:
        return str(self.templated(self.variables["hostvars"][self.host].get("ansible_host")) or self.host)

    def _read_server_key(self) -> str:
        """Return the password of this host's built-in servers. Ansible deletes the file when it ends."""
        folder = Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
        path = folder / f"sidelab-{hashlib.sha256(self.host.encode()).hexdigest()}"
        if not path.exists():
            path.touch(0o600)
            path.write_text(f"sidelab-key-{secrets.token_hex(16)}")
        return path.read_text()
