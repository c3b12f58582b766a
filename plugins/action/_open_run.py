"""Fail if any host's settings are wrong. Otherwise name the run and give it its seed."""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from ..plugin_utils.ansible import ssh
from ..plugin_utils.ansible.controller import Action, Result, ansible_pid
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.run.fleet import exit_notice, invocations, jump_hosts
from ..plugin_utils.run.planning import validate_run
from ..plugin_utils.run.planning.digests import digest
from ..plugin_utils.run.session import opening
from ..plugin_utils.store import controller, last_result
from ..plugin_utils.store.run_folder import CHANGES, RunFolder, lock_file


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        try:
            return self._open(args)
        except InputError as error:
            self._note(message=f"The run did not start: {error}", ended=last_result.format_now())
            raise

    def _note(self, **fields: Any) -> None:
        # A bad sidelab_reports_dir is reported with the other settings.
        with suppress(InputError):
            if not (self.check_mode or self.settings.goal):
                last_result.amend(self.settings.reports_dir, **fields)

    def _open(self, args: dict[str, Any]) -> Result:
        checked: validate_run.Checked = self.read_from_every_host(args["checked"])
        validate_run.require_valid_settings(checked)
        if self.settings.goal:
            validate_run.require_desired(checked)
        validate_run.require_known_baseline(checked, self.settings.baseline)
        validate_run.require_spare_generators(checked, self.variables["groups"]["all"])
        validate_run.require_nothing_by_hand(checked)
        validate_run.require_right_files(checked)
        rebooted = [host for host, result in checked.items() if result["may_reboot"]]
        commands = self._find_commands() if rebooted else {}
        # --check first shows what one would be consenting to.
        if not self.check_mode:
            validate_run.require_consent(checked, self.settings.goal)
            others = jump_hosts.find_other_names(commands, rebooted)
            validate_run.require_no_veto_by_another_name({host: name for host, name in others if self.vetoes(name)})
        request = digest(sorted((str(host), str(result["request"])) for host, result in checked.items()))
        folder, named = self._choose_folder(checked, request)
        validate_run.require_room(folder)
        windows, ours = opening.open_windows(folder, checked), controller.describe(ansible_pid())
        seed = self.settings.chosen_seed()
        if not self.check_mode:
            folder.create(seed)
        if folder.exists():
            seed = folder.header()["seed"]
        # If two invocations start at the same moment, one gets the hosts, and the other writes nothing.
        with nullcontext() if self.check_mode else lock_file(folder.path / f"{invocations.FOLDER}.lock"):
            taken = opening.find_taken(folder, checked)
            if not self.check_mode:
                command = invocations.build_resume_command(sys.argv, folder.path.name, named)
                hosts = [host for host in checked if host not in taken]
                invocations.Invocation(ours, hosts, request, command, str(Path.cwd()), windows).write(folder)
        if not self.check_mode:
            exit_notice.watch_controller(folder, ours["id"], ours["pid"])
        self._note(run=folder.path.name)
        run: opening.OpenRun = {
            "name": folder.path.name,
            "path": str(folder.path),
            "seed": seed,
            "key": folder.key(seed),
            "windows": windows,
            "inherited_deadline": None
            if any(each["deadline"] for each in checked.values())
            else min(windows, default=None),
            "controller": ours,
            "taken": taken,
            "last_stop": folder.last_stop(),
            "relays": jump_hosts.describe_all(commands, checked) if rebooted else [],
            "hooks": sorted({hook for result in checked.values() for hook in result["hooks"]}),
        }
        return dict(run)

    def _choose_folder(self, checked: validate_run.Checked, request: str) -> tuple[RunFolder, str | None]:
        """Return the run's folder, and its name if the same command finds it without being told."""
        reports = self.settings.reports_dir
        if self.settings.goal:
            # A change never resumes. The same command brings interrupted hosts back, and starts afresh.
            name = opening.name_by_time(reports / CHANGES, f"{self.settings.goal}-")
            return RunFolder(reports / CHANGES / name), name
        named = self.settings.run or self._name_of_slices()
        follows_latest = any(each["follows_latest"] for each in checked.values())
        return RunFolder(reports / (named or opening.name_run(reports, request, follows_latest))), named

    def _find_commands(self) -> dict[str, jump_hosts.Command]:
        """Return the ssh command of every inventory host. Under --limit, other hosts may be reached through ours."""
        hostvars = self.variables["hostvars"]
        return {host: found for host in self.variables["groups"]["all"] if (found := ssh.build_command(hostvars[host]))}

    def _name_of_slices(self) -> str | None:
        """Return one run name for all slices of an AWX job, which share a workflow id."""
        sliced = int(self.variable("awx_job_slice_count") or 1) > 1 and self.variable("awx_workflow_job_id")
        return f"awx-{int(sliced)}" if sliced else None
