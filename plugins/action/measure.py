"""The measure module, with the secrets added here so that no task argument holds them."""

import secrets
from dataclasses import asdict
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        stored = args.pop("workloads", None)
        jobs = [each["job"] for each in stored] if stored else [asdict(w.job) for w in self.settings.workloads]
        filled = {
            "parent": self.settings.work_dir,
            "jobs": jobs,
            "settle_s": self.settings.settle_s,
            "secrets": self.settings.secrets() if any(job["secret_names"] for job in jobs) else {},
            **args,
            "trial": args.get("trial") or secrets.token_hex(8),
        }
        return self.call("measure", filled)
