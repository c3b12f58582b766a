"""Plan one host's apply or revert, or refuse the host."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.axes.registry import describe_config
from ..plugin_utils.common import failures
from ..plugin_utils.common.errors import HostRefusedError, InputError
from ..plugin_utils.run.changing import outcomes, planning
from ..plugin_utils.run.changing.reading import Reading
from ..plugin_utils.run.planning import printout
from ..plugin_utils.run.session.host_session import HostSession


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        session = HostSession(self.host, args["run"]["controller"], args["run"]["path"])
        try:
            return self._plan(session, args)
        except (HostRefusedError, InputError) as error:
            reason = str(error)
            if not self.check_mode:
                session.change(lambda state: state.refusing(reason))
            return {"accepted": False, "printout": printout.describe_refusal(reason)}

    def _plan(self, session: HostSession, args: dict[str, Any]) -> Result:
        settings, run = self.change_settings, args["run"]
        if "failure" in args:
            raise HostRefusedError(failures.explain_failed_survey(args["failure"]), code="not-surveyed")
        if first := args["aliases"].get(self.host):
            raise HostRefusedError(
                f"it is the same machine as {first}. Leave one name out with --limit", code="same-machine"
            )
        if settings.target is None or "facts" not in args["found"]:
            return self._leave(session, "nothing was applied, so there is nothing to revert")
        reading = Reading.from_results(settings.target, args["survey"], args["found"], args.get("bios"))
        if not planning.is_needed(reading, settings):
            return self._leave(session, f"as desired already: {describe_config(reading.target)}")
        inventory = self.read_inventory(run, args.get("python"))
        planned = planning.plan_change(session, run, settings, reading, inventory, self.check_mode)
        # Ansible prints the diff of a changed task. With --check, no later task says that the host would change.
        return {**planned, "changed": True, "diff": planned["diff"] if self._task.diff else []}

    def _leave(self, session: HostSession, reason: str) -> Result:
        if not self.check_mode:
            outcomes.record_done(session.folder, reason)
        return {"accepted": False, "printout": printout.HostPrintout(lines=[reason], trials=0, reboots=0)}
