"""This machine as a host: from what a user writes to real processes, without Ansible."""

import json
from dataclasses import asdict
from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.module_utils.runner import preparation, trial
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.workspace import Workspace
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import outputs, shipping

from .hosts import settings


class Host:
    def __init__(self, path):
        self.path, self.workspace = path, Workspace(str(path / "work"), "run")

    def prepare(self, entry, *others, **given):
        entry = {"name": "w", "env": {"OUT": str(self.path)}, **entry}
        chosen = settings(self.path, True, workloads=[entry, *others], **{"warmup": 0, "repeats": 1, **given})
        self.workloads, self.private = chosen.workloads, chosen.private_values()
        jobs = self.private.reveal([asdict(each.job) for each in self.workloads])
        request = {"jobs": jobs, "secrets": self.private.secrets, "login_uid": None}
        self.workspace.open()
        shipping.pack(self.workloads, self.path / "files.tar")
        preparation.prepare(self.workspace, {**request, "archive": self.path / "files.tar"})
        return request

    def measure(self, entry, collected_later=False, **given):
        """Return the workload's record as it would be stored."""
        request = {**self.prepare(entry, **given), "trial": "t", "after_boot": False, "per_process": []}
        self.trial = trial.advance(self.workspace, request)["measured"]
        outputs.condense(self.trial["workloads"], self.workloads, self.private, collected_later)
        return json.loads(json.dumps(self.trial["workloads"]["w"]))

    def values(self, record):
        return [[each.value for each in repeat] for repeat in outputs.read_repeats(self.workloads[0], record)]

    def words(self, name):
        return (self.path / name).read_text().split()

    def survivors(self):
        return [pid for pid in self.words("pids") if Path("/proc", pid).exists()]
