"""The workspace module, with the workloads' files packed and sent by the controller."""

import tempfile
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..adapters.controller import Result
from ..adapters.remote import KEEP_ALIVE, RemoteAction, plain
from ..plugin_utils.rebooting import HostLostError
from ..plugin_utils.workloads import shipping
from ..plugin_utils.workloads.workload import Workload


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        stored = args.pop("workloads", None)
        args.setdefault("parent", self.settings.work_dir)
        if self.check_mode:
            return {"skipped": True, "msg": "check mode sends no files"}
        if args.get("state") != "absent":
            args["archive"] = self._send([*map(Workload.from_stored, stored)] if stored else self.settings.workloads)
        return self.call("workspace", args, patient=args.get("state") == "absent")

    def _send(self, workloads: list[Workload]) -> str:
        with tempfile.TemporaryDirectory() as scratch, self.ssh_options(KEEP_ALIVE):
            archive = Path(scratch, "workloads.tar")
            shipping.pack(workloads, archive)
            try:
                folder = self._connection._shell.tmpdir or self._make_tmp_path()
                remote = str(self._connection._shell.join_path(folder, archive.name))
                self._transfer_file(str(archive), remote)
                self._fixup_perms2([folder, remote])
            except AnsibleConnectionFailure as error:
                raise HostLostError(f"it cannot be reached: {plain(error)}") from None
        return remote
