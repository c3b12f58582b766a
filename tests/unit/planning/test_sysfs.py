"""The axis sysfs, on a folder that mocks /sys and /proc/sys."""

import re

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import sysfs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import watch_switches
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.sysfs import SysfsAxis
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.config_parsing import parse_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import prove_stock, prove_trial
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.same_state import label_state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import admission, planner
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises
from support.hosts import settings, state, survey, write_tree
from support.project import CHECKOUT

NX, FLUSH = "/sys/module/kvm/parameters/nx_huge_pages", "/sys/module/kvm_intel/parameters/vmentry_l1d_flush"
THP, BPF = "/sys/kernel/mm/transparent_hugepage/enabled", "/proc/sys/kernel/unprivileged_bpf_disabled"
STOCK = {sysfs.SMT: "on", NX: "Y", FLUSH: "cond", THP: "madvise", BPF: "2"}
parse = SysfsAxis().parse


def machine(root, more=None):
    files = {**STOCK, THP: "always [madvise] never", "/run/.keep": "", **(more or {})}
    return write_tree(root, {path.lstrip("/"): text for path, text in files.items()})


def plan(root, switches, **more):
    matrix = [{"name": "Stock"}, {"name": "Switched", "sysfs": switches}]
    return planner.make_plan(
        "a", settings(matrix=matrix, **more), survey(state(**sysfs.observe(root))), 1, "controller"
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"smt/control": False}, {sysfs.SMT: "off"}),
        ({sysfs.SMT: " OFF "}, {sysfs.SMT: "off"}),
        ({"kvm.nx_huge_pages": 0, "kvm-intel.vmentry_l1d_flush": "Always"}, {NX: "N", FLUSH: "always"}),
        ({"nx_huge_pages": True, "kernel.unprivileged_bpf_disabled": 2}, {NX: "Y", BPF: "2"}),
        ({"vm.swappiness": "010"}, {"/proc/sys/vm/swappiness": "10"}),
    ],
)
def test_switches_are_read_as_people_write_them(typed, meant):
    assert parse(typed) == meant == parse(meant)


def test_the_manual_lists_every_switch_under_a_name_that_works():
    rows = re.findall(r"^\| (`.*?) \|", (CHECKOUT / "docs/sysfs.md").read_text(), re.MULTILINE)
    names = [name for row in rows for name in re.findall("`(.*?)`", row)]
    for name, (path, switch) in zip(names, sysfs.SWITCHES.items(), strict=True):
        value = (switch.values or ["1"])[0]
        assert parse({name: value}) == {path: value}


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ({"smt/control": "forceoff"}, "cannot-set-back"),
        ({"nx_huge_pages": "never"}, "cannot-set-back"),
        ({BPF: 1}, "cannot-set-back"),
        ({BPF: True}, "unknown-value"),
        ({THP: False}, "unknown-value"),
        ({"kernel.modules_disabled": 1}, "unknown-switch"),
        ({"/sys/../etc/passwd": "x"}, "unknown-switch"),
        ({"": "off"}, "unknown-switch"),
        ({"smt/control": "on", sysfs.SMT: "off"}, "named-twice"),
        ({}, "empty"),
    ],
)
def test_what_could_not_be_set_back_is_refused(typed, code):
    with raises(code):
        parse(typed)


@pytest.mark.parametrize(
    ("files", "switches"),
    [
        ({sysfs.SMT: "forceoff"}, {sysfs.SMT: "on"}),
        ({FLUSH: "not required"}, {FLUSH: "always"}),
        ({"/sys/fs/cgroup/cpuset/pods/cpuset.cpus": "0-7"}, {sysfs.SMT: "off"}),
        ({"/sys/devices/system/cpu/present": "0-7", "/sys/devices/system/cpu/online": "0-6"}, {sysfs.SMT: "off"}),
    ],
)
def test_a_host_that_would_not_come_back_is_refused_by_the_plan_and_by_the_host(tmp_path, files, switches):
    before = sysfs.observe(machine(tmp_path, files))
    with raises("cannot-set-back", "Switched"):
        plan(tmp_path, switches)
    with raises("cannot-set-back"):
        sysfs.apply({THP: "never", **switches}, False, tmp_path)
    assert sysfs.observe(tmp_path) == before


