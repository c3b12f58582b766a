"""Governor and turbo, on a made-up sysfs that answers as intel_pstate does."""

import errno
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import run_time, tuning
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.files import CPU
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix import proof
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import provisions
from support.hosts import settings, state, survey, write_tree

POLICY = {
    "scaling_governor": "powersave",
    "scaling_available_governors": "performance powersave",
    "energy_performance_preference": "balance_power",
}
SWITCHES = {
    "intel": {"intel_pstate/no_turbo": "0"},
    "acpi": {"cpufreq/boost": "1"},
    "per policy": {"cpufreq/policy0/boost": "1", "cpufreq/policy1/boost": "1"},
    "intel_pstate off": {"intel_pstate/no_turbo": "", "cpufreq/boost": "1"},
}


class Machine:
    def __init__(self, root, monkeypatch, switches="intel"):
        self.root, self.locked = root, set()
        (root / "run").mkdir()
        policies = {f"cpufreq/policy{cpu}/{name}": value for cpu in (0, 1) for name, value in POLICY.items()}
        write_tree(root / CPU, {**policies, "cpufreq/policy2/scaling_governor": "", **SWITCHES[switches]})
        monkeypatch.setattr(Path, "write_text", lambda path, text: self._store(path, text))

    def _store(self, path, text):
        governor = path.with_name("scaling_governor")
        if str(path.relative_to(self.root / CPU)) in self.locked:
            raise OSError(errno.EPERM, "Operation not permitted")
        if path.name == tuning.PREFERENCE and governor.read_text() == "performance":
            raise OSError(errno.EBUSY, "Device or resource busy")
        if path == governor and text == "performance":
            path.with_name(tuning.PREFERENCE).write_bytes(b"performance")
        path.write_bytes(text.encode())

    def files(self):
        return {path: path.read_text() for path in self.root.rglob("*") if path.is_file()}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


@pytest.mark.parametrize("switches", SWITCHES)
def test_what_was_set_in_several_calls_is_all_put_back(tmp_path, monkeypatch, switches):
    machine = Machine(tmp_path, monkeypatch, switches)
    found = machine.files()
    assert tuning.observe(tmp_path) == {"governors": ["powersave"], "turbo": True}
    assert tuning.apply({"governor": "performance", "turbo": None}, False, tmp_path)
    assert tuning.apply({"governor": "performance", "turbo": False}, False, tmp_path)
    assert not tuning.apply({"governor": "performance", "turbo": False}, False, tmp_path)
    assert tuning.observe(tmp_path) == {"governors": ["performance"], "turbo": False}
    assert tuning.touched(tmp_path)
    assert [tuning.restore(False, tmp_path) for _ in range(2)] == [True, False]
    assert machine.files() == found


def test_a_dry_run_writes_nothing(machine):
    found = machine.files()
    assert tuning.apply({"governor": "performance", "turbo": False}, True, machine.root)
    assert machine.files() == found


def test_a_refusal_half_way_is_named_and_can_be_undone(machine):
    found = machine.files()
    machine.locked = {"intel_pstate/no_turbo"}
    with pytest.raises(HostError, match=r"refused 1 for .*no_turbo"):
        tuning.apply({"governor": "performance", "turbo": False}, False, machine.root)
    assert machine.files() != found
    tuning.restore(False, machine.root)
    assert machine.files() == found


def test_one_cpu_that_refuses_keeps_neither_the_others_nor_a_second_try_from_going_back(machine):
    found = machine.files()
    tuning.apply({"governor": "performance", "turbo": False}, False, machine.root)
    machine.locked = {"cpufreq/policy0/scaling_governor"}
    with pytest.raises(HostError, match="policy0"):
        tuning.restore(False, machine.root)
    assert tuning.observe(machine.root) == {"governors": ["performance", "powersave"], "turbo": True}
    machine.locked = set()
    tuning.restore(False, machine.root)
    assert machine.files() == found


def planned(root, **given):
    found = {"governors": tuning.offered_governors(root)}
    chosen = settings(**given)
    return provisions.plan_provisions(
        chosen.workloads,
        chosen,
        survey(state(**tuning.observe(root))) | {"tuning": found, "left_switched": run_time.list_touched(root)},
    )


def test_the_plan_takes_what_the_host_offers(machine):
    assert planned(machine.root, governor="Performance", turbo="off").tuning == {
        "governor": "performance",
        "turbo": False,
    }
    with pytest.raises(HostRefusedError, match=r"no 'schedutil'\. Choose from: performance, powersave"):
        planned(machine.root, governor="schedutil")
    tuning.apply({"governor": "performance", "turbo": None}, False, machine.root)
    with pytest.raises(HostRefusedError, match=r"sidelab\.fleet\.restore"):
        planned(machine.root)


def test_a_guest_without_the_switches_is_measured_with_a_note(tmp_path):
    found = planned(tmp_path, governor="performance", turbo=False)
    assert (found.tuning, len(found.notes)) == ({}, 2)


def test_a_trial_is_void_if_a_daemon_overruled_us(machine):
    wanted = {"governor": "performance", "turbo": False}
    tuning.apply(wanted, False, machine.root)
    held = state(**tuning.observe(machine.root))
    tuning.restore(False, machine.root)

    def mismatches(after):
        trial = {"before": held, "after": after, "rebooted": False, "tuning": wanted}
        return proof.prove_trial(Config("A"), trial, state()).mismatches

    assert mismatches(held) == []
    assert mismatches(state(**tuning.observe(machine.root))) == [
        "the governor was 'powersave' after the workloads, not 'performance'",
        "turbo was not off after the workloads",
    ]


def test_a_host_that_is_still_tuned_is_not_stock():
    assert "governor or turbo" in proof.prove_stock(survey() | {"left_switched": [tuning.NAME]}, state())[0]
