"""A model of a host's life: seeded sequences of entry points and faults, through the real record and host code.

The playbooks' steps stand here in the order of the roles. test_random_faults.py does the same with the real ones.
"""

import itertools
import os
import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import lifecycle
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import grub, grub_flags
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event, Phase, TransitionError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.evidence import recording
from ansible_collections.sidelab.fleet.plugins.plugin_utils.fleet import controller
from ansible_collections.sidelab.fleet.plugins.plugin_utils.fleet.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.model.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.model.errors import HostRefusedError, InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.planning.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.proof import checks
from ansible_collections.sidelab.fleet.plugins.plugin_utils.runfolder import RunFolder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.stepping.stepper import Stepper
from ansible_collections.sidelab.fleet.plugins.plugin_utils.turns import closing, preparing, queueing, recalling
from ansible_collections.sidelab.fleet.plugins.plugin_utils.turns.turn import Turn
from support import hosts
from support.model_host import ModelHost

HOST = "db1"
WEAKENING = [{"name": "Off", "cmdline": "mitigations=off"}, {"name": "Stock"}]
SEQUENCES, LENGTH = 100, 12


class UnreachableError(HostError):
    pass


class World:
    def __init__(self, path, chance, monkeypatch):
        self.path, self.chance, self.host = path, chance, ModelHost(path / "host")
        self.reports, self.broken, self.seen = path / "reports", set(), Counter()
        monkeypatch.setenv("PATH", str(self.host.root / "bin"))
        (path / "hook.yml").write_text("[]")
        for fault, module, name in (("entry", grub, "drop_entry"), ("flag", grub_flags, "undo")):
            monkeypatch.setattr(module, name, self._failing(fault, getattr(module, name)))

    def _failing(self, fault, work):
        def unless_broken(*arguments):
            if fault in self.broken:
                raise HostError(f"{fault} failed")
            return work(*arguments)

        return unless_broken

    def settings(self, matrix=WEAKENING, hooks=True):
        given = dict.fromkeys(("drain", "undrain"), "hook.yml") if hooks else {}
        return hosts.settings(
            self.path, matrix=matrix, rounds=1, workloads=[{"name": "build", "command": "x"}], **given
        )

    def a_controller(self):
        """One that is known to be dead as soon as its steps are no longer taken."""
        return {**controller.describe(os.getpid()), "born": "earlier"}

    def reach(self):
        if self.host.hung:
            raise UnreachableError("it does not answer")

    def reboot(self):
        self.host.reset()
        self.check()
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
                self._failing("drain", setattr)(self.host, "serving", False)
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
        recording.store(turn.folder, trial, {"armed_in_boot": armed_in, "measured": self.host.measure()})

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
                self._failing("undrain", setattr)(self.host, "serving", True)
                yield
            closing.record_return(turn)
            self.seen["returned"] += 1
        except TransitionError:
            raise
        except HostError as error:
            closing.record_failure(turn, {"msg": str(error), "lost": isinstance(error, UnreachableError)})
            self.seen["given up"] += 1

    def restore(self, hooks):
        turns = list(recalling.find_open_turns(self.reports, HOST))
        turn = replace(turns[0], controller=self.a_controller()) if turns else Turn(HOST, {})
        turn = recalling.with_hooks(turn, self.settings(hooks=hooks).care, recalling.find_draining(turns))
        if turns:
            turn.take_over(Event.RESTORE)
        yield
        yield from self.come_back(turn, None, self.host.is_touched())
        if turns and not turn.is_open:
            for other in turns[1:]:
                closing.record_restored(replace(other, controller=turn.controller))

    def step(self):
        """`sidelab step` has no hooks: the person takes the machine out of service."""
        stepper = Stepper(self.settings(hooks=False), RunFolder(self.reports / "steps"), HOST, self.host, lambda _: 0)
        if self.host.hung or not (self.host.serving or self.states().get("steps", HostState()).is_out):
            return
        with suppress(HostRefusedError, InputError, HostError):
            stepper.step(stop=self.chance.random() < 0.2 and self.states().get("steps", HostState()).is_out)
            self.seen["stepped"] += 1

    def expire(self):
        if not self.host.hung and self.host.is_touched():
            self.seen["watchdog"] += 1
            with suppress(UnreachableError):
                lifecycle.return_to_stock(self.host.undo, self.reboot)

    def damage(self):
        for path in self.reports.glob(f"night/hosts/{HOST}/status.json"):
            path.write_text("")

    def states(self):
        return {path.name: HostState.read(RunFolder(path).host(HOST)) for path in self.reports.glob("*")}

    def check(self):
        host, states = self.host, self.states()
        self.seen["weakened"] += host.is_weakened
        assert not (host.is_weakened and host.shop_runs)
        if host.is_weakened or host.is_armed:
            assert not host.serving or states["steps"].is_out
        if host.is_touched() and not any("damaged" in state.notes for state in states.values()):
            assert any(state.is_out and state.phase is not Phase.PROVEN_STOCK for state in states.values())

    def happen(self):
        chance, before = self.chance, self.states()
        self.broken = {fault for fault in ("entry", "flag", "drain", "undrain") if chance.random() < 0.12}
        self.host.next_boot_fails = chance.choice([None] * 4 + ["panics", "hangs"])
        entry_points = {
            lambda: self.run("night", self.settings()): 4,
            lambda: self.run(f"other-{len(before)}", self.settings()): 2,
            lambda: self.run(f"no-boots-{len(before)}", self.settings([{"name": "A"}])): 2,
            lambda: self.restore(hooks=chance.random() < 0.5): 2,
            self.step: 2,
            self.expire: 2,
            self.host.reset: 2,
            self.damage: 0.3,
        }
        steps = chance.choices([*entry_points], [*entry_points.values()])[0]() or []
        # The controller is killed after so many steps.
        for _ in itertools.islice(steps, chance.choice([None, *range(14)])):
            self.check()
            self.check_called_stock(before)
            before = self.states()
        self.check()
        self.check_called_stock(before)

    def check_called_stock(self, before):
        for name, state in self.states().items():
            was = before.get(name, HostState(refused=True))
            if state.word in ("stock", "drained") and was.word != state.word:
                assert not self.host.in_trial_boot(), name


