"""Shell commands and files over Ansible's connection, to a host that may be rebooting, or gone."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.alarm import alarm
from ..common.errors import HostLostError, NoAnswerError
from ..run.windows import script
from .controller import Action

# A probe must not share, or leave behind, a master connection to a system that is going down.
PROBE = "-o ControlPath=none -o ServerAliveInterval=3 -o ServerAliveCountMax=4"
UNREACHABLE = "it cannot be reached: "


class ConnectedAction(Action):
    _requires_connection = True

    @property
    def keep_alive(self) -> str:
        """The ssh options that notice a reset host within a quarter of the timeout. Without them, ssh hangs."""
        interval_s = min(30, max(2, round(self.settings.reboot_timeout_s / 16)))
        return f"-o ServerAliveInterval={interval_s} -o ServerAliveCountMax=4"

    def shell(
        self, command: str, as_root: bool = False, options: str | None = None, stdin: bytes | None = None
    ) -> tuple[int, str]:
        """Run a command, and return its exit status and output. `as_root` only lets the task's `become` apply."""
        try:
            with self.ssh_options(options):
                done = self._low_level_execute_command(command, sudoable=as_root, in_data=stdin)
        except AnsibleConnectionFailure as error:
            raise NoAnswerError(shorten_error(error), code="no-answer") from None
        return done["rc"], f"{done['stdout']}\n{done['stderr']}"

    def send(self, write: Callable[[Path], object], name: str = "payload") -> str:
        """Make a file and put it on the host. Return its path there."""
        with tempfile.TemporaryDirectory() as scratch:
            local = Path(scratch, name)
            write(local)
            return self.upload(local, name)

    def upload(self, local: Path, name: str) -> str:
        """Copy a file to the host, and return its path there. It is removed when the next call ends."""
        try:
            with self.ssh_options(), self.reaching_windows():
                folder = self._connection._shell.tmpdir or self._make_tmp_path()
                remote = str(self._connection._shell.join_path(folder, name))
                self._transfer_file(str(local), remote)
                self._fixup_perms2([folder, remote])
        except (AnsibleConnectionFailure, NoAnswerError) as error:
            raise unreachable(shorten_error(error)) from None
        return remote

    def probe(self, command: str, as_root: bool, limit_s: float, connect_s: int | None) -> tuple[int, str]:
        if self.on_windows:
            command = script.translate_command(command, over_ssh=self._connection.transport == "ssh")
        try:
            with time_limit(limit_s, NoAnswerError("no answer", code="no-answer")), self.reaching_windows():
                return self.shell(
                    command, as_root, None if connect_s is None else f"{PROBE} -o ConnectTimeout={connect_s}"
                )
        finally:
            if as_root or self._connection.transport != "ssh":
                # The shared connection would outlive the host's end of it.
                self.hang_up()

    def hang_up(self) -> None:
        with suppress(AnsibleError, NoAnswerError), self.reaching_windows():
            self._connection.reset()

    @contextmanager
    def reaching_windows(self, *own_errors: type[Exception]) -> Iterator[None]:
        """On Windows, raise NoAnswerError for any error. WinRM and PSRP raise many kinds when a host goes down."""
        if not self.on_windows:
            yield
            return
        # The login is an administrator already, and the roles' default of sudo means nothing there.
        self._connection.become = None
        try:
            yield
        except Exception as error:
            raise (
                error if isinstance(error, own_errors) else NoAnswerError(shorten_error(error), code="no-answer")
            ) from None

    @contextmanager
    def ssh_options(self, options: str | None = None) -> Iterator[None]:
        """Add ssh options for a while. They go in front, because ssh uses the first value that it is given."""
        if self._connection.transport != "ssh":
            yield
            return
        original = self._connection.get_option("ssh_args")
        self._connection.set_option("ssh_args", f"{options or self.keep_alive} {original or ''}")
        try:
            yield
        finally:
            self._connection.set_option("ssh_args", original)


def unreachable(problem: object) -> HostLostError:
    return HostLostError(f"{UNREACHABLE}{problem}", code="unreachable")


def shorten_error(error: Exception) -> str:
    """Return an error as one short line. Keep both ends: Ansible gives the cause first, and ssh gives it last."""
    text = " ".join(str(error).split())
    return text if len(text) <= 600 else f"{text[:400]} ... {text[-200:]}"


@contextmanager
def time_limit(seconds: float, error: Exception) -> Iterator[None]:
    def expire() -> None:
        raise error

    with alarm(seconds, expire):
        yield
