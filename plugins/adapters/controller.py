"""The base of every action: settings in, and one plain message out when something is wrong."""

from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..plugin_utils.model.errors import HostRefusedError, InputError
from ..plugin_utils.rebooting import HostLostError, RebootError
from ..plugin_utils.runfolder import HostFolder, RunFolder
from ..plugin_utils.settings import Settings
from ..plugin_utils.workloads.workload import Workload

Result = dict[str, Any]


class Action(ActionBase):
    """Runs on the controller, for one host, and does not connect to it."""

    _requires_connection = False
    variables: dict[str, Any]

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        try:
            return {"changed": False, **self.act(dict(self._task.args))}
        except HostLostError as error:
            # A failure, not "unreachable": that would skip every rescue, and with it restore and report.
            return {"failed": True, "lost": True, "msg": str(error)}
        except (InputError, HostRefusedError, RebootError, OSError) as error:
            return {"failed": True, "msg": str(error)}

    @abstractmethod
    def act(self, args: dict[str, Any]) -> Result: ...

    @property
    def host(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.variables, self.variable, Path.cwd(), local=self._connection.transport == "local")

    def variable(self, name: str) -> Any:
        return self.templated(self.variables.get(name))

    def templated(self, value: Any) -> Any:
        try:
            return self._templar.template(value)
        except AnsibleError as error:
            raise InputError(str(error)) from None

    def given_workloads(self, stored: list[dict[str, Any]] | None) -> list[Workload]:
        """Those of a plan, or else of the settings."""
        return [*map(Workload.from_stored, stored)] if stored else self.settings.workloads

    def of_every_host(self, name: str) -> dict[str, Any]:
        """A registered result of each host that is still in the play."""
        return {host: self.variables["hostvars"][host][name] for host in self.variables["ansible_play_hosts"]}

    def folder(self, run: dict[str, Any]) -> HostFolder:
        return RunFolder(Path(run["path"])).host(self.host)

    def say(self, text: str, color: str | None = None) -> None:
        self._display.display(text, color=color)
