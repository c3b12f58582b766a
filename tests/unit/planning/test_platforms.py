"""Kernels, microcode and BIOS states in a matrix: how they are written, planned and ordered."""

import itertools
import json
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes import kernel
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.survey import Survey
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.microcode import choice
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import describe_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import blocks, planner, printout, resuming
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from hypothesis import given
from hypothesis import strategies as st
from support import microcode
from support.errors import raises
from support.hosts import settings, state, survey
from support.microcode import KABY_LAKE, MILAN

from lab.bmc import firmware

INSTALLED = ["6.1.0-9-amd64", "6.1.0-37-amd64", "6.1.0-38-rt-amd64", "6.12.43+deb12-amd64", "6.10.0-1-cloud-amd64"]
UPDATED = ["Current revision: 0x000000f0", "Updated early from: 0x000000b4"]
EPYC = {"vendor": "AuthenticAMD", "family": "25", "model": "1", "stepping": "1"}
NO_SMT = {"name": "No SMT", "bios": {"settings": {"smt": False}}}


def host(running="0xf0", cpu=None, loader=None, **boot):
    found = survey(state(kernel=INSTALLED[1], microcode=[running], bios_version="A14"), kernels=INSTALLED, **boot)
    found["machine"]["cpu"] |= {"vendor": "GenuineIntel", "family": "6", "model": "142", "stepping": "9", **(cpu or {})}
    found["microcode"] = {"loader": True, "platform": 0x80, "log": UPDATED, "log_is_whole": True, **(loader or {})}
    found["bios"] = asdict(Survey("A14", dict(firmware.AS_FOUND)))
    return found


def make(matrix, found=None, **given):
    return planner.make_plan("db1", settings(matrix=matrix, **given), found or host(), 7, "controller-boot")


def version(name, **more):
    return {"name": name, "bios": {"version": name, **more}}


@pytest.fixture(scope="module")
def flashable(tmp_path_factory):
    return {"bios_images": firmware.write_images(tmp_path_factory.mktemp("images")), "flash_ok": True}


@pytest.fixture
def load(tmp_path):
    def planned(content, found=None):
        (tmp_path / "file").write_bytes(content)
        return make([{"name": "A", "microcode": "file"}], found, project=tmp_path)

    return planned


def test_a_cross_product_joins_names_and_axes_with_the_firsts_first():
    axes = ["on_off", [{"name": "As found"}, {"name": "Old", "microcode": "firmware", "cmdline": "nosmt"}]]
    assert [(config.name, describe_config(config)) for config in make({"cross": axes}).configs] == [
        ("No mitigations, As found", "mitigations=off"),
        ("No mitigations, Old", "mitigations=off nosmt + the BIOS's microcode (0xb4)"),
        ("Mitigations on, As found", "mitigations=auto"),
        ("Mitigations on, Old", "mitigations=auto nosmt + the BIOS's microcode (0xb4)"),
    ]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"matrix": {"cross": ["on_off", "cyberus"]}}, ["conflicting-options", "'No mitigations' with '+ TAA'"]),
        ({"matrix": {"cross": [[version("A1")], [version("A2")]]}}, ["cross-conflict", "BIOS version"]),
        ({"matrix": {"cross": [[NO_SMT], [{"name": "B", "manual": "x"}]]}}, ["cross-conflict", "manual"]),
        ({"matrix": {"cross": ["per_process"] * 40}}, ["too-many-configs", "256", "64"]),
        ({"matrix": {"cross": ["on_off"]}}, ["bad-cross"]),
        ({"kernels": [6.1]}, ["needs-quotes", "sidelab_kernels", "6.1"]),
        ({"kernels": ["6.1; reboot"]}, ["bad-release", "'6.1; reboot'"]),
        ({"matrix": "cyberus", "kernels": [f"6.{n}" for n in range(13)]}, ["too-many-configs", "65"]),
        ({"matrix": [{"name": "A", "microcode": 0xB4}]}, ["not-a-path", "revision", "folder is needed"]),
        ({"matrix": [{"name": "A", "microcode": "none"}]}, ["not-a-path", "write firmware"]),
        ({"matrix": [{"name": "A", "microcode": "x", "cmdline": "dis_ucode_ldr"}]}, ["keys-conflict", "dis_ucode_ldr"]),
        ({"matrix": [{"name": "A", "bios": {"smt": False}}]}, ["misplaced-key", "bios: {settings: {smt: false}}"]),
        ({"matrix": [{"name": "A", "bios": {"version": "A1", "image": "x"}}]}, ["no-checksum", "sha256"]),
        ({"matrix": [{"name": "A", "manual": "x", "bios": {"settings": {"Turbo": 0}}}]}, ["keys-conflict", "Turbo"]),
    ],
)
def test_bad_input_is_named(given, error):
    with raises(*error):
        settings(**given).validate()


