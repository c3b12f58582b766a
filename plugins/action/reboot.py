"""Reboot a host through its firmware and boot loader, and wait for a new boot."""

from contextlib import suppress
from typing import Any

from ..module_utils import watchdog
from ..module_utils.lifecycle import Event, Phase
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import LOGIN_S, RemoteAction
from ..plugin_utils.common.errors import NoAnswerError


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        result = self.reboot(args.get("from_boot"))
        if self.session and self.session.state.phase is Phase.ARMED and not self.check_mode:
            self.session.advance(Event.START_TRIAL)
            if self.session.starts_watchdog:
                with suppress(NoAnswerError):
                    self.probe(f"( {watchdog.START} )", True, LOGIN_S, None)
        return result
