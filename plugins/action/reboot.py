"""Reboot a host through its firmware and boot loader, and wait for a new boot."""

from contextlib import suppress
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import LOGIN_S, RemoteAction
from ..module_utils import watchdog
from ..module_utils.lifecycle import Event, Phase
from ..plugin_utils.rebooting import NoAnswerError


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        result = self.reboot(args.get("from_boot"))
        if self.turn and self.turn.state.phase is Phase.ARMED and not self.check_mode:
            self.turn.advance(Event.START_TRIAL)
            if self.turn.starts_watchdog:
                with suppress(NoAnswerError):
                    self.probe(f"( {watchdog.START} )", True, LOGIN_S, None)
        return result
