"""Wait until the host may leave service, and lock it. A host that does not start is left untouched."""

from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..plugin_utils.fleet import controller, limits
from ..plugin_utils.model.errors import HostRefusedError, InputError
from ..plugin_utils.planning import planner, safeguards
from ..plugin_utils.planning.failures import failure_text
from ..plugin_utils.rebooting import HostLostError
from ..plugin_utils.turns import closing, queueing, trials
from ..plugin_utils.turns.turn import Turn

# It answered when it was planned, and we have not rebooted it.
PATIENCE_S = 60
NO_TURN = {"go": False, "progress": {"done": True}}


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        turn = self.own_turn()
        try:
            return self._open(turn, turn.is_open, args)
        except (HostRefusedError, HostLostError, InputError, OSError) as error:
            self.tell(closing.record_not_begun(turn, str(error), isinstance(error, HostLostError)), "red")
            return NO_TURN

    def _open(self, turn: Turn, interrupted: bool, args: dict[str, Any]) -> Result:
        if not (args["has_work"] or interrupted):
            turn.change(lambda state: state.stopping(""))
            return NO_TURN
        care, hosts = self.settings.care, len(self.variables["ansible_play_hosts_all"])
        most_out = limits.limits_for(turn.likes, args["like_hosts"], care, hosts)
        if reason := queueing.await_place(turn, care, most_out, self.variables["ansible_play_hosts"], self.tell):
            turn.change(lambda state: state.stopping(f"not started, as {reason}"))
            self.tell(f"{self.host}: did not start: {reason}", "yellow")
            return NO_TURN
        # An interrupted host may run a trial's boot, and its watchdog must not be put off for as long as a hook.
        found = self._lock(busy_s=0 if interrupted else care.hook_s)
        if not interrupted:
            try:
                self._require_as_planned(turn, found)
            except HostRefusedError:
                self.call("lock", {"state": "absent"})
                raise
        turn.run.keep_reserve()
        unfinished = trials.unfinished(turn)
        queueing.enter(turn, care)
        return {"go": True, "unfinished": unfinished, "progress": {"doing": "(preparing)"}}

    def _require_as_planned(self, turn: Turn, found: Result) -> None:
        """Hours may have passed since its survey."""
        if found["touched"]:
            raise HostRefusedError(planner.LEFT_BY_A_RUN)
        if turn.kind and not turn.drain:
            safeguards.require_no_guests(self.settings.care, found["guests"])

    def _lock(self, busy_s: float) -> Result:
        dead: list[str] = []
        for _ in range(2):
            result = self._take({"state": "taken", "dead": dead, "busy_s": busy_s})
            if result.get("failed"):
                raise HostRefusedError(f"it cannot be locked: {failure_text(result)}")
            if not result["in_the_way"]:
                return result
            dead = [
                lock["holder"]["id"] for lock in result["in_the_way"] if controller.is_alive(lock["holder"]) is False
            ]
        raise HostRefusedError(controller.why_held(result["in_the_way"][0]))

    def _take(self, request: dict[str, Any]) -> Result:
        try:
            return self.call("lock", request, patient=False, limit_s=self.settings.reboot_timeout_s + PATIENCE_S)
        except HostLostError:
            self.await_host(timeout_s=min(PATIENCE_S, self.settings.reboot_timeout_s))
            return self.call("lock", request, patient=False)
