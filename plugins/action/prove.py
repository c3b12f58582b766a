"""Check a host's running state against a config, or against its stock state."""

from dataclasses import replace
from typing import Any

from ..module_utils.lifecycle import Event
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.axes.microcode import choice
from ..plugin_utils.common.config import Config
from ..plugin_utils.common.errors import HostRefusedError, InputError, located
from ..plugin_utils.matrix import proof
from ..plugin_utils.matrix.config_parsing import parse_config
from ..plugin_utils.matrix.row import Row, narrow_to_system
from ..plugin_utils.run.session import closing
from ..plugin_utils.store.host_state import HostState


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        if "config" in self._task.args and not args.get("config"):
            raise InputError("config is empty. Give one, or leave it out to prove the stock state", code="empty")
        return self._config(args) if "config" in args else self._stock(args)

    def _config(self, args: dict[str, Any]) -> Result:
        with located("config"):
            typed = {key: value for key, value in args["config"].items() if value is not None}
            config = Config.from_stored(args["config"]) if args.get("planned") else parse_config(typed)
        row = narrow_to_system(Row(config), self.settings.system)
        if row.lacking:
            raise HostRefusedError(row.lacking, code="wrong-system")
        config = row.config
        if config.microcode and not args.get("planned"):
            result = self.call("survey", {"boot": True})
            if result.get("failed"):
                return result
            # The survey of a trial's boot does not always show the BIOS's revision.
            microcode, _ = choice.fit(config.microcode, result["survey"], self.settings.project, other_bios=True)
            config = replace(config, microcode=microcode)
        result = self.call("running_state", {"microcode_loader": config.microcode is not None, "keep": config.cmdline})
        if result.get("failed"):
            return result
        boot = proof.Boot(args["trial"], args.get("previous_boot_id")) if args.get("trial") else None
        proven = proof.prove_boot(config, result["state"], args.get("stock"), boot, args.get("bios"))
        return {"state": result["state"], "caveats": proven.caveats, **_verdict(proven.mismatches)}

    def _stock(self, args: dict[str, Any]) -> Result:
        result = self.call("survey", {"boot": args.get("boot", True)})
        if result.get("failed"):
            return result
        problems = proof.prove_stock(result["survey"], args.get("stock"))
        if self.session and problems and not proof.prove_stock(result["survey"], None):
            # Nothing of a run is left, so the host's own boot has changed.
            return {"failed": True, "msg": f"{'; '.join(problems)}. {closing.advise_on_changes(self.host)}"}
        if self.session and not problems:
            self.session.change(lambda state: _proven(state, result["survey"]["boot"]["touched"]))
        return {"state": result["survey"]["state"], **_verdict(problems)}


def _proven(state: HostState, touched: bool) -> HostState:
    """Record the proof. RESTORE comes first, because a host that was never rebooted has skipped that phase."""
    return state.after(Event.RESTORE).after(Event.PROVE_STOCK, touched=touched) if state.is_out else state


def _verdict(mismatches: list[str]) -> Result:
    return {"failed": True, "msg": "; ".join(mismatches)} if mismatches else {}
