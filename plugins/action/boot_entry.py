"""Arm a boot entry or undo it. A config's options are checked and resolved on the controller."""

import re
from typing import Any

from ..module_utils.lifecycle import Event
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.common.errors import HostRefusedError, InputError, located
from ..plugin_utils.mitigations import options
from ..plugin_utils.mitigations.windows import switches
from ..plugin_utils.store.plan import Plan


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        typed, chosen = args.pop("cmdline", None), args.pop("windows", None)
        prepared = args.pop("microcode", None) or {}
        args |= {name: prepared[name] for name in ("early_initrd", "add", "remove") if prepared.get(name)}
        if chosen is not None:
            if not self.on_windows:
                raise HostRefusedError("Linux has no windows axis. Use the role kernel_cmdline", code="wrong-system")
            with located("windows"):
                args["values"] = switches.encode(switches.parse(chosen))
        if args.get("state") != "absent":
            if not re.fullmatch(r"[\w.-]+", str(args.get("trial", "manual")), re.ASCII):
                raise InputError("trial: use letters, digits, '.', '-' and '_'", code="bad-name")
            args.setdefault("unlocks_itself", self.settings.unlocks_itself)
            if self.session and self.session.run_dir:
                args = {**Plan.read(self.session.folder).holding(), **args}
                if args.get("state") != "guarded":
                    self.session.advance(Event.ARM)
                elif not (args["services"] and args["services"]["every_boot"]):
                    return {}
            if typed is not None:
                with located("cmdline"):
                    tokens = options.parse(typed)
                args["add"] = [*tokens, *args.get("add", [])]
                args["remove"] = [*options.list_replaced_names(tokens), *args.get("remove", [])]
        return self.call("boot_entry", args)
