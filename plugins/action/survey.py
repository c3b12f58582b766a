"""Survey a host or a load generator. An unreachable host is an ordinary failure."""

from dataclasses import asdict
from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.workloads import WorkloadAction
from ..plugin_utils.common.errors import HostLostError, HostRefusedError, NoAnswerError
from ..plugin_utils.run.planning import provisions

# The plan waits for every host, so one that is stuck must not keep it for long.
LIMIT_S = 300


class ActionModule(WorkloadAction):
    def act(self, args: dict[str, Any]) -> Result:
        if "load_of" in args:
            return self._generator(args)
        where = {
            "work_dir": (self.session and self.session.work_dir) or self.settings.work_dir,
            "lock_dir": self.settings.lock_dir,
        }
        return self.call("survey", {**where, "every_service": True, **args}, patient=False, limit_s=LIMIT_S)

    def _generator(self, args: dict[str, Any]) -> Result:
        (half,) = self.workloads(args)
        whose = f"workload '{half.name}': on its load generator {self._task.delegate_to}"
        if self.on_windows:
            raise HostRefusedError(
                f"{whose}, Windows runs, which cannot be one. Choose a Linux host", code="wrong-system"
            )
        try:
            result = self.call(
                "survey", {"work_dir": self.settings.work_dir, "jobs": [asdict(half.job)]}, patient=False
            )
            if result.get("failed"):
                return result
            packages = provisions.plan_generator(half, self.settings, result["survey"])
            is_root = packages is not None and "sidelab-uid 0." in self.shell('echo "sidelab-uid $(id -u)."')[1]
        except (HostLostError, HostRefusedError, NoAnswerError) as error:
            raise HostRefusedError(f"{whose}, {error}", code=error.code) from None
        return {
            **result,
            "install": {"host": self._task.delegate_to, "packages": packages, "needs_become": not is_root},
        }
