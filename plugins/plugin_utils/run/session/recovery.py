"""Recover a host that does not come back in time: pause during an outage, or else power-cycle it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...axes.bios.device import FirmwareError
from ...common.clock import format_duration
from ...common.errors import HostLostError
from ..fleet import fleet_state, jump_hosts

# How often a pause checks whether the outage is over.
POLL_S = 10
# Waits so many seconds for the host, and returns its boot id or raises HostLostError.
Wait = Callable[[float], str]


@dataclass
class HostRecovery:
    run: Path
    host: str
    # The first jump host's name and port.
    jump_host: tuple[str, int] | None
    timeout_s: float
    pause_s: float
    # None for a host without a BMC, or without consent.
    power_cycle: Callable[[], None] | None
    say: Callable[[str], None]
    _flagged: bool = False

    def mark_silent(self) -> None:
        """Mark the host as silent. This happens well before the timeout, so that an outage is seen in time."""
        self._flag(silent=True, paused=False)

    def wait_or_recover(self, first: Callable[[], str], again: Wait) -> str:
        """Wait with `first`, and recover the host if that fails. Return its boot id."""
        found = self._wait_or_recover(first, again)
        if self._flagged:
            self._flag(silent=False, paused=False)
        return found

    def _wait_or_recover(self, first: Callable[[], str], again: Wait) -> str:
        try:
            return first()
        except HostLostError as error:
            lost = error
        self.mark_silent()
        while cause := self._outage():
            if found := self._pause(cause, again):
                return found
            self.mark_silent()
            # The outage is over, so the host gets its full timeout again.
            with suppress(HostLostError):
                return again(self.timeout_s)
        if self.power_cycle is None:
            raise lost
        self.say(f"{self.host}: {lost}; power-cycling it")
        try:
            self.power_cycle()
        except FirmwareError as error:
            raise HostLostError(f"{lost}, and could not be power-cycled: {error}", code="power-cycle-failed") from None
        try:
            return again(self.timeout_s)
        except HostLostError:
            raise HostLostError(f"{lost}, nor after a power cycle", code="timeout") from None

    def _pause(self, cause: str, again: Wait) -> str | None:
        """Wait during an outage. Return the boot id, or None if the outage ends and the host is still silent."""
        self.say(f"{self.host}: PAUSED for up to {format_duration(self.pause_s)}: {cause}. Nothing is power-cycled")
        self._flag(silent=True, paused=True)
        while self.pause_s > 0:
            started = time.monotonic()
            with suppress(HostLostError):
                return again(min(self.pause_s, POLL_S))
            self.pause_s -= time.monotonic() - started
            if self.pause_s > 0 and not self._outage():
                return None
        raise HostLostError(
            f"{cause}, and the pause (sidelab_pause) has run out. It was not power-cycled", code="outage"
        )

    def _outage(self) -> str | None:
        if self.jump_host and not jump_hosts.is_answering(*self.jump_host):
            return f"its jump host {self.jump_host[0]}:{self.jump_host[1]} does not answer"
        with fleet_state.lock_state(self.run) as fleet:
            given_up = [name for name, state in fleet.read_states(self.run).items() if state.problem]
            return "most hosts that are out of service fell silent together" if fleet.is_outage(given_up) else None

    def _flag(self, silent: bool, paused: bool) -> None:
        self._flagged = True
        with suppress(OSError), fleet_state.lock_state(self.run) as fleet:
            if entry := fleet.places.get(self.host):
                entry.silent, entry.paused = silent, paused
