from collections import Counter

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Phase
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import describe_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix import proof
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import (
    planner,
    printout,
    resuming,
    validate_run,
)
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import host_state, schedule
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan, shuffled_rounds
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder, Slot
from support.errors import raises
from support.hosts import CLEARING, MITIGATED, settings, state, survey

OF_2019 = ("meltdown", "spectre_v1", "spectre_v2", "spec_store_bypass", "l1tf", "mds", "tsx_async_abort")
LATER = "mmio_stale_data=off retbleed=off gather_data_sampling=off"


def make(found=None, **given):
    return planner.make_plan("db1", settings(**given), found or survey(), 7, "controller-boot")


def with_lines(lines):
    return survey(state(lines=lines))


def test_cyberus_on_a_kernel_of_2019_is_the_published_ladder():
    plan = make(with_lines({name: MITIGATED[name] for name in OF_2019}), matrix="cyberus")
    assert [(config.name, describe_config(config)) for config in plan.configs] == [
        ("No mitigations", "mitigations=off"),
        ("Spectre & Meltdown", "mds=off tsx_async_abort=off"),
        ("+ ZombieLoad", "mds=full tsx_async_abort=off"),
        ("+ TAA", "mitigations=auto"),
        ("+ NOSMT", "mitigations=auto,nosmt nosmt"),
    ]


def test_cyberus_on_a_current_kernel_keeps_later_mitigations_out_of_every_step():
    plan = make(matrix="cyberus")
    assert all(describe_config(config).endswith(LATER) for config in plan.configs[1:])
    assert plan.notes == []


def test_the_default_matrix_is_cyberus_and_what_the_host_runs_today():
    *ladder, today = make().configs
    assert (ladder, today.name, describe_config(today)) == (make(matrix="cyberus").configs, "Stock", "(stock)")


def test_a_kernel_with_no_per_process_control_is_timed_as_it_is():
    plan = make(survey(state(per_process={})), matrix="per_process")
    assert [config.name for config in plan.configs] == ["Stock"]
    assert "nothing to compare" in plan.notes[-1]


def test_cyberus_allows_for_what_clearing_buffers_covers_anyway():
    zombieload = make().configs[2]
    lines = MITIGATED | {"retbleed": "Vulnerable", "gather_data_sampling": "Vulnerable"}
    assert lines["tsx_async_abort"] == CLEARING
    assert proof.prove_boot(zombieload, state(describe_config(zombieload), lines), state(), None).mismatches == []


@pytest.mark.parametrize(
    ("options", "dropped"),
    [("nosmt", "retbleed=off"), ("nosmt retbleed=off", None), ("retbleed=auto", None), ("mitigations=off", None)],
)
def test_the_plan_says_which_of_the_hosts_own_mitigation_options_a_config_loses(options, dropped):
    plan = make(survey(state("retbleed=off")), matrix=[{"name": "Stock"}, {"name": "B", "cmdline": options}])
    said = [note.partition(",")[0] for note in plan.notes]
    assert said == ([f"'B' boots without the host's own {dropped}"] if dropped else [])


def test_cyberus_says_what_it_cannot_turn_off():
    lines = MITIGATED | {"retbleed": "Mitigation: Enhanced IBRS", "new_flaw": "Mitigation: X"}
    plan = make(with_lines(lines | {"spectre_v2": "Mitigation: Enhanced IBRS; BHI: BHI_DIS_S"}))
    assert "retbleed" not in describe_config(plan.configs[1])
    assert "spectre_bhi=off" in describe_config(plan.configs[1])
    assert "new_flaw and retbleed" in plan.notes[0]


def test_an_option_that_its_coupling_will_undo_is_foretold():
    (note,) = make(matrix=[{"name": "A", "cmdline": "mds=off"}]).notes
    assert note.endswith("Add: tsx_async_abort=off mmio_stale_data=off")


def test_the_per_process_preset_takes_what_a_host_offers():
    controls = {"store_bypass": "not vulnerable", "indirect_branch": "conditional enabled"}
    plan = make(survey(state(per_process=controls)), matrix="per_process")
    assert ([config.name for config in plan.configs], plan.reboots) == (["Stock", "IBPB/STIBP"], False)


@pytest.mark.parametrize(
    ("found", "given", "error"),
    [
        (survey(state(boot_id="controller-boot")), {}, ["is-controller"]),
        (survey(hazards=[{"kind": "passphrase", "message": "asks"}]), {}, ["boot-hazard", "asks"]),
        (
            survey(hazards=[{"kind": "sealed_key", "message": "sealed"}]),
            {"unlocks_itself": True},
            ["boot-hazard", "sealed"],
        ),
        (survey(not_default="boots another"), {}, ["not-default-boot", "boots another"]),
        (survey(state(smt_control="off")), {}, ["smt-turned-off"]),
        (survey(work_dir_lasts=False), {}, ["volatile-work-dir"]),
        (survey(touched=True), {}, ["left-by-a-run", "sidelab.fleet.restore"]),
        (survey(state("x" * 1980)), {}, ["cmdline-too-long"]),
        (with_lines({}), {}, ["no-status-lines"]),
        (
            survey(state(per_process={})),
            {"matrix": [{"name": "A", "per_process": "store_bypass"}]},
            ["no-control", "'absent'"],
        ),
        (survey(), {"matrix": [{"name": "A", "expect": {"msd": "mitigated"}}]}, ["unknown-vulnerability", "'mds'"]),
        (survey() | {"unmet_needs": {"syscall": ["fio is not installed"]}}, {}, ["unmet-needs", "'syscall'", "fio"]),
    ],
)
def test_a_host_is_refused_with_its_reason(found, given, error):
    with raises(*error) as caught:
        make(found, **given)
    assert caught.type is HostRefusedError


