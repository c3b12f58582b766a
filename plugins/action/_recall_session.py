"""For the playbook restore: read a host's last session from the run folders."""

from dataclasses import asdict, replace
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result, ansible_pid
from ..plugin_utils.common.errors import HostRefusedError
from ..plugin_utils.run.session import recalling
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.store import controller


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        ours, limits = args.get("controller") or controller.describe(ansible_pid()), self.settings.limits
        sessions = list(recalling.find_open_sessions(self.settings.reports_dir, self.host))
        running = [session.lock for session in sessions if session.lock and controller.is_alive(session.controller)]
        if running and not self.settings.take_lock:
            raise HostRefusedError(controller.explain_running(running[0]["holder"]), code="locked")
        session = replace(sessions[0], controller=ours, lock=None) if sessions else HostSession(self.host, ours)
        session = recalling.choose_hooks(session, limits, recalling.find_draining(sessions))
        # Without a record, only a lock on the host shows that a run has taken it out of service.
        return {
            "session": asdict(session if sessions else replace(session, owes_undrain=False)),
            "stock": None if self.settings.accept_changes else recalling.find_stock(sessions),
            "hook_timeout": round(limits.hook_s),
        }
