"""Store and print a fleet's audit, and fail if any host is not as desired."""

from typing import Any

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.report.audit_metrics import write_audit
from ..plugin_utils.run.changing import auditing
from ..plugin_utils.run.planning import validate_run
from ..plugin_utils.store import audit
from ..plugin_utils.store.run_folder import now


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        checked = self.read_from_every_host(args["checked"])
        validate_run.require_valid_settings(checked)
        validate_run.require_desired(checked)
        results = [each["audit"] for each in self.read_from_every_host(args["audited"]).values() if "audit" in each]
        found = audit.Audit(now(), [*map(audit.HostAudit.from_stored, results)])
        if not self.check_mode:
            found.write(self.settings.reports_dir / audit.FOLDER)
            write_audit(found, self.settings.reports_dir / audit.FOLDER)
        self.say(f"\n{auditing.describe_audit(found)}\n")
        if failure := auditing.describe_failure(found):
            raise InputError(failure, code="drift")
        return {}
