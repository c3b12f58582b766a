"""Record how a host was left, and let go of it if it is stock."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..adapters.controller import Result
from ..adapters.remote import RemoteAction
from ..module_utils.lifecycle import Phase
from ..plugin_utils.planning.failures import failure_text
from ..plugin_utils.rebooting import HostLostError
from ..plugin_utils.turns import closing, recalling, trials
from ..plugin_utils.turns.turn import Turn

DONE = {"progress": {"done": True}}


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        turn = self.own_turn()
        if self.check_mode:
            return {}
        if "stopped_by" in args:
            reason = failure_text(args["stopped_by"])
            if turn.drain and turn.state.phase is Phase.LOCKED:
                reason = f"sidelab_drain failed: {reason}"
            self.tell(trials.stop(turn, reason, args["stopped_by"].get("lost")), "red")
            return {"progress": {"doing": "(restoring)"}}
        if "failure" in args:
            # Its lock stays, and runs out: that is what takes a host back which we could not.
            self.tell(closing.record_failure(turn, args["failure"]), "red")
            return DONE
        if args.get("returning"):
            if turn.owes_undrain and not turn.undrain:
                return {"failed": True, "still_drained": True, "msg": closing.NO_HOOK}
            closing.expect_hook(turn, self.settings.care)
            return {"progress": {"doing": "(returning to service)"}}
        self._release(turn, args.get("of_every_run", False))
        return DONE

    def _release(self, turn: Turn, of_every_run: bool) -> None:
        closing.record_return(turn)
        for each in list(recalling.find_open_turns(self.settings.reports_dir, self.host)) if of_every_run else []:
            closing.record_restored(replace(each, controller=turn.controller))
        if of_every_run and turn.run_dir:
            closing.give_up_run(turn)
        # A lock that stays behind runs out by itself.
        with suppress(HostLostError):
            self.call("lock", {"state": "absent"}, patient=False)
        self.tell(f"{self.host}: proven to be in its stock state")
