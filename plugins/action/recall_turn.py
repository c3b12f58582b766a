"""For the playbook restore: what the run folders know of a host's last turn."""

from dataclasses import asdict, replace
from typing import Any

from ..adapters.controller import Action, Result, ansible_pid
from ..plugin_utils.fleet import controller
from ..plugin_utils.model.errors import HostRefusedError
from ..plugin_utils.turns import closing
from ..plugin_utils.turns.turn import Turn


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        ours, care = controller.describe(ansible_pid()), self.settings.care
        turns = list(closing.open_turns(self.settings.reports_dir, self.host))
        for lock in (turn.lock for turn in turns if turn.lock and controller.is_alive(turn.controller)):
            raise HostRefusedError(controller.why_held(lock))
        turn = replace(turns[0], controller=ours, lock=None) if turns else Turn(self.host, ours)
        if turns and not self.check_mode:
            closing.as_being_restored(turn, care)
        return {
            "turn": asdict(turn),
            "was_drained": any(each.notes().get("drains", True) for each in turns),
            "hooks": {"undrain": care.undrain and str(care.undrain), "timeout": round(care.hook_s)},
        }
