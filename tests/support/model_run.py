"""The playbooks' steps on a model host, in the order of the roles. Each `yield` is a moment to kill the controller."""

import os
from collections import Counter
from dataclasses import replace

from ansible_collections.sidelab.fleet.plugins.module_utils import lifecycle
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event, TransitionError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.evidence import recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.fleet import controller
from ansible_collections.sidelab.fleet.plugins.plugin_utils.fleet.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.model.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.model.errors import HostRefusedError, InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.planning.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.proof import checks
from ansible_collections.sidelab.fleet.plugins.plugin_utils.runfolder import RunFolder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.turns import closing, preparing, queueing, recalling
from ansible_collections.sidelab.fleet.plugins.plugin_utils.turns.turn import Turn

from . import hosts

HOST = "db1"
WEAKENING = [{"name": "Off", "cmdline": "mitigations=off"}, {"name": "Stock"}]


class UnreachableError(HostError):
    pass


class ModelRuns:
    def __init__(self, path, host):
        self.path, self.host, self.reports, self.seen = path, host, path / "reports", Counter()
        (path / "hook.yml").write_text("[]")

    def settings(self, matrix=WEAKENING, hooks=True, **more):
        given = dict.fromkeys(("drain", "undrain"), "hook.yml") if hooks else {}
        given |= {"matrix": matrix, "rounds": 1, "workloads": [{"name": "build", "command": "x"}]}
        return hosts.settings(self.path, **given | more)

    def states(self):
        return {path.name: HostState.read(RunFolder(path).host(HOST)) for path in self.reports.glob("*")}

    def hook(self, name):
        self.host.serving = name == "undrain"

    def a_controller(self):
        """One that is known to be dead as soon as its steps are no longer taken."""
        return {**controller.describe(os.getpid()), "born": "earlier"}

    def reach(self):
        if self.host.hung:
            raise UnreachableError("it does not answer")

    def reboot(self):
        self.host.reset()
        self.reach()

    def run(self, name, settings):
        folder = RunFolder(self.reports / name)
        folder.create(7)
        run = {"path": str(folder.path), "name": name, "key": name, "seed": 7, "relays": [], "last_stop": None}
        run["controller"] = self.a_controller()
        turn = Turn(HOST, run["controller"], run["path"])
        try:
            self.reach()
            planned = preparing.prepare(
                HOST, run, settings, self.host.survey(), preparing.Reach([], None, False), False
            )
        except (HostError, HostRefusedError, InputError) as error:
            turn.change(lambda state, why=str(error): state.refusing(why))
            self.seen["refused"] += 1
            return
        yield
        turn = Turn.from_stored(planned["turn"])
        if planned["steps"] or turn.is_open:
            yield from self.take_turn(turn, planned, settings.care)

    def take_turn(self, turn, planned, care):
        queueing.enter(turn, care)
        yield
        try:
            if turn.drain:
                self.hook("drain")
                yield
                queueing.note_drained(turn, care)
            while trial := recording.begin(turn.folder, planned["forgiven"]):
                yield from self.take_trial(turn, trial)
        except UnreachableError as error:
            turn.change(lambda state, why=str(error): state.giving_up(why, unreachable=True))
        except HostError as error:
            turn.change(lambda state, why=str(error): state.stopping(why))
        yield from self.come_back(turn, planned["stock"], planned["reboots"])

    def take_trial(self, turn, trial):
        armed_in = self.host.boot_id()
        if trial["reboots"]:
            turn.advance(Event.ARM)
            yield
            self.host.arm(Config.from_stored(trial["config"]), trial["token"], Plan.of(turn.folder).holding())
            yield
            self.reboot()
            yield
        turn.advance(Event.START_TRIAL)
        yield
        recording.store(turn.folder, trial, {"armed_in_boot": armed_in, "measured": self.host.measure(None, trial)})

    def come_back(self, turn, stock, reboots):
        try:
            self.reach()
            turn.advance(Event.RESTORE)
            yield
            if reboots:
                lifecycle.return_to_stock(self.host.undo, self.reboot)
                yield
            survey = self.host.survey()
            if problems := checks.prove_stock(survey, stock, reboots):
                raise HostError("; ".join(problems))
            turn.advance(Event.PROVE_STOCK, survey["boot"]["touched"])
            yield
            if turn.owes_undrain and not turn.undrain:
                raise HostError(closing.NO_HOOK)
            if turn.owes_undrain:
                self.hook("undrain")
                yield
            closing.record_return(turn)
            self.seen["returned"] += 1
        except TransitionError:
            raise
        except HostError as error:
            closing.record_failure(turn, {"msg": str(error), "lost": isinstance(error, UnreachableError)})
            self.seen["given up"] += 1

    def restore(self, hooks, accept_changes=False):
        turns = list(recalling.find_open_turns(self.reports, HOST))
        turn = replace(turns[0], controller=self.a_controller()) if turns else Turn(HOST, {})
        turn = recalling.with_hooks(turn, self.settings(hooks=hooks).care, recalling.find_draining(turns))
        if turns:
            turn.take_over(Event.RESTORE)
        yield
        yield from self.come_back(turn, None if accept_changes else recalling.find_stock(turns), self.host.is_touched())
        if turns and not turn.is_open:
            for other in turns[1:]:
                closing.record_restored(replace(other, controller=turn.controller))
