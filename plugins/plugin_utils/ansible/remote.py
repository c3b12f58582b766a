"""The base of actions that have a host do something, and wait for it if it has gone."""

import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ...module_utils import locks
from ...module_utils.journal import Journal
from ...module_utils.observe.state import boot_id
from ..axes.bios import power
from ..axes.bios.journal import Journal as BiosJournal
from ..common.errors import HostLostError, NoAnswerError, RebootError
from ..common.failures import summarise_failure
from ..run.rebooting import Rebooter, Remote
from ..run.session.host_session import HostSession
from ..run.session.recovery import HostRecovery
from ..run.windows import operations, script
from . import resident
from .connection import UNREACHABLE, ConnectedAction, shorten_error, time_limit, unreachable
from .controller import Result

MAX_RECONNECTS = 3
# The timeout for a host that is already recorded as lost.
LOST_HOST_S = 10
LOGIN_S = 10
# The operations that renew the session's lock, and do nothing without it.
LOCKED = ("boot_entry", "checks", "lock", "measure", "permanent", "workspace")


class StuckError(Exception):
    """The host answers, but a call to it does not end."""


class RemoteAction(ConnectedAction):
    # Whether this task has had to wait beyond a reboot's time.
    waited = False

    @property
    def bios_journal(self) -> BiosJournal:
        return BiosJournal(self.settings.reports_dir, self.host)

    def call(self, operation: str, args: dict[str, Any], patient: bool = True, limit_s: float = 0) -> Result:
        """Run an operation on the host. Every operation can be repeated, so it is retried if the connection drops."""
        if self.session and self.session.lock and operation in LOCKED:
            args = {"lock": self.session.lock, **args}
        if args.get("jobs"):
            args = {**args, "jobs": self.settings.private_values().reveal(args["jobs"])}
        for attempt in range(MAX_RECONNECTS if patient else 1):
            if attempt:
                self._connection._shell.tmpdir = None
                self.hang_up()
                self.await_host()
            try:
                with time_limit(limit_s, StuckError()):
                    if self.on_windows:
                        result = self._from_powershell(operation, args)
                    else:
                        result = self._from_resident_code(operation, args) or self._from_operation(operation, args)
                    with self.ssh_options(), self.reaching_windows(StuckError):
                        self._remove_tmp_path(self._connection._shell.tmpdir)
            except (AnsibleConnectionFailure, NoAnswerError) as error:
                problem = shorten_error(error)
                continue
            except StuckError:
                self._connection._shell.tmpdir = None
                return {
                    "failed": True,
                    "msg": f"it answers, but its operation '{operation}' did not end in {limit_s:.0f} s",
                }
            return result
        raise unreachable(problem)

    def hold_lock(self, busy_s: float) -> None:
        """Extend the lock before a long task, so that the watchdog does not think that the controller has died."""
        if self.session and self.session.lock and not self.check_mode:
            result = self.call("lock", {"state": "renewed", "busy_s": busy_s})
            if result.get("failed"):
                if result.get("lock_lost"):
                    raise locks.LockLostError(summarise_failure(result), code="lock-lost")
                raise OSError(summarise_failure(result))

    def why_no_reboot(self) -> str:
        if self.is_vetoed:
            return "it needs a reboot, and the inventory says sidelab_reboot_ok: false for it. Change that"
        return "it needs a reboot, and that needs consent. Add -e sidelab_reboot_ok=true"

    def reboot(self, from_boot: str | None = None) -> Result:
        if not self.settings.reboot_ok:
            raise RebootError(self.why_no_reboot(), code="no-consent")
        if self._connection.transport == "local":
            raise RebootError(
                "it is the machine that runs this playbook, which is never rebooted", code="is-controller"
            )
        if self.check_mode:
            return {"changed": True}
        started, rebooter = time.monotonic(), Rebooter(self.probe, self.settings.reboot_timeout_s)
        before = from_boot or rebooter.current_boot_id() or self.await_host()
        rebooter.go_down(before, boot_id())
        timings = self.session.timing.reboots if self.session and self.session.timing else None
        after = self.await_host(other_than=before, quickest_s=timings.quickest() if timings else 0)
        if timings and not self.waited:
            timings.add(time.monotonic() - started)
        return {"changed": True, "previous_boot_id": before, "boot_id": after}

    def await_host(self, other_than: str | None = None, timeout_s: float | None = None, quickest_s: float = 0) -> str:
        """Wait for the host, and return its boot id. In a session, HostRecovery handles a host that stays silent."""
        session, first_s = self.session, timeout_s or self.settings.reboot_timeout_s
        shares = self._connection.transport == "ssh" and not self.on_windows
        probe = self._sharing_probe(other_than) if shares else self.probe

        def again(seconds: float) -> str:
            self.waited = True
            return Rebooter(probe, seconds).wait_for_boot_id(other_than)

        if session is None or session.run_dir is None:
            return Rebooter(probe, first_s).wait_for_boot_id(other_than)
        if session.is_lost:
            return again(min(first_s, LOST_HOST_S))
        recovery = HostRecovery(
            session.run.path,
            self.host,
            (session.way[0], session.way[1]) if session.way else None,
            first_s,
            self.settings.limits.pause_s,
            self._power_switch(session),
            lambda line: self.tell(line, "yellow"),
        )
        first = Rebooter(probe, first_s, on_silence=recovery.mark_silent)
        found = recovery.wait_or_recover(
            lambda: first.wait_for_boot_id(other_than, quickest_s, direct=shares and not session.way), again
        )
        if self.waited and session.is_open:
            with suppress(OSError):
                session.note(waited=True)
        return found

    def _sharing_probe(self, old_boot: str | None) -> Remote:
        """Return a probe that keeps its ssh connection for the next call, unless that is to the old boot."""

        def probe(command: str, as_root: bool, limit_s: float, connect_s: int | None) -> tuple[int, str]:
            options = f"{self.keep_alive} -o ConnectTimeout={connect_s}"
            try:
                with time_limit(min(limit_s, (connect_s or 0) + LOGIN_S), StuckError()):
                    status, output = self.shell(f"exec {command}", as_root, options)
            except StuckError:
                self.hang_up()
                # A login that is slow, and not dead, gets all the time that is left.
                return self.probe(command, as_root, limit_s, connect_s)
            if status or (old_boot and old_boot in output):
                self.hang_up()
            return status, output

        return probe

    def _power_switch(self, session: HostSession) -> Callable[[], None] | None:
        bmc, identity = self.settings.bmc, session.identity
        if not (bmc and identity and session.is_open and self.settings.reboot_ok):
            return None
        if self.bios_journal.may_be_flashing():
            return None

        def cycle() -> None:
            power.switch(bmc, identity).power_cycle()
            with suppress(OSError):
                session.note(power_cycled=True)

        return cycle

    def _from_powershell(self, operation: str, args: dict[str, Any]) -> Result:
        tools = self.settings.bios_updater if operation == "firmware" else None
        call = operations.prepare(operation, args, self.check_mode, tools)
        with self.reaching_windows(StuckError):
            result = self._from_module(
                "ansible.windows.win_powershell", script.build_arguments(call.request, call.secrets)
            )
        if isinstance(result.get("result"), str):
            return call.reply(result["result"])
        errors = " ".join(str(each.get("output")) for each in result.get("error", []))
        return {"failed": True, "msg": f"its PowerShell gave no answer: {errors or summarise_failure(result)}"}

    def _from_operation(self, operation: str, args: dict[str, Any]) -> Result:
        request = resident.encode_arguments(operation, args)
        return self._from_module("sidelab.fleet._operation", {"name": operation, "request": request})

    def _from_module(self, name: str, args: dict[str, Any]) -> Result:
        with self.ssh_options():
            result = dict(self._execute_module(name, args, task_vars=self.variables))
        # ssh also ends with 255 when the connection breaks after the module has started.
        if result.get("failed") and result.get("rc") == 255:
            raise NoAnswerError("the connection dropped", code="no-answer")
        return result

    def _from_resident_code(self, operation: str, args: dict[str, Any]) -> Result | None:
        """Run an operation from the code that stays on the host.

        Return None if that is not possible. The caller then uses the module, which also reports a failure to start
        Python or to become root.
        """
        session = self.session
        if not (session and session.lock and session.python) or self.check_mode:
            return None
        if operation == "boot_entry":
            home = str(Journal().code)
        elif bool(self._connection.become) == session.always_becomes:
            home = locks.code_folder(session.lock["path"])
        else:
            return None
        command = resident.build_command(session.python, self._compute_environment_string(), home, operation)
        for with_code in (True,) if args.get("state") == "taken" else (False, True):
            status, output = self._feed(command, resident.build_request(operation, args, with_code))
            if result := resident.parse_answer(output):
                return result
            if status == 255:
                raise NoAnswerError("the connection dropped", code="no-answer")
        return None

    def _feed(self, command: str, data: bytes) -> tuple[int, str]:
        if self._is_pipelining_enabled("new"):
            # Ansible ends each command with a `sleep 0`, which only a terminal needs.
            return self.shell(f"exec {command}", as_root=True, stdin=data)
        try:
            path = self.send(lambda local: local.write_bytes(data), "request")
        except HostLostError as error:
            raise NoAnswerError(str(error).removeprefix(UNREACHABLE), code="no-answer") from None
        return self.shell(f"{command} <{shlex.quote(path)}", as_root=True)
