"""One step of a host's apply or revert, from the proof of its trial to its return to service."""

from contextlib import suppress
from typing import Any

from ..module_utils.locks import LockLostError
from ..module_utils.permanent.writer import REGENERATE_S
from ..module_utils.records.state import State
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.ansible.remote import RemoteAction
from ..plugin_utils.axes.cmdline import entry
from ..plugin_utils.axes.registry import describe_config
from ..plugin_utils.common.errors import HostLostError, HostRefusedError
from ..plugin_utils.common.failures import summarise_failure
from ..plugin_utils.matrix import proof
from ..plugin_utils.run.changing import auditing, exposure, outcomes
from ..plugin_utils.run.session.host_session import HostSession
from ..plugin_utils.settings.changing import APPLY
from ..plugin_utils.store.plan import Plan


class ActionModule(RemoteAction):
    def act(self, args: dict[str, Any]) -> Result:
        session, step = self.own_session(), args["step"]
        if step == "write":
            return self._write(session, args)
        if step == "prove":
            return self._prove_default(session, args)
        if step == "give_up":
            return self._give_up(session, args)
        if step == "stop":
            outcomes.stop_roll_out(session)
        elif step == "go_on" and session.folder.has(outcomes.DOCUMENT):
            session.clear_canary()
        return {}

    def _write(self, session: HostSession, args: dict[str, Any]) -> Result:
        self._prove(session, args, proof.Boot(args["token"], args["armed_in_boot"]))
        if reason := session.stop_reason:
            raise HostRefusedError(reason, code="stopped")
        self.hold_lock(REGENERATE_S)
        # Noted first: if the answer is lost, the host may have either default entry, and both are proven.
        session.note(written=True)
        result = self.call("permanent", {"state": "written", **args["planned"]["write"]})
        if result.get("failed"):
            session.note(written=False)
            return result
        self.bios_journal.set_aside()
        self.tell(f"{self.host}: proven in a trial boot, and written. Rebooting to prove that it stays")
        return {"changed": True}

    def _prove_default(self, session: HostSession, args: dict[str, Any]) -> Result:
        state, target = self._prove(session, args, None), self.change_settings.target
        if self.settings.goal == APPLY and target:
            self._ask("permanent", {"state": "noted", "notes": {"good": auditing.describe_good_state(target, state)}})
            done = f"applied, and proven in its default boot: {describe_config(target)}"
        else:
            done = "back to its own settings, and proven in its default boot"
        stock = args["planned"]["stock"]
        if state["kernel"] != stock["kernel"]:
            done += f". It now runs the kernel {state['kernel']} in place of {stock['kernel']}"
        if opened := exposure.find_opened(stock, state, self.settings):
            done += f". That has opened {exposure.describe(opened)}"
        self.bios_journal.drop_aside()
        outcomes.record_done(session.folder, done)
        self.tell(f"{self.host}: {done}")
        return {"proven": True}

    def _prove(self, session: HostSession, args: dict[str, Any], boot: proof.Boot | None) -> State:
        config, stock = Plan.read(session.folder).configs[0], args["planned"]["stock"]
        state: State = self._ask("running_state", {"keep": entry.list_required(config)})["state"]
        bios = session.notes().get("bios") if config.sets_bios else None
        if mismatches := proof.prove_boot(config, state, stock, boot, bios).mismatches:
            raise HostRefusedError(
                f"its {'trial' if boot else 'new default'} boot failed: {'; '.join(mismatches)}", code="not-proven"
            )
        if self.settings.goal == APPLY:
            exposure.require_accepted(exposure.find_opened(stock, state, self.settings), self.settings)
        return state

    def _give_up(self, session: HostSession, args: dict[str, Any]) -> Result:
        """Stop the roll-out, and take back what was written. The role then restores the host."""
        outcomes.stop_roll_out(session)
        reason, lost = summarise_failure(args["failure"]), bool(args["failure"].get("lost"))
        is_written = bool(session.notes().get("written"))
        if is_written and not lost:
            try:
                self.hold_lock(REGENERATE_S)
                self._ask("permanent", {"state": "written", **args["planned"]["undo"]})
                self.bios_journal.bring_back()
                session.note(written=False)
            except (HostRefusedError, HostLostError, LockLostError, OSError) as error:
                reason += f". The change could not be taken back: {error}"
        elif is_written:
            reason += ". Its default entry has the change"
        with suppress(OSError):
            session.change(lambda state: state.giving_up(reason, unreachable=True) if lost else state.stopping(reason))
        word = "NOT CHANGED" if args["failure"].get("code") == "stopped" else "FAILED"
        self.tell(f"{self.host}: {word}: {reason}", "red")
        return {"taken_back": is_written and not session.notes().get("written")}

    def _ask(self, operation: str, request: dict[str, Any]) -> Result:
        result = self.call(operation, request)
        if result.get("failed"):
            raise HostRefusedError(summarise_failure(result), code=result.get("code", "module-failed"))
        return result
