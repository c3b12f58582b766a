"""What the roles do to a host, done to this machine with the same host code."""

import os
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...module_utils import checks, cmdline, early_microcode, packages, survey, tuning
from ...module_utils.bootloaders import one_shot, stock
from ...module_utils.errors import HostError
from ...module_utils.observe import machine, microcode, state
from ...module_utils.runner import preparation, trial
from ...module_utils.runner.job import Job
from ...module_utils.runner.workspace import Workspace
from ..axes import entry
from ..microcode import choice, initrd
from ..model.config import Config
from ..model.errors import InputError
from ..model.text import one_line
from ..settings import Settings
from ..workloads import outputs, shipping
from ..workloads.workload import Workload


class ThisMachine:
    def __init__(self, settings: Settings, run_key: str) -> None:
        self._settings = settings
        self._workspace = Workspace(settings.work_dir, run_key)

    def survey(self, with_boot: bool, workloads: list[Workload]) -> dict[str, Any]:
        jobs = [Job(**job) for job in self._jobs(workloads)["jobs"]]
        return survey.take(with_boot, self._settings.work_dir, jobs, sudo_uid())

    def boot_id(self) -> str | None:
        return state.boot_id()

    def state(self) -> dict[str, Any]:
        return {**state.running_state(), "microcode_loader": microcode.describe()}

    def in_trial_boot(self) -> bool:
        return stock.in_trial_boot()

    def prepare(self, workloads: list[Workload], missing: list[str] | None) -> None:
        if missing is not None:
            self._install(missing)
        self._workspace.open()
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "cargo")
            shipping.pack(workloads, archive)
            preparation.prepare(self._workspace, {"archive": str(archive), **self._jobs(workloads)})

    def arm(self, config: Config, token: str) -> None:
        early = None
        if config.microcode and not config.microcode.is_firmwares:
            patch = choice.planned_patch(config.microcode, self._settings.project)
            early, _ = early_microcode.place(initrd.of(patch), dry_run=False)
        remove, add = entry.edits(config)
        add = [*add, f"{cmdline.TRIAL_OPTION}={token}"]
        one_shot.arm(
            remove, add, self._settings.unlocks_itself, dry_run=False, kernel=config.kernel, early_initrd=early
        )

    def measure(self, workloads: list[Workload], begun: Mapping[str, Any], clock: Mapping[str, Any]) -> dict[str, Any]:
        if clock:
            tuning.apply(clock.get("governor"), clock.get("turbo"), False)
        request = {
            "trial": begun["token"],
            "per_process": begun["config"]["per_process"],
            "after_boot": begun["reboots"],
            "settle_s": self._settings.settle_s,
        }
        try:
            measured = dict(trial.advance(self._workspace, {**request, **self._jobs(workloads)})["measured"])
            outputs.condense(measured["workloads"], workloads, self._settings.private_values())
            return measured
        finally:
            if clock:
                tuning.restore(False)

    def check(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return checks.run_all(request | {"parent": self._settings.work_dir, "login_uid": sudo_uid()})
        except (HostError, OSError) as error:
            return {"msg": str(error)}

    def restore(self) -> None:
        if one_shot.touched():
            one_shot.restore(dry_run=False)
        if tuning.touched():
            tuning.restore(False)
        for warning in preparation.remove_all(self._workspace).get("warnings", []):
            print(one_line(f"Warning: {warning}"), file=sys.stderr)

    def _jobs(self, workloads: list[Workload]) -> dict[str, Any]:
        private = self._settings.private_values()
        jobs = private.reveal([asdict(workload.job) for workload in workloads])
        return {"jobs": jobs, "secrets": private.secrets, "login_uid": sudo_uid()}

    def _install(self, names: list[str]) -> None:
        family = packages.family_of(machine.describe()["system_ids"])
        if family is None or os.geteuid() != 0:
            raise InputError(f"its workloads need {', '.join(names)}. Install them, or run this with sudo")
        files = [path for path in self._settings.package_files if path.suffix == packages.SUFFIXES[family]]
        packages.install(family, names, files)


def sudo_uid() -> int | None:
    """Workloads run as the person, as they do under Ansible's become."""
    return int(os.environ["SUDO_UID"]) if os.geteuid() == 0 and os.environ.get("SUDO_UID", "").isdigit() else None
