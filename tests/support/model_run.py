"""The playbooks' tasks on a model host, in the order of the roles. Each `yield` is a moment to kill the controller."""

import os
from collections import Counter
from dataclasses import replace

from ansible_collections.sidelab.fleet.plugins.module_utils import lifecycle
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event, TransitionError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError, InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix import proof
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import (
    closing,
    opening,
    preparing,
    queueing,
    recalling,
    recording,
)
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session.host_session import HostSession
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import controller
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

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
        """Return a controller that others see as dead, so that a test can stop it at any moment."""
        return {**controller.describe(os.getpid()), "born": "earlier"}

    def reach(self):
        if self.host.hung:
            raise UnreachableError("it does not answer", code="no-answer")

    def reboot(self):
        self.host.reset()
        self.reach()

    def run(self, name, settings):
        folder = RunFolder(self.reports / name)
        folder.create(7)
        run = {"path": str(folder.path), "name": name, "key": name, "seed": 7, "relays": [], "last_stop": None}
        run["controller"] = self.a_controller()
        session = HostSession(HOST, run["controller"], run["path"])
        try:
            self.reach()
            planned = preparing.prepare_session(
                HOST, run, settings, self.host.survey(), opening.InventoryFacts([], None, False), False
            )
        except (HostError, HostRefusedError, InputError) as error:
            session.change(lambda state, why=str(error): state.refusing(why))
            self.seen["refused"] += 1
            return
        yield
        session = HostSession.from_stored(planned["session"])
        if planned["printout"]["trials"] or session.is_open:
            yield from self.run_session(session, planned, settings.limits)

    def run_session(self, session, planned, limits):
        queueing.record_locked(session, limits)
        yield
        try:
            if session.drain:
                self.hook("drain")
                yield
                queueing.record_drained(session, limits)
            while trial := recording.begin_trial(session.folder, planned["earlier_failures"]):
                yield from self.take_trial(session, trial)
        except UnreachableError as error:
            session.change(lambda state, why=str(error): state.giving_up(why, unreachable=True))
        except HostError as error:
            session.change(lambda state, why=str(error): state.stopping(why))
        yield from self.come_back(session, planned["stock"], planned["keeps_journal"])

    def take_trial(self, session, trial):
        armed_in = self.host.boot_id()
        if trial["reboots"]:
            session.advance(Event.ARM)
            yield
            self.host.arm(Config.from_stored(trial["config"]), trial["token"], Plan.read(session.folder).holding())
            yield
            self.reboot()
            yield
        session.advance(Event.START_TRIAL)
        yield
        recording.store_trial(
            session.folder, trial, {"armed_in_boot": armed_in, "measured": self.host.measure(None, trial)}
        )

    def come_back(self, session, stock, reboots):
        try:
            self.reach()
            session.advance(Event.RESTORE)
            yield
            if reboots:
                lifecycle.return_to_stock(self.host.undo, self.reboot)
                yield
            survey = self.host.survey()
            if problems := proof.prove_stock(survey, stock):
                raise HostError("; ".join(problems), code="not-stock")
            session.advance(Event.PROVE_STOCK, survey["boot"]["touched"])
            yield
            if session.owes_undrain and not session.undrain:
                raise HostError(closing.NO_HOOK, code="no-hook")
            if session.owes_undrain:
                self.hook("undrain")
                yield
            closing.record_return(session)
            self.seen["returned"] += 1
        except TransitionError:
            raise
        except HostError as error:
            closing.record_failure(session, {"msg": str(error), "lost": isinstance(error, UnreachableError)})
            self.seen["given up"] += 1

    def restore(self, hooks, accept_changes=False):
        sessions = list(recalling.find_open_sessions(self.reports, HOST))
        session = replace(sessions[0], controller=self.a_controller()) if sessions else HostSession(HOST, {})
        session = recalling.choose_hooks(session, self.settings(hooks=hooks).limits, recalling.find_draining(sessions))
        if sessions:
            session.take_over(Event.RESTORE)
        yield
        yield from self.come_back(
            session, None if accept_changes else recalling.find_stock(sessions), self.host.is_touched()
        )
        if sessions and not session.is_open:
            for other in sessions[1:]:
                closing.record_restored(replace(other, controller=session.controller))