def test_only_a_switch_that_weakens_the_host_needs_boots(tmp_path):
    machine(tmp_path)
    for harmless in ({sysfs.SMT: "off"}, {sysfs.SMT: "on"}, {FLUSH: "always"}, {THP: "never"}):
        assert not plan(tmp_path, harmless).reboots
    for weaker in ({NX: "N"}, {FLUSH: "never"}, {BPF: 0}):
        with raises("no-consent", "sidelab_reboot_ok: true"):
            plan(tmp_path, weaker)
        made = plan(tmp_path, weaker, reboot_ok=True)
        assert (made.reboots, made.service_plan.weakened_by) == (True, ["Switched"])


@given(st.lists(st.fixed_dictionaries({}, optional={p: st.sampled_from(sysfs.SWITCHES[p].values) for p in STOCK})))
def test_each_trial_gets_only_its_own_switches_and_all_go_back(tmp_path_factory, trials):
    root = machine(tmp_path_factory.mktemp("host"), {"/proc/cmdline": "sidelab.trial=1"})
    for switches in trials[:4]:
        sysfs.apply(switches, False, root)
        assert sysfs.observe(root)["sysfs"]["values"] == STOCK | switches
    sysfs.restore(False, root)
    assert (sysfs.observe(root)["sysfs"]["values"], sysfs.touched(root)) == (STOCK, False)


def test_a_trial_gives_no_number_unless_its_switches_and_no_others_held_throughout(tmp_path):
    stock = state(**sysfs.observe(machine(tmp_path)))
    unswitched, switched = plan(tmp_path, {THP: "never"}).configs
    sysfs.apply(switched.sysfs, False, tmp_path)
    held = state(**sysfs.observe(tmp_path))

    def faults(config, before, after):
        return len(prove_trial(config, {"before": before, "after": after, "rebooted": False}, stock).mismatches)

    assert [faults(switched, held, held), faults(unswitched, stock, stock)] == [0, 0]
    assert [faults(switched, stock, stock), faults(switched, held, stock), faults(unswitched, held, held)] == [1, 1, 1]
    trials = [(switched, {"before": held, "after": held}), (unswitched, {"before": stock, "after": stock})]
    assert len({label_state(*each) for each in trials}) == 2


def test_the_host_itself_refuses_to_be_weakened_outside_a_trials_boot(tmp_path):
    before = sysfs.observe(machine(tmp_path))
    with raises("would-weaken", NX):
        sysfs.apply({NX: "N"}, False, tmp_path)
    assert sysfs.observe(tmp_path) == before


def test_a_value_that_a_reboot_has_lost_voids_the_stock_trial_and_the_return_to_stock(tmp_path):
    configs = plan(machine(tmp_path, {FLUSH: "always"}), {FLUSH: "cond"}, reboot_ok=True).configs
    stock = watch_switches(configs, state(**sysfs.observe(tmp_path)))
    booted = state(**sysfs.observe(machine(tmp_path, {THP: "[never]"})))
    (in_trial,) = prove_trial(configs[0], {"before": booted, "after": booted, "rebooted": False}, stock).mismatches
    (at_end,) = prove_stock(survey(booted), stock)
    assert FLUSH in in_trial
    assert FLUSH in at_end
    assert prove_stock(survey(stock), stock) == []


def test_a_run_does_not_resume_once_a_switch_of_its_matrix_has_changed(tmp_path):
    chosen = settings(matrix=[{"name": "Stock"}, {"name": "Switched", "sysfs": {THP: "never"}}])
    folder = RunFolder(tmp_path / "run").host("a")

    def admit(files):
        found = survey(state(**sysfs.observe(machine(tmp_path, files))))
        return admission.plan_or_resume(folder, chosen, found, 1, None)

    made, found = admit({})
    admission.admit(made, chosen, found, folder, dry_run=False)
    folder.store_trial(made.slots[0], {"token": "t"}, void=True)
    admit({FLUSH: "always"})
    with pytest.raises(HostRefusedError, match="transparent_hugepage"):
        admit({THP: "[always]"})


def test_a_switch_at_its_stock_value_is_the_stock_state(tmp_path):
    configs = plan(machine(tmp_path), {NX: "Y"}).configs
    sysfs.apply(configs[1].sysfs, False, tmp_path)
    held = state(**sysfs.observe(tmp_path))
    assert len({label_state(config, {"before": held, "after": held}) for config in configs}) == 1


def test_smt_cannot_be_turned_both_off_and_on():
    with raises("keys-conflict"):
        parse_config({"name": "A", "cmdline": "nosmt", "sysfs": {"smt/control": "on"}})