def test_the_user_can_vouch_for_a_disk_that_unlocks_itself():
    assert make(survey(hazards=[{"kind": "passphrase", "message": "asks"}]), unlocks_itself=True).reboots


def test_shuffles_follow_from_seed_host_and_round_and_are_fair():
    rounds = shuffled_rounds(7, "db1", 3000, 3)
    assert rounds[:6] == shuffled_rounds(7, "db1", 6, 3)
    assert rounds[:6] not in (shuffled_rounds(8, "db1", 6, 3), shuffled_rounds(7, "db2", 6, 3))
    orders = Counter(map(tuple, rounds))
    assert len(orders) == 6
    assert all(430 < seen < 570 for seen in orders.values())


def test_the_printed_plan_counts_reboots_and_names_refusals():
    part = printout.describe(make(rounds=2), make(rounds=2).slots)
    text = printout.render("night", 7, {"a": part, "b": part, "c": printout.describe_refusal("it\x1b[2J is away")})
    assert "a and b, each:\n  6 configs x 2 shuffled rounds: 12 trials, 13 reboots" in text
    assert "c:\n  REFUSED: it [2J is away" in text
    assert text.endswith("24 trials and 26 reboots on 2 hosts; 1 refused.")


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder(tmp_path).host("db1")
    host_state.update(folder, lambda _: HostState(Phase.DRAINED))
    return folder


def test_a_config_is_tried_twice_and_the_others_go_on(folder):
    plan = make(matrix="on_off", rounds=3)
    steps, tried = schedule.count_most_trials(plan, folder), []
    while slot := schedule.next_slot(plan, folder, []):
        folder.store_trial(slot, {}, void=slot.config == 1)
        tried.append(slot.config)
    assert Counter(tried) == {1: 2, 2: 3}
    assert len(tried) <= steps
    assert schedule.next_slot(plan, folder, [1, 1]) == Slot(1, 1)


def test_a_lost_host_gets_no_more_trials(folder):
    host_state.update(folder, lambda state: state.giving_up("no answer", unreachable=True))
    assert schedule.next_slot(make(), folder, []) is None


def test_a_stored_trial_is_never_replaced(folder):
    folder.store_trial(Slot(1, 1), {"first": True}, void=False)
    with raises("trial-exists"):
        folder.store_trial(Slot(1, 1), {}, void=False)


def test_a_run_goes_on_only_with_the_same_matrix_and_machine(folder):
    folder.write("plan", make(matrix="cyberus", rounds=2).stored())
    folder.write("survey", survey())
    assert Plan.from_stored(folder.read("plan")).slots == make(matrix="cyberus", rounds=2).slots
    assert len(resuming.resume_plan(make(matrix="cyberus", rounds=4), survey(), folder, 7).order) == 4
    with raises("run-changed", "'Mitigations on' is new", "'6.8.0' to '7.0'"):
        resuming.resume_plan(make(matrix="on_off"), survey(state(kernel="7.0")), folder, 7)


@pytest.mark.parametrize("name", ["..", "a/b", "../../x", "fe80::1", "größe", "東京" * 16])
def test_any_host_name_stays_one_folder(tmp_path, name):
    folder = RunFolder(tmp_path).host(name)
    folder.write("plan", {})
    assert folder.path.resolve().parent == tmp_path / "hosts"
    assert [each.name for each in RunFolder(tmp_path).hosts()] == [name]


def test_a_proof_that_the_survey_rules_out_is_foretold():
    notes = make(matrix=[{"name": "A", "cmdline": "spectre_v2=eibrs", "expect": {"srbds": "mitigated"}}]).notes
    assert ["needs a CPU with Enhanced IBRS" in notes[0], "not affected by srbds" in notes[1]] == [True, True]


@pytest.mark.parametrize(("earlier", "now"), [("lost", "lost"), ("in trial", "stopped"), ("in service", "refused")])
def test_refusing_a_host_on_resume_does_not_hide_that_it_was_never_restored(folder, earlier, now):
    host_state.update(folder, lambda _: HostState(Phase(earlier)).refusing("it cannot be reached"))
    assert folder.read("status")["state"] == now


def test_a_misspelt_baseline_is_found_before_any_reboot():
    validate_run.require_known_baseline({"a": {"configs": ["Off"]}, "b": {"configs": ["Stock"]}}, "stock")
    with raises("unknown-baseline", "'Stock'"):
        validate_run.require_known_baseline({"a": {"configs": ["Stock"]}}, "Stok")