@pytest.mark.parametrize(
    ("typed", "release"),
    [("6.1", 1), ("6.1.0-9", 0), ("6.1.0-38", 2), ("6.12", 3), ("6.12.43", 3), ("6.10", 4), (INSTALLED[2], 2)],
)
def test_a_kernel_is_the_newest_that_starts_so_of_the_running_flavour(typed, release):
    assert kernel.choose(typed, host()) == INSTALLED[release]


@pytest.mark.parametrize(
    ("given", "found", "error"),
    [
        (["6.2"], host(), ["no-such-kernel", "6.2", "6.1.0-37-amd64"]),
        (["6.12"], host(against_other_kernels="its key is sealed"), ["sealed-key", "its key is sealed"]),
        (["6.1", "6.1.0"], host(), ["same-kernel", "'No mitigations'", "6.1.0-37-amd64"]),
    ],
)
def test_kernels_that_a_host_cannot_give_are_refused(given, found, error):
    with raises(*error) as caught:
        make("on_off", found, kernels=given)
    assert caught.type is HostRefusedError


def test_each_kernel_has_a_table_unless_a_config_would_be_alone_in_it():
    matrix = ["on_off", {"name": "Cloud", "kernel": "6.10"}]
    assert list(kernel.place_configs(make(matrix, kernels="6.1,6.12").configs, INSTALLED[1]).values()) == [
        (INSTALLED[1], "No mitigations"),
        (INSTALLED[1], "Mitigations on"),
        (INSTALLED[3], "No mitigations"),
        (INSTALLED[3], "Mitigations on"),
        (INSTALLED[1], "Cloud"),
    ]


def test_cyberus_keeps_off_what_only_another_kernel_may_know():
    own, other = make("cyberus", kernels=["6.1", "6.12"]).configs[1::5]
    assert {*other.cmdline} - {*own.cmdline} >= {"tsa=off", "vmscape=off"}
    assert "srbds=off" not in other.cmdline


def test_microcode_older_than_the_running_one_is_taken_for_this_platform(load, tmp_path):
    ours = microcode.intel(KABY_LAKE, 0xCA, 0xC0)
    plan = load(microcode.intel(KABY_LAKE, 0xEA, 0x10) + ours + microcode.intel(KABY_LAKE, 0xC6, 0xC0))
    planned = Plan.from_stored(json.loads(json.dumps(plan.stored()))).configs[0].microcode
    assert (planned.revision, plan.notes) == (0xCA, ["as found, it runs microcode 0xf0"])
    assert choice.planned_patch(planned, tmp_path).content == ours
    (tmp_path / "file").write_bytes(microcode.intel(KABY_LAKE, 0xCA, 0xC0, kib=3))
    with raises("patch-gone", "0xca"):
        choice.planned_patch(planned, tmp_path)


@pytest.mark.parametrize(
    ("log", "whole", "floor"),
    [
        (UPDATED, False, "0xb4"),
        (["updated early: 0xb4 -> 0xf0, date = 2021-11-12"], True, "0xb4"),
        (["sig=0x806e9, pf=0x80, revision=0xf0"], True, "0xf0"),
        (["microcode updated early to revision 0xf0, date = 2021-11-12"], True, None),
        ([], False, None),
    ],
)
def test_the_bioss_revision_is_the_floor_where_the_log_shows_it(load, log, whole, floor):
    found, old = host(loader={"log": log, "log_is_whole": whole}), microcode.intel(KABY_LAKE, 0x84)
    if floor:
        with raises("revision-too-low", "0x84", floor):
            load(old, found)
    else:
        assert "is not known; if that is newer, microcode 0x84 will fail" in load(old, found).notes[0]


