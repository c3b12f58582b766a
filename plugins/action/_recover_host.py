"""For the playbook restore: wait for a host that stopped answering in a run, and power-cycle it if needed."""

from contextlib import suppress
from typing import Any

from ..module_utils.lifecycle import Event
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostRefusedError
from ..plugin_utils.store import controller


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session = self.session
        if not (session and session.is_open) or self.check_mode:
            return {}
        state = session.state
        # Its lock cannot be read, and it may only be rebooting for a run on another machine.
        may_be_running = state.controller and not state.problem and controller.is_alive(state.controller) is None
        if may_be_running and not self.settings.take_lock:
            holder = controller.name_holder(controller.make_holder(state.controller, name=session.run.path.name))
            raise HostRefusedError(
                f"it does not answer, and {holder} may still be running. {controller.TAKE_LOCK}", code="locked"
            )
        # A host that was lost gets its full time again.
        with suppress(OSError):
            session.take_over(Event.RESTORE)
        self.await_host()
        return {}
