"""What a BMC's attribute registry says of settings, and their names across versions."""

from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import (
    attributes,
    dependencies,
    names,
    plan,
    registry,
)
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.survey import Survey
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises

MODE = "OperatingModes_ChooseOperatingMode"


def depends(name, effect, to, *terms):
    keys = ("MapFromAttribute", "MapFromCondition", "MapFromValue", "MapTerms")
    sources = [{"MapFromProperty": "CurrentValue", **dict(zip(keys, term, strict=False))} for term in terms]
    return {"Dependency": {"MapToAttribute": name, "MapToProperty": effect, "MapToValue": to, "MapFrom": sources}}


def survey(values, *effects, ignore=(), **entries):
    listed = [{"AttributeName": name, **entries.get(name, {})} for name in values]
    rules = registry.parse_rules({"Attributes": listed, "Dependencies": effects}, values)
    kept = attributes.select_restorable(values, rules, ignore)
    return Survey("1", kept, attributes.select_rules(values, rules, kept), sorted(values.keys() - kept.keys()))


def choices(**by_display_name):
    return {"Value": [{"ValueName": own, "ValueDisplayName": shown} for shown, own in by_display_name.items()]}


def test_the_whole_registry_decides_whether_values_are_display_names():
    stop_bits = choices(**{"1": "1", "2": "3"})
    found = survey({"Stop_0090": "1", "Aes_3C75": "Enable"}, Stop_0090=stop_bits, Aes_3C75=choices(Enable="0"))
    assert attributes.resolve({"stop": 2}, found) == {"Stop_0090": "2"}
    assert survey({"Stop": "1"}, Stop=stop_bits).rules["Stop"]["choices"] == ["1", "3"]


@pytest.mark.parametrize(
    ("terms", "locked"),
    [
        ([("A", "EQU", "x"), ("B", "EQU", "no")], True),
        ([("A", "EQU", "x"), ("B", "EQU", "no", "AND")], False),
        ([("A", "EQU", "x", "AND"), ("B", "EQU", "no")], False),
        ([("A", "NEQ", "x"), ("A", "NEQ", "z")], False),
        ([("N", "GTR", 3)], True),
        ([("A", "GTR", 3)], False),
        ([("Absent", "NEQ", "x")], False),
    ],
)
def test_conditions_are_combined_as_each_vendor_means_them(terms, locked):
    found = survey({"A": "x", "B": "y", "N": 4, "T": "On"}, depends("T", "ReadOnly", "true", *terms))
    assert dependencies.is_locked("T", found.settings, found.rules) is locked


def test_read_only_stands_unless_a_dependency_explains_it():
    lock = depends("T", "ReadOnly", True, ("P", "NEQ", "Custom"))
    assert survey({"P": "Fast", "T": "On"}, lock, T={"ReadOnly": True}).left_alone == []
    assert survey({"P": "Custom", "T": "On"}, lock, T={"ReadOnly": True}).left_alone == ["T"]
    with raises("locked-setting"):
        attributes.resolve({"T": False}, survey({"P": "Fast", "T": "On"}, lock, ignore=["P"]))


def test_only_lenovos_operating_mode_locks_what_it_grays_out():
    values = {MODE: "Fast", "Menu": "Off", "Turbo": "On", "Other": "On"}
    grays = [depends(name, "GrayOut", True, (on, "NEQ", "Custom")) for name, on in (("Turbo", MODE), ("Other", "Menu"))]
    found = survey(values, *grays)
    assert attributes.resolve({"Other": False, "Turbo": True}, found) == {"Other": "Off", "Turbo": "On"}
    with raises("locked-setting", MODE):
        attributes.resolve({"Turbo": False}, found)
    # Another preset decides turbo, and the registry does not say how.
    assert "Turbo" not in dependencies.predict(found.settings, {MODE: "Frugal"}, found.rules)
    assert dependencies.predict(found.settings, {MODE: "Custom"}, found.rules)["Turbo"] == "On"


