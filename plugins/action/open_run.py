"""Stop at a fault in any host's settings; otherwise name the run and give it its seed."""

import time
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.planning import gate
from ..plugin_utils.runfolder import RunFolder


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        checked = self.of_every_host(args["checked"])
        gate.require_sound_settings(checked)
        gate.require_known_baseline(checked, self.settings.baseline)
        gate.require_spare_generators(checked, self.variables["groups"]["all"])
        gate.require_nothing_by_hand(checked)
        gate.require_right_files(checked)
        # --check first shows what one would be consenting to.
        if not self.check_mode:
            gate.require_consent(checked)
        name = self.settings.run or self._unused_name()
        folder = RunFolder(self.settings.reports_dir / name)
        seed = self.settings.chosen_seed()
        if not self.check_mode:
            folder.create(seed)
        if folder.exists():
            seed = folder.header()["seed"]
        return {"name": name, "path": str(folder.path), "seed": seed, "key": folder.key(seed)}

    def _unused_name(self) -> str:
        while (self.settings.reports_dir / (name := time.strftime("%Y-%m-%d_%H%M%S"))).exists():
            time.sleep(0.5)
        return name
