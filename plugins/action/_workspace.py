"""Send the workloads' files to a host and prepare them, or remove them."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.workloads import WorkloadAction
from ..plugin_utils.workloads import shipping


class ActionModule(WorkloadAction):
    def act(self, args: dict[str, Any]) -> Result:
        result = self._change({"parent": (self.session and self.session.work_dir) or self.settings.work_dir, **args})
        for warning in result.pop("warnings", []):
            self.tell(f"{self.host}: WARNING: {warning}", "yellow")
        return result

    def _change(self, args: dict[str, Any]) -> Result:
        if self.check_mode:
            return {"skipped": True, "msg": "check mode sends no files"}
        if args.get("state") == "absent" and "load_of" not in args:
            return self.call("workspace", args)
        workloads = self.workloads(args)
        if args.get("state") == "absent":
            return self.call("workspace", args, patient=False)
        pack = shipping.pack_zip if self.on_windows else shipping.pack
        archive = self.send(lambda path: pack(workloads, path))
        return self.call("workspace", {**args, **self.job_arguments(workloads), "archive": archive})
