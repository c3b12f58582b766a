"""Wait until the host may leave service, and lock it. A host that does not start is left untouched."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostLostError, HostRefusedError, InputError
from ..plugin_utils.common.failures import summarise_failure
from ..plugin_utils.run.fleet import concurrency
from ..plugin_utils.run.planning import planner, validate_host
from ..plugin_utils.run.session import closing, looking, queueing, trials
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.store import controller, schedule

# A short wait is enough: the host answered when it was planned, and we have not rebooted it.
PATIENCE_S = 60
NO_SESSION = {"go": False, "progress": {"done": True}}


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session = self.own_session()
        try:
            return self._open(session, session.is_open, args)
        except (HostRefusedError, HostLostError, InputError, OSError) as error:
            self.tell(closing.record_not_begun(session, str(error), isinstance(error, HostLostError)), "red")
            return NO_SESSION

    def _open(self, session: HostSession, interrupted: bool, args: dict[str, Any]) -> Result:
        plan = looking.assign_rounds(session.run, self.host, args["seed"])
        steps = schedule.count_most_trials(plan, session.folder)
        if not (steps or plan.precision or interrupted):
            session.change(lambda state: state.stopping(""))
            return NO_SESSION
        limits = self.settings.limits
        most_out = concurrency.compute_limits(session.likes, args["like_hosts"], limits, args["hosts"])
        if reason := queueing.await_place(session, limits, most_out, self.variables["ansible_play_hosts"], self.tell):
            session.change(lambda state: state.stopping(f"not started, as {reason}"))
            self.tell(f"{self.host}: did not start: {reason}", "yellow")
            return NO_SESSION
        # An interrupted host may be in a trial's boot, so its watchdog must not be delayed by a hook's timeout.
        found = self._lock(busy_s=0 if interrupted else limits.hook_s)
        if not interrupted:
            try:
                self._require_as_planned(session, found)
            except HostRefusedError:
                self.call("lock", {"state": "absent"})
                raise
        session.run.keep_reserve()
        unfinished = trials.find_unfinished(session)
        queueing.record_locked(session, limits)
        return {"go": True, "steps": steps, "unfinished": unfinished, "progress": {"doing": "(preparing)"}}

    def _require_as_planned(self, session: HostSession, found: Result) -> None:
        """Check the host again, because hours may have passed since its survey."""
        if found["touched"]:
            raise HostRefusedError(planner.LEFT_BY_A_RUN, code="left-by-a-run")
        if session.kind and not session.drain:
            validate_host.require_no_guests(self.settings.limits, found["guests"])

    def _lock(self, busy_s: float) -> Result:
        dead: list[str] = []
        for _ in range(2):
            result = self._take({"state": "taken", "dead": dead, "busy_s": busy_s})
            if result.get("failed"):
                raise HostRefusedError(
                    f"it cannot be locked: {summarise_failure(result)}", code=result.get("code", "cannot-lock")
                )
            if not result["in_the_way"]:
                return result
            dead = [
                lock["holder"]["id"] for lock in result["in_the_way"] if controller.is_alive(lock["holder"]) is False
            ]
        raise HostRefusedError(controller.explain_lock(result["in_the_way"][0]), code="locked")

    def _take(self, request: dict[str, Any]) -> Result:
        try:
            return self.call("lock", request, patient=False, limit_s=self.settings.reboot_timeout_s + PATIENCE_S)
        except HostLostError:
            self.await_host(timeout_s=min(PATIENCE_S, self.settings.reboot_timeout_s))
            return self.call("lock", request, patient=False)
