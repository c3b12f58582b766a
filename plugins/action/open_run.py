"""Stop at a fault in any host's settings; otherwise name the run and give it its seed."""

import time
from collections.abc import Collection
from typing import Any

from ..adapters import ssh
from ..adapters.controller import Action, Result, ansible_pid
from ..plugin_utils.fleet import controller, routes
from ..plugin_utils.planning import showstoppers
from ..plugin_utils.runfolder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        checked = self.of_every_host(args["checked"])
        showstoppers.require_sound_settings(checked)
        showstoppers.require_known_baseline(checked, self.settings.baseline)
        showstoppers.require_spare_generators(checked, self.variables["groups"]["all"])
        showstoppers.require_nothing_by_hand(checked)
        showstoppers.require_right_files(checked)
        showstoppers.require_open_window(checked)
        # --check first shows what one would be consenting to.
        if not self.check_mode:
            showstoppers.require_consent(checked)
        name = self.settings.run or self._name_of_slices() or self._unused_name()
        folder = RunFolder(self.settings.reports_dir / name)
        showstoppers.require_room(folder)
        seed = self.settings.chosen_seed()
        if not self.check_mode:
            folder.create(seed)
        if folder.exists():
            seed = folder.header()["seed"]
        return {
            "name": name,
            "path": str(folder.path),
            "seed": seed,
            "key": folder.key(seed),
            "started": time.time(),
            "controller": controller.describe(ansible_pid()),
            "last_stop": folder.last_stop(),
            "relays": self._relays(checked) if any(result["reboots"] for result in checked.values()) else [],
            "hooks": sorted({hook for result in checked.values() for hook in result["hooks"]}),
        }

    def _relays(self, in_play: Collection[str]) -> list[dict[str, Any]]:
        """Of the whole inventory: under --limit, another shard may depend on one of our hosts."""
        hostvars = self.variables["hostvars"]
        commands = {host: found for host in self.variables["groups"]["all"] if (found := ssh.command(hostvars[host]))}
        return routes.relays(commands, in_play)

    def _name_of_slices(self) -> str | None:
        """AWX runs the slices of a job as one workflow."""
        sliced = int(self.variable("awx_job_slice_count") or 1) > 1 and self.variable("awx_workflow_job_id")
        return f"awx-{int(sliced)}" if sliced else None

    def _unused_name(self) -> str:
        while (self.settings.reports_dir / (name := time.strftime("%Y-%m-%d_%H%M%S"))).exists():
            time.sleep(0.5)
        return name
