"""A model of a host's life: seeded sequences of entry points and faults, through the real record and host code.

test_random_faults.py does the same with the real playbooks.
"""

import itertools
import os
import random
from collections import Counter
from contextlib import suppress

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import lifecycle
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import grub, grub_flags
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event, Phase, TransitionError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError, InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.stepping.stepper import Stepper
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support.model_host import ModelHost
from support.model_run import HOST, ModelRuns, UnreachableError

SEQUENCES, LENGTH = 100, 12


class World(ModelRuns):
    def __init__(self, path, chance, monkeypatch):
        super().__init__(path, ModelHost(path / "host"))
        self.chance, self.broken = chance, set()
        monkeypatch.setenv("PATH", str(self.host.root / "bin"))
        for fault, module, name in (("entry", grub, "drop_entry"), ("flag", grub_flags, "undo")):
            monkeypatch.setattr(module, name, self._failing(fault, getattr(module, name)))

    def _failing(self, fault, work):
        def unless_broken(*arguments):
            if fault in self.broken:
                raise HostError(f"{fault} failed", code="injected-fault")
            return work(*arguments)

        return unless_broken

    def hook(self, name):
        self._failing(name, super().hook)(name)

    def reboot(self):
        try:
            super().reboot()
        finally:
            self.check()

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
