"""Undo a host's boot entry and bring it to a stock boot, even if the clean-up fails."""

from contextlib import suppress
from typing import Any, NoReturn

from ..module_utils import cmdline
from ..module_utils.lifecycle import Event, Undone, return_to_stock
from ..module_utils.locks import LockLostError
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import NoAnswerError, RebootError
from ..plugin_utils.common.failures import summarise_failure

# A disk that hangs must not keep the host in its trial's boot.
LIMIT_S = 600
PROBE_S = 60


class ActionModule(RemoteAction):
    _changed = False
    _boot_id: str | None = None

    def act(self, args: dict[str, Any]) -> Result:
        if self.session and not self.session.is_lost and not self.check_mode:
            with suppress(OSError):
                self.session.advance(Event.RESTORE)
        # While the BIOS differs, even a boot of the stock entry may be weakened.
        keep_guards = self.bios_journal.exists()
        if args.get("before_bios") or self.bios_journal.may_be_flashing():
            problem = self._undo(keep_guards).problem if keep_guards else None
        elif not self.settings.reboot_ok and self._runs_a_trial():
            self._stay_in_trial()
        else:
            problem = return_to_stock(lambda: self._undo(keep_guards), self._reboot)
        if problem and not args.get("before_bios"):
            self.tell(f"{self.host}: WARNING: its boot files could not be cleaned up: {problem}", "yellow")
        return {"changed": self._changed}

    def _stay_in_trial(self) -> NoReturn:
        """Disarm the entry and fail, without a reboot. Services stay off until the next boot, which is stock."""
        self._undo(keep_guards=True)
        raise RebootError(
            f"{self.why_no_reboot()}. It still runs a trial's boot, with its services off. "
            "The run's watchdog reboots it into stock once sidelab_lease has passed",
            code="no-consent",
        )

    def _undo(self, keep_guards: bool) -> Undone:
        result = self.call("boot_entry", {"state": "absent", "keep_guards": keep_guards}, limit_s=LIMIT_S)
        if result.get("lock_lost"):
            raise LockLostError(summarise_failure(result), code="lock-lost")
        self._changed |= bool(result.get("changed"))
        self._boot_id = result.get("boot_id")
        if self.session and self.session.is_lost and not self.check_mode:
            # It has answered, so it gets its full time again.
            with suppress(OSError):
                self.session.advance(Event.RESTORE)
        needs_reboot = result["in_trial_boot"] if "in_trial_boot" in result else self._runs_a_trial()
        return Undone(needs_reboot, summarise_failure(result) if result.get("failed") else None)

    def _runs_a_trial(self) -> bool:
        """Tell whether this is a trial's boot, using only the shell, for when our code cannot run.

        On Windows the answer is no, because a reboot would repeat the registry values that were not put back.
        """
        with suppress(NoAnswerError):
            asking = f"grep -qF {cmdline.TRIAL_OPTION}= /proc/cmdline"
            return not self.on_windows and self.probe(asking, False, PROBE_S, None)[0] == 0
        return False

    def _reboot(self) -> None:
        self._changed = True
        self.reboot(self._boot_id)
