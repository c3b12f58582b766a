"""The base of every action: settings in, and one plain message out when something is wrong."""

import ctypes
import multiprocessing
import os
import signal
import sys
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils.errors import SidelabError
from ...module_utils.locks import LockLostError
from ...module_utils.runner.containment import PR_SET_PDEATHSIG
from ..common import values
from ..common.errors import HostLostError, InputError, located
from ..common.systems import LINUX, WINDOWS
from ..common.text import one_line
from ..mitigations.catalogue import catalogue
from ..run.fleet import jump_hosts
from ..run.session.host_session import HostSession
from ..run.session.opening import InventoryFacts, OpenRun
from ..settings.base_system import read_base_names
from ..settings.changing import ChangeSettings
from ..settings.parsing import Settings
from ..store.run_folder import HostFolder, RunFolder
from ..workloads.workload import Workload
from . import arguments, ssh
from .inventory import CONSENT, WHOLE_FLEET, find_own_consent

Result = dict[str, Any]

# Read before Ansible forks its workers, each of which would parse them again.
read_base_names()
catalogue()


class Action(ActionBase):
    """Runs on the controller, for one host, and does not connect to it."""

    _requires_connection = False
    variables: dict[str, Any]
    spec: ClassVar[arguments.Spec]

    def __init_subclass__(cls) -> None:
        # Once, when Ansible loads the action, and not in each worker.
        package, _, name = cls.__module__.rpartition(".")
        if package.endswith(".action"):
            cls.spec = arguments.read_spec(name)

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        _die_with_ansible()
        try:
            return {"changed": False, **self.act(self._check_arguments())}
        except HostLostError as error:
            # A failure, not "unreachable": that would skip every rescue, and with it restore and report.
            return {"failed": True, "lost": True, "msg": str(error)}
        except LockLostError as error:
            return {"failed": True, "lock_lost": True, "msg": str(error)}
        except SidelabError as error:
            return {"failed": True, "msg": str(error), "code": error.code}
        except OSError as error:
            return {"failed": True, "msg": str(error)}

    def _check_arguments(self) -> dict[str, Any]:
        with located(self._task.action):
            checked = arguments.validate(self.spec, self._task.args)
        return {name: value for name, value in checked.items() if value is not None}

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
        local, system = self._connection.transport == "local", WINDOWS if self.on_windows else LINUX
        if goal := self.variables.get("__sidelab_goal"):
            return ChangeSettings(str(goal), self.variables, self._setting, Path.cwd(), local, system)
        return Settings(self.variables, self._setting, Path.cwd(), local, system)

    @property
    def change_settings(self) -> ChangeSettings:
        if not isinstance(self.settings, ChangeSettings):
            raise InputError(
                "this task belongs to the playbooks apply, revert and audit. Use one of them", code="no-goal"
            )
        return self.settings

    def _setting(self, name: str) -> Any:
        return False if name == CONSENT and self.is_vetoed else self.variable(name)

    @cached_property
    def is_vetoed(self) -> bool:
        """Whether the host's own sidelab_reboot_ok is false, whatever `-e` says."""
        return self.vetoes(self.host)

    def vetoes(self, host: str) -> bool:
        own = find_own_consent(self._task, host)
        return own is not None and not values.boolean(self.templated(own))

    @property
    def on_windows(self) -> bool:
        """Whether the host runs Windows. Ansible knows that from the connection or from ansible_shell_type."""
        return bool(getattr(self._connection._shell, "_IS_WINDOWS", False))

    @cached_property
    def session(self) -> HostSession | None:
        """The session of the task's host. None outside the roles `trials` and `restore`."""
        stored = None if self._task.delegate_to else self.variable("__sidelab_session")
        return HostSession.from_stored(stored) if stored else None

    def own_session(self) -> HostSession:
        if self.session is None:
            raise InputError("this task belongs to a host's session. Use it through the role trials", code="no-session")
        return self.session

    def variable(self, name: str) -> Any:
        return self.templated(self.variables.get(name))

    def templated(self, value: Any) -> Any:
        try:
            return self._templar.template(value)
        except AnsibleError as error:
            raise InputError(str(error), code="bad-template") from None

    def given_workloads(self, stored: list[dict[str, Any]] | None) -> list[Workload]:
        """Return the workloads of a plan, or those of the settings if there is no plan."""
        return [*map(Workload.from_stored, stored)] if stored else self.settings.workloads

    def read_from_every_host(self, name: str) -> dict[str, Any]:
        """Return a registered result of each host that is still in the play."""
        return {host: self.variables["hostvars"][host][name] for host in self.variables["ansible_play_hosts"]}

    def read_inventory(self, run: OpenRun, python: str | None) -> InventoryFacts:
        command = ssh.build_command(self.variables["hostvars"][self.host]) if run["relays"] else None
        groups = [group for group in self.variables["group_names"] if group not in WHOLE_FLEET]
        route = jump_hosts.trace_route(command) if command else []
        return InventoryFacts(route, python, bool(self._connection.become), groups)

    def folder(self, run: OpenRun) -> HostFolder:
        return RunFolder(Path(run["path"])).host(self.host)

    def say(self, text: str, color: str | None = None) -> None:
        self._display.display(text, color=color)

    def tell(self, line: str, color: str | None = None) -> None:
        """Print one line, cleaned of control characters, because it may quote a host."""
        self.say(one_line(line), color)


def ansible_pid() -> int:
    parent = multiprocessing.parent_process()
    return parent.pid if parent and parent.pid else os.getpid()


def _die_with_ansible() -> None:
    """Make this worker end with Ansible. It has its own process session, and could act beside a resumed run."""
    if sys.platform == "linux" and multiprocessing.parent_process():
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
        if os.getppid() != ansible_pid():
            os._exit(1)
