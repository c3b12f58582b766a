"""Set an axis's run-time switches, or put them back."""

from typing import Any

from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.axes.registry import AXES
from ..plugin_utils.common import values
from ..plugin_utils.common.errors import located


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if args.get("state") == "absent":
            return self.call("run_time", {"state": "absent", "kind": args.get("axis")})
        axes = {axis.key: axis for axis in AXES if axis.at_run_time}
        axis = axes[values.choice(args.get("axis"), axes, "run-time axis")]
        with located(axis.key):
            switches = axis.parse(args["switches"]) if args.get("switches") else {}
        lock = self.session.lock if self.session else None
        return self.call("run_time", {"kind": axis.key, "values": switches, "lock": lock})
