"""For the playbook restore: what the run folders know of a host's last turn."""

from dataclasses import asdict, replace
from typing import Any

from ..adapters.controller import Action, Result, ansible_pid
from ..plugin_utils.fleet import controller
from ..plugin_utils.model.errors import HostRefusedError
from ..plugin_utils.turns import recalling
from ..plugin_utils.turns.turn import Turn


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        ours, care = args.get("controller") or controller.describe(ansible_pid()), self.settings.care
        turns = list(recalling.find_open_turns(self.settings.reports_dir, self.host))
        running = [turn.lock for turn in turns if turn.lock and controller.is_alive(turn.controller)]
        if running and not self.settings.take_lock:
            raise HostRefusedError(controller.why_held(running[0]))
        turn = replace(turns[0], controller=ours, lock=None) if turns else Turn(self.host, ours)
        turn = recalling.with_hooks(turn, care, recalling.find_draining(turns))
        # Without a record, only a lock on the host shows that a run has taken it out of service.
        return {
            "turn": asdict(turn if turns else replace(turn, owes_undrain=False)),
            "stock": None if self.settings.accept_changes else recalling.find_stock(turns),
            "hook_timeout": round(care.hook_s),
        }
