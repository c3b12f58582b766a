"""Compare what was read from one host with its sidelab_desired."""

from dataclasses import asdict
from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.axes.registry import describe_config
from ..plugin_utils.common import failures
from ..plugin_utils.run.changing import auditing
from ..plugin_utils.run.changing.reading import Reading
from ..plugin_utils.store.audit import HostAudit


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        settings = self.change_settings
        if (target := settings.target) is None:
            return {}
        if "failure" in args:
            problem = failures.explain_failed_survey(args["failure"])
            return {
                "audit": asdict(HostAudit(self.host, settings.pool or "", describe_config(target), problem=problem))
            }
        reading = Reading.from_results(target, args["survey"], args["found"], args.get("bios"))
        return {"audit": asdict(auditing.audit_host(self.host, target, reading, settings, self.check_mode))}
