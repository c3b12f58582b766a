"""Parse one host's settings. The problem, if any, is returned so that the fleet's are reported as one."""

from dataclasses import asdict
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.model.errors import InputError
from ..plugin_utils.workloads import shipping
from ..plugin_utils.workloads.workload import demands


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        try:
            self.settings.validate()
        except InputError as error:
            return {"problem": str(error)}
        configs = [row.config for row in self.settings.matrix]
        return {
            "problem": None,
            "configs": [name for config in configs for name in filter(None, (config.name, config.copy_of))],
            "manual": [config.name for config in configs if config.manual],
            "microcode": [str(path) for path in self.settings.microcode_paths],
            "sets_bios": self.settings.sets_bios,
            "checks": bool(self.settings.checks),
            "checks_need_root": any(check.root for check in self.settings.checks),
            "reboots": self.settings.reboots,
            "lacks_consent": self.settings.reboots and not self.settings.reboot_ok,
            "jobs": [asdict(workload.job) for workload in self.settings.workloads],
            "checksums": shipping.to_verify(self.settings.workloads),
            **demands(self.settings.workloads),
        }