def test_forced_values_follow_a_chain_and_a_circle_ends():
    chain = [depends(to, "CurrentValue", 1, (on, "EQU", 1)) for on, to in ("AB", "BC", "DE")]
    found = survey({"A": 0, "B": 0, "C": 0, "D": 1, "E": 0}, *chain)
    assert dependencies.predict(found.settings, {"A": 1}, found.rules) == {"A": 1, "B": 1, "C": 1, "D": 1, "E": 0}
    found = survey({"A": 0, "B": 0}, depends("B", "CurrentValue", 2, ("B", "EQU", 1)), chain[0])
    assert dependencies.predict(found.settings, {"A": 1}, found.rules)["A"] == 1


@pytest.mark.parametrize(
    ("name", "current", "entry", "off"),
    [
        ("EagleStream0001", "ALL LPs", {"DisplayName": "Enable LP [Global]"}, "Single LP"),
        (
            "CBS01",
            "CBS01Auto",
            {"DisplayName": "SMT Control", **choices(a="CBS01Auto", b="CBS01Disable")},
            "CBS01Disable",
        ),
        ("ProcessorHyperThreadingDisable", False, {}, True),
    ],
)
def test_smt_is_found_by_its_title_and_in_its_own_sense(name, current, entry, off):
    found = survey({name: current}, **{name: entry})
    assert [attributes.resolve({"smt": on}, found)[name] for on in (True, False)] == [current, off]


@pytest.mark.parametrize("values", [{"ProcessorHyperThreadingDisable": "Enabled"}, {"HyperThreading": 0}])
def test_smt_is_not_guessed_where_a_value_could_mean_either(values):
    with raises("unknown-smt-value"):
        attributes.resolve({"smt": False}, survey(values))


def test_a_menus_title_and_value_are_understood_unless_two_settings_share_the_title():
    titles = {"WorkloadProfile": "Workload Profile", "SriovSupport": "SR-IOV Support", "SRIOVEnable": "SR-IOV Support"}
    entries = {name: {"DisplayName": title, **choices(a="Custom", b="LowLatency")} for name, title in titles.items()}
    found = survey(dict.fromkeys(titles, "Custom"), **entries)
    assert attributes.resolve({"Workload Profile": "Low Latency"}, found) == {"WorkloadProfile": "LowLatency"}
    with raises("ambiguous-setting"):
        attributes.resolve({"SR-IOV Support": "Custom"}, found)


def test_true_is_not_guessed_for_a_setting_that_disables():
    found = survey({"ThreadsDisable": "Enabled"})
    with raises("needs-quotes"):
        attributes.resolve({"ThreadsDisable": True}, found)
    assert attributes.resolve({"ThreadsDisable": "Disabled"}, found) == {"ThreadsDisable": "Disabled"}


def test_the_plan_says_where_a_config_changes_less_or_more_than_it_names():
    found = survey({"P": "Custom", "T": "On"}, depends("T", "CurrentValue", "Off", ("P", "EQU", "Quiet")))
    wanted = {name: Bios(settings={"P": name}) for name in ("Custom", "Quiet", "Fast")}
    assert [*plan.list_notes(wanted, asdict(found))] == [
        "its BIOS already has the settings of 'Custom'",
        "for 'Quiet', its BIOS will also set T=Off",
    ]


@given(st.lists(st.sampled_from(["HotPlug", "Parity", "Aes"]), max_size=12), st.integers(0, 20))
def test_settings_keep_their_names_however_far_their_numbers_move(stems, shift):
    before, after = ([f"{stem}_{n + by:04X}" for n, stem in enumerate(stems)] for by in (0, shift))
    renamed = names.match(before, after[::-1])
    assert [renamed.get(name, name) for name in after] == before


def test_a_dropped_setting_is_told_from_one_whose_new_name_is_unclear():
    common, recorded = ["A", "B", "C"], ["Gone_0001", "Port_0002", "Port_0003"]
    present = [*common, "Port_0010", "Port_0011", "Port_0012"]
    assert names.match([*common, *recorded], present) == {}
    assert names.list_lost([*common, *recorded], present) == ["Port_0002", "Port_0003"]
    assert names.match(["Quiet_002D"], ["Quiet"]) == {"Quiet": "Quiet_002D"}
