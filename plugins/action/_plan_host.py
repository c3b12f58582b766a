"""Make and store one host's plan, or its refusal."""

from typing import Any, cast

from ..module_utils.records.survey import Survey
from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common import failures
from ..plugin_utils.common.errors import HostRefusedError, InputError
from ..plugin_utils.run.planning import printout, provisions
from ..plugin_utils.run.planning.latest import NoCandidateError
from ..plugin_utils.run.planning.validate_host import HostLockedError
from ..plugin_utils.run.session import preparing
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.run.session.opening import OpenRun


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        run: OpenRun = args["run"]
        if holder := run["taken"].get(self.host):
            return {"accepted": False, "printout": printout.describe_refusal(f"{holder} is working on it already")}
        session = HostSession(self.host, run["controller"], run["path"])
        try:
            if args.get("failure"):
                raise HostRefusedError(
                    failures.explain_failed_survey(args["failure"]), code=args["failure"].get("code", "not-surveyed")
                )
            survey, first_name = cast(Survey, dict(args["survey"])), args["aliases"].get(self.host)
            if first_name and self._asks_the_same(first_name, args["checked"]):
                return {"accepted": False, "printout": printout.describe_alias(first_name)}
            if self.settings.sets_bios:
                survey["bios"] = args["bios"]
            # An alias is planned too, so that the user also learns what would stop a separate run of it.
            dry_run = self.check_mode or bool(first_name)
            planned = preparing.prepare_session(
                self.host, run, self.settings, survey, self.read_inventory(run, args.get("python")), dry_run
            )
            if first_name:
                raise HostRefusedError(
                    f"it is the same machine as {first_name}, with other configs or workloads. "
                    "Measure it in a run of its own",
                    code="same-machine",
                )
            planned["printout"]["lines"] += self._describe_generators()
            return dict(planned)
        except NoCandidateError as error:
            if not (self.check_mode or first_name):
                preparing.record_no_candidate(session, survey, str(error))
            return {"accepted": False, "printout": printout.describe_no_candidate(str(error))}
        except (HostRefusedError, InputError) as error:
            return self._refuse(session, error, args.get("failure"))

    def _refuse(self, session: HostSession, error: Exception, failure: Result | None) -> Result:
        is_anothers = isinstance(error, HostLockedError) and session.is_open
        if not (self.check_mode or is_anothers):
            session.change(lambda state: state.refusing(str(error)))
            if session.is_open and failure and failure.get("lost"):
                session.change(lambda state: state.giving_up(str(error), unreachable=True))
        restores = session.is_open and not is_anothers and not (failure and failure.get("lost"))
        return {"accepted": False, "interrupted": restores, "printout": printout.describe_refusal(str(error), restores)}

    def _describe_generators(self) -> list[str]:
        """Say what the role `workloads` has found to be missing on this host's load generators."""
        packages: dict[str, set[str]] = {}
        for each in (self.variable("__workloads_installs") or {}).values():
            packages.setdefault(each["host"], set()).update(each["packages"])
        return [
            f"on {host}, installs, and leaves installed: {provisions.describe_installing(sorted(names), self.settings)}"
            for host, names in packages.items()
        ]

    def _asks_the_same(self, name: str, checked: str) -> bool:
        ours, theirs = (self.variables["hostvars"][host][checked]["request"] for host in (self.host, name))
        return bool(ours == theirs)
