"""The local machine, which is changed with the same host code that the roles use."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ....module_utils import checks, guards, locks, packages, run_time, survey, tuning
from ....module_utils.bootloaders import changes, one_shot, stock
from ....module_utils.errors import HostError
from ....module_utils.lifecycle import Undone
from ....module_utils.observe import machine, microcode, startup, state
from ....module_utils.operations import boot_entry
from ....module_utils.records.measured import Measured
from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ....module_utils.runner import preparation, trial
from ....module_utils.runner.job import Job
from ....module_utils.runner.workspace import Workspace
from ...axes.cmdline import entry
from ...axes.microcode import choice, initrd
from ...axes.registry import list_axes
from ...common.config import Config
from ...common.errors import HostRefusedError, InputError
from ...common.trial import BegunTrial
from ...settings.parsing import Settings
from ...store import controller
from ...store.controller import make_holder
from ...store.plan import Plan
from ...store.run_folder import RunFolder
from ...workloads import outputs, shipping
from ...workloads.workload import Workload
from ..planning import validate_host

# A step never renews its lock. The next step checks whether the lock's process is still alive.
STEP_LEASE_S = 24 * 3600


class ThisMachine:
    def __init__(self, settings: Settings, run_key: str) -> None:
        self._settings = settings
        self._workspace = Workspace(settings.work_dir, run_key)

    @contextmanager
    def locked(self, run: RunFolder, host: str) -> Iterator[None]:
        """Lock the machine for one step. Between two steps, the journal keeps other runs away."""
        holder = make_holder(controller.describe(os.getpid()), name=run.path.name, run="step", host=host, reboots=True)
        found = survey.find_locks(self._settings.lock_dir, self._settings.work_dir, with_boot=False)
        # An earlier step's lock is stale after a reboot, when its process can no longer be looked for.
        others = [
            lock for lock in found["held"] if lock["holder"].get("run") != "step" or controller.is_alive(lock["holder"])
        ]
        validate_host.require_free(holder, others)
        lock = locks.describe(holder, found["folder"], STEP_LEASE_S)
        if in_the_way := locks.take(lock, 0, [each["holder"].get("id") for each in found["held"]]):
            raise HostRefusedError(controller.explain_lock(in_the_way[0]), code="locked")
        try:
            yield
        finally:
            locks.release(lock)

    def survey(self, with_boot: bool, workloads: list[Workload]) -> Survey:
        jobs, settings = [Job(**job) for job in self._jobs(workloads)["jobs"]], self._settings
        found = survey.take(
            with_boot, settings.work_dir, jobs, find_sudo_uid(), settings.limits.services, settings.lock_dir
        )
        if with_boot and workloads:
            found["boot"]["startup"] = startup.describe()
        return found

    def boot_id(self) -> str | None:
        return state.boot_id()

    def state(self) -> State:
        return {**state.running_state(), "microcode_loader": microcode.describe()}

    def in_trial_boot(self) -> bool:
        return stock.in_trial_boot()

    def holds_every_boot(self) -> bool:
        return guards.holds_every_boot()

    def prepare(self, workloads: list[Workload], missing: list[str] | None) -> None:
        if missing is not None:
            self._install(missing)
        self._workspace.open()
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "payload")
            shipping.pack(workloads, archive)
            preparation.prepare(self._workspace, {"archive": str(archive), **self._jobs(workloads)})

    def arm(self, config: Config, token: str, holding: Mapping[str, Any]) -> None:
        early = None
        if config.microcode and not config.microcode.is_from_bios:
            patch = choice.planned_patch(config.microcode, self._settings.project)
            early, _ = changes.store_early_microcode(initrd.pack_patch(patch), dry_run=False)
        remove, add = entry.list_edits(config)
        request: dict[str, Any] = {"state": "present", "add": add, "remove": remove, "trial": token, "lock": None}
        request |= {"kernel": config.kernel, "early_initrd": early and str(early), "hold": [], "services": None}
        # Without a lock no watchdog starts: the person reboots when it suits them.
        boot_entry.run({**request, **holding, "unlocks_itself": self._settings.unlocks_itself}, dry_run=False)

    @contextmanager
    def switched(self, plan: Plan, config: Config) -> Iterator[None]:
        """Set a trial's run-time switches, and put them back afterwards."""
        try:
            for axis in (axis for axis in list_axes(config) if axis.at_run_time):
                run_time.KINDS[axis.key].apply(getattr(config, axis.key), False)
            if plan.tuning:
                tuning.apply(plan.tuning, False)
            yield
        finally:
            run_time.restore_all(False)

    def measure(self, plan: Plan, begun: BegunTrial) -> Measured:
        workloads = plan.workloads
        request = {
            "trial": begun["token"],
            "per_process": begun["config"]["per_process"],
            "after_boot": begun["reboots"],
            "settle_s": self._settings.settle_s,
            **plan.holding(),
        }
        measured: Measured = trial.advance(self._workspace, {**request, **self._jobs(workloads)})["measured"]
        outputs.condense(measured["workloads"], workloads, self._settings.private_values())
        return measured

    def check(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return checks.run_all(request | {"parent": self._settings.work_dir, "login_uid": find_sudo_uid()})
        except (HostError, OSError) as error:
            return {"msg": str(error)}

    def undo(self, keep_guards: bool = False) -> Undone:
        return one_shot.undo(keep_guards) if one_shot.touched() else Undone(needs_reboot=False)

    def clean_up(self) -> list[str]:
        """Undo run-time switches and remove the workloads. Return failures as warnings, so the restore goes on."""
        try:
            run_time.restore_all(False)
            return list(preparation.remove_all(self._workspace).get("warnings", []))
        except (HostError, OSError) as error:
            return [f"its workloads could not be removed: {error}"]

    def _jobs(self, workloads: list[Workload]) -> dict[str, Any]:
        private = self._settings.private_values()
        jobs = private.reveal([asdict(workload.job) for workload in workloads])
        return {"jobs": jobs, "secrets": private.secrets, "login_uid": find_sudo_uid()}

    def _install(self, names: list[str]) -> None:
        family = packages.find_family(machine.describe()["system_ids"])
        if family is None or os.geteuid() != 0:
            raise InputError(
                f"its workloads need {', '.join(names)}. Install them, or run this with sudo", code="cannot-install"
            )
        files = [path for path in self._settings.package_files if path.suffix == packages.SUFFIXES[family]]
        packages.install(family, names, files)


def find_sudo_uid() -> int | None:
    """Return the user who called sudo. Workloads run as that user, as they do under Ansible's become."""
    return int(os.environ["SUDO_UID"]) if os.geteuid() == 0 and os.environ.get("SUDO_UID", "").isdigit() else None
