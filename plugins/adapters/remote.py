"""The base of actions that reach a host which may be rebooting, or gone."""

import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..plugin_utils.rebooting import HostLostError, NoAnswerError, Rebooter
from .controller import Action, Result

# Without keep-alives, a session whose peer has reset hangs for good.
KEEP_ALIVE = "-o ServerAliveInterval=30 -o ServerAliveCountMax=4"
# A probe must not share, or leave behind, a master connection to a system that is going down.
PROBE = "-o ControlPath=none -o ServerAliveInterval=3 -o ServerAliveCountMax=4"
MAX_RECONNECTS = 3


class RemoteAction(Action):
    _requires_connection = True

    def call(self, module: str, args: dict[str, Any], patient: bool = True) -> Result:
        """Run one of our modules. All can be repeated, so a dropped connection is waited out."""
        for attempt in range(MAX_RECONNECTS if patient else 1):
            if attempt:
                self._connection._shell.tmpdir = None
                self.rebooter().wait_for_boot_id()
            try:
                with self.ssh_options(KEEP_ALIVE):
                    result = dict(self._execute_module(f"sidelab.fleet.{module}", args, task_vars=self.variables))
                    self._remove_tmp_path(self._connection._shell.tmpdir)
            except AnsibleConnectionFailure as error:
                problem = plain(error)
                continue
            # ssh also ends with 255 when the connection breaks after the module has started.
            if not (result.get("failed") and result.get("rc") == 255):
                return result
            problem = "the connection dropped"
        raise HostLostError(f"it cannot be reached: {problem}")

    def send(self, write: Callable[[Path], object]) -> str:
        """Make a file and put it on the host, where it lasts until the next module has run. Return its path there."""
        with tempfile.TemporaryDirectory() as scratch, self.ssh_options(KEEP_ALIVE):
            local = Path(scratch, "cargo")
            write(local)
            try:
                folder = self._connection._shell.tmpdir or self._make_tmp_path()
                remote = str(self._connection._shell.join_path(folder, local.name))
                self._transfer_file(str(local), remote)
                self._fixup_perms2([folder, remote])
            except AnsibleConnectionFailure as error:
                raise HostLostError(f"it cannot be reached: {plain(error)}") from None
        return remote

    def rebooter(self) -> Rebooter:
        return Rebooter(self._probe, self.settings.reboot_timeout_s)

    def shell(self, command: str, as_root: bool = False, options: str = KEEP_ALIVE) -> tuple[int, str]:
        try:
            with self.ssh_options(options):
                done = self._low_level_execute_command(command, sudoable=as_root)
        except AnsibleConnectionFailure as error:
            raise NoAnswerError(plain(error)) from None
        return done["rc"], f"{done['stdout']}\n{done['stderr']}"

    def _probe(self, command: str, as_root: bool, limit_s: float, connect_s: int | None) -> tuple[int, str]:
        try:
            with _time_limit(limit_s):
                options = KEEP_ALIVE if connect_s is None else f"{PROBE} -o ConnectTimeout={connect_s}"
                return self.shell(command, as_root, options)
        finally:
            if as_root or self._connection.transport != "ssh":
                # The shared connection would outlive the host's end of it.
                with suppress(AnsibleError):
                    self._connection.reset()

    @contextmanager
    def ssh_options(self, options: str) -> Iterator[None]:
        """ssh takes the first value that it is given, so these go in front."""
        if self._connection.transport != "ssh":
            yield
            return
        original = self._connection.get_option("ssh_args")
        self._connection.set_option("ssh_args", f"{options} {original or ''}")
        try:
            yield
        finally:
            self._connection.set_option("ssh_args", original)


def plain(error: Exception) -> str:
    """Ansible gives the cause first, and ssh gives it last."""
    text = " ".join(str(error).split())
    return text if len(text) <= 600 else f"{text[:400]} ... {text[-200:]}"


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise NoAnswerError("no answer")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
