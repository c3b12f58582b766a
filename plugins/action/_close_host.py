"""Record how a host was left, and unlock it if it is stock."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..module_utils.lifecycle import Phase
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostLostError
from ..plugin_utils.common.failures import summarise_failure
from ..plugin_utils.run.session import closing, recalling, trials
from ..plugin_utils.run.session.host_session import HostSession

DONE = {"progress": {"done": True}}


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session = self.own_session()
        if self.check_mode:
            return {}
        if "stopped_by" in args:
            reason = summarise_failure(args["stopped_by"])
            if session.drain and session.state.phase is Phase.LOCKED:
                reason = f"sidelab_drain failed: {reason}"
            self.tell(trials.stop_trials(session, reason, args["stopped_by"].get("lost")), "red")
            return {"progress": {"doing": "(restoring)"}}
        if "failure" in args:
            # The lock stays and expires. The host's watchdog then returns it to stock.
            self.tell(closing.record_failure(session, args["failure"]), "red")
            return DONE
        if args.get("returning"):
            if session.owes_undrain and not session.undrain:
                return {"failed": True, "still_drained": True, "msg": closing.NO_HOOK}
            closing.expect_hook(session, self.settings.limits)
            return {"progress": {"doing": "(returning to service)"}}
        self._release(session, args.get("of_every_run", False))
        return DONE

    def _release(self, session: HostSession, of_every_run: bool) -> None:
        is_changed = session.notes().get("written")
        closing.record_return(session)
        for each in list(recalling.find_open_sessions(self.settings.reports_dir, self.host)) if of_every_run else []:
            closing.record_restored(replace(each, controller=session.controller))
        if of_every_run and session.run_dir:
            closing.give_up_run(session)
        # A lock that stays behind runs out by itself.
        with suppress(HostLostError):
            self.call("lock", {"state": "absent"}, patient=False)
        self.tell(f"{self.host}: {'back in service' if is_changed else 'proven to be in its stock state'}")
