"""A reboot made of plain shell commands, and a wait with one deadline."""

import re
import time
from collections.abc import Callable
from typing import Protocol

from ...module_utils.watchdog import REBOOT
from ..common.errors import HostLostError, NoAnswerError, RebootError

READ_BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
# The interval between polls grows while a boot takes longer.
POLL_S, SLOWEST_POLL_S = 0.5, 5.0
# The first poll waits for this share of the quickest reboot seen, because each poll costs an ssh process.
UNASKED_SHARE = 0.7
_BOOT_ID = re.compile(r"^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\s*$", re.MULTILINE)


class Remote(Protocol):
    def __call__(self, command: str, as_root: bool, limit_s: float, connect_s: int | None) -> tuple[int, str]:
        """Return a command's exit status and output, or raise NoAnswerError.

        With `connect_s`, use a connection of its own that must open within so many seconds.
        """


class Rebooter:
    def __init__(
        self,
        remote: Remote,
        timeout_s: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
        on_silence: Callable[[], None] | None = None,
    ) -> None:
        """Start the deadline. `on_silence` is called when a quarter of the time has passed without an answer."""
        self._remote, self._clock, self._sleep, self._on_silence = remote, clock, sleep, on_silence
        self._timeout_s = timeout_s
        self._deadline = clock() + timeout_s

    def current_boot_id(self) -> str | None:
        return self._boot_id(None)

    def go_down(self, before: str, controller_boot_id: str | None) -> None:
        if before == controller_boot_id:
            raise RebootError(
                "it is the machine that runs this playbook, which is never rebooted", code="is-controller"
            )
        try:
            status, output = self._remote(REBOOT, True, self._left(), None)
        except NoAnswerError:
            pass  # going down may take the connection with it
        else:
            # 255 is ssh's own status, and above 128 the shutdown has killed the shell.
            if 0 < status <= 128:
                raise RebootError(f"the reboot command failed: {' '.join(output.split())}", code="reboot-failed")

    def wait_for_boot_id(self, other_than: str | None = None, quickest_s: float = 0, direct: bool = False) -> str:
        """Poll until the host reports a well-formed boot id. A host that is going down prints errors, or nothing.

        `quickest_s` is the shortest reboot seen on this kind of host. `direct` means that there is no jump host, so a
        connection opens at once if it opens at all.
        """
        self._sleep(min(UNASKED_SHARE * quickest_s, self._timeout_s / 2))
        while True:
            # TCP backs off, so a long connect timeout notices a host late. The timeout grows, to allow for slow paths.
            asked, waited = self._clock(), self._waited()
            found = self._boot_id(connect_s=max(1 if direct else 3, round(waited / 10)))
            if found and found != other_than:
                return found
            if self._on_silence and not found and waited > self._timeout_s / 4:
                self._on_silence()
                self._on_silence = None
            pause_s = max(0.0, asked + min(max(POLL_S, waited / 50), SLOWEST_POLL_S) - self._clock())
            if self._clock() + pause_s >= self._deadline:
                break
            self._sleep(pause_s)
        if found:
            raise RebootError(
                f"it still runs the old boot {self._timeout_s:g} s after it was told to reboot", code="not-rebooted"
            )
        raise HostLostError(f"it did not answer within {self._timeout_s:g} s (sidelab_reboot_timeout)", code="timeout")

    def _boot_id(self, connect_s: int | None) -> str | None:
        try:
            found = _BOOT_ID.search(self._remote(READ_BOOT_ID, False, self._left(), connect_s)[1])
        except NoAnswerError:
            return None
        return found[1] if found else None

    def _waited(self) -> float:
        return self._timeout_s - (self._deadline - self._clock())

    def _left(self) -> float:
        # The last poll also needs time for an answer.
        return max(self._deadline - self._clock(), 10.0)