def test_no_sequence_of_faults_leaves_a_host_serving_weakened_or_without_a_way_back(tmp_path, monkeypatch):
    for slow in ("sync", "fsync"):
        monkeypatch.setattr(os, slow, lambda *_: None)
    seen = Counter()
    for seed in range(SEQUENCES):
        with monkeypatch.context() as patches:
            world = World(tmp_path / str(seed), random.Random(seed), patches)
            for _ in range(LENGTH):
                world.happen()
            # The faults are put right, and somebody presses the button of a host that hangs.
            world.broken, world.host.next_boot_fails = set(), None
            if world.host.hung:
                world.host.reset()
            list(world.restore(hooks=True))
        host = world.host
        assert (host.is_touched(), host.is_armed, host.shop_runs, host.serving) == (False, False, True, True), seed
        assert not any(state.is_out for state in world.states().values()), seed
        seen += world.seen
    assert min(seen[what] for what in ("weakened", "refused", "returned", "given up", "stepped", "watchdog")) > 20, seen


@pytest.mark.parametrize(("touched", "returning"), [(False, {Phase.PROVEN_STOCK}), (True, set())])
def test_only_proven_stock_leads_back_into_service(touched, returning):
    ways = set()
    for phase, event in itertools.product(Phase, Event):
        with suppress(TransitionError):
            ways.add((phase, lifecycle.advance(phase, event, touched)))
    assert {before for before, after in ways if after is Phase.IN_SERVICE} == returning
    assert {before for before, after in ways if after is Phase.RESTORING} == set(Phase)
    assert not {Phase.IN_SERVICE, Phase.LOCKED, Phase.LOST} & {before for before, after in ways if after is Phase.ARMED}