@pytest.mark.parametrize(
    ("found", "error"),
    [
        (host(cpu={"stepping": "10"}), ["wrong-cpu", "0x806ea, platform 0x80", "0x806e9, platform 0x10"]),
        (host(loader={"platform": 1}), ["wrong-cpu", "platform 0x1."]),
        (host(cpu=EPYC), ["wrong-cpu", "AuthenticAMD"]),
        (host(loader={"platform": None}), ["unknown-platform"]),
        (host(cpu={"flags": ["hypervisor"]}), ["virtual-machine"]),
        (host(cpu={"vendor": None}), ["unsupported-cpu"]),
    ],
)
def test_a_file_that_does_not_fit_is_refused(load, found, error):
    with raises(*error) as caught:
        load(microcode.intel(KABY_LAKE, 0xEA, 0x10) + microcode.intel(KABY_LAKE, 0xCA, 0xC0), found)
    assert caught.type is HostRefusedError


@pytest.mark.parametrize(("running", "taken"), [("0xa0011d1", 0xA0011D5), ("0xa0011db", 0xA0011DE)])
def test_amd_gets_the_patch_that_is_signed_as_its_bios_expects(load, running, taken):
    found = host(running, EPYC, {"log": []})
    both = [(MILAN, 0xA011, 0xA0011D5), (MILAN, 0xA011, 0xA0011DE)]
    assert load(microcode.amd(*both), found).configs[0].microcode.revision == taken
    with raises("wrong-signing"):
        load(microcode.amd(*(each for each in both if each[2] != taken)), found)


def test_settings_are_shuffled_under_the_vendors_name_and_their_reboots_counted():
    plan = make([{"name": "Stock"}, NO_SMT], rounds=3)
    assert describe_config(plan.configs[1]) == "BIOS A14 LogicalProc=Disabled"
    assert (plan.configs[1].smt, plan.in_blocks) == (False, False)
    assert "outlast a reset" in printout.describe(plan, plan.slots)["lines"][-1]
    first, second = sorted(plan.slots)[:2]
    assert printout.describe(plan, [second, first])["reboots"] == 5
    assert printout.describe(plan, [first, second])["reboots"] == 4


@given(st.lists(st.sampled_from(["A13", "A14", "A15"]), min_size=1, max_size=5), st.integers(1, 7))
def test_versions_run_in_blocks_with_the_fewest_flashes_and_the_first_again_at_the_end(flashable, versions, rounds):
    plan = make([{**version(each), "name": str(n)} for n, each in enumerate(versions, 1)], rounds=rounds, **flashable)
    ran = [key for key, _ in itertools.groupby(versions[slot.config - 1] for slot in plan.slots)]
    first = "A14" if "A14" in versions else versions[0]
    others = [each for each in dict.fromkeys(versions) if each != first]
    assert ran == ([first, *others, first] if others else [first])
    assert plan.rounds == rounds
    assert all(len({versions[config - 1] for config in configs}) == 1 for configs in plan.order)
    flashes, _ = blocks.count_firmware_changes([plan.config(slot) for slot in plan.slots])
    assert flashes == len(ran) - 1 + 2 * (first != "A14")
    assert any("not shuffled" in note for note in plan.notes) == bool(others)


def test_more_rounds_of_blocks_are_added_after_the_finished_ones(flashable, tmp_path):
    earlier, later = (make([{"name": "Found"}, version("A15")], rounds=rounds, **flashable) for rounds in (2, 4))
    folder = RunFolder(tmp_path).host("db1")
    folder.write("plan", earlier.stored())
    folder.write("survey", host())
    assert resuming.resume_plan(earlier, host(), folder, 7).order == [[1], [2], [2], [1]]
    assert resuming.resume_plan(later, host(), folder, 7).order == [[1], [2], [2], [1]] * 2
