"""Write the fleet's survey and print it, and only then fail if a host is missing from it."""

from typing import Any

from ..module_utils.observe.state import boot_id
from ..plugin_utils.ansible import inventory
from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.failures import summarise_failure
from ..plugin_utils.common.text import one_line, some
from ..plugin_utils.results.decisions import census


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        # Imported here so that pandas is not in every worker that Ansible forks.
        from ..plugin_utils.report import census as output

        hosts = self.read_from_every_host(args["surveyed"])
        surveys = {host: found["survey"] for host, found in hosts.items() if "survey" in found}
        failures = {host: summarise_failure(found["failure"]) for host, found in hosts.items() if "failure" in found}
        taken = census.take(surveys, failures, boot_id(), inventory.read_pool_names(self.variables))
        folder = None if self.check_mode else self.settings.reports_dir / "survey"
        if folder:
            output.write(taken, folder)
        self.say(output.render_printout(taken, folder))
        result: Result = {"changed": folder is not None}
        if taken.missing:
            result |= {"failed": True, "msg": one_line(f"The survey is incomplete: it lacks {some([*taken.missing])}.")}
        return result
