"""Switches to the registry's values and back, and their proof against what a kernel reports."""

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.config_parsing import parse_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import Boot, prove_boot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.windows import state, switches
from hypothesis import given
from hypothesis import strategies as st
from support.windows import MASK, OVERRIDE
from support.windows_states import running

DOCUMENTED = [
    (0, 3, "{}"),
    (1, 3, "{spectre_v2: false}"),
    (2, 3, "{meltdown: false}"),
    (3, 3, "{spectre_v2: false, meltdown: false, mds: false}"),
    (8, 3, "{ssbd: true}"),
    (64, 3, "{user_to_kernel: true}"),
    (72, 3, "{user_to_kernel: true, ssbd: true}"),
    (72, 3, "{mds: true, taa: true, l1tf: true, mmio: true}"),
    (8264, 3, "{mds: true, smt: false}"),
    (0x2000000, 0x2000000, "{gds: false, spectre_v2: default, meltdown: default}"),
    (0x2000003, 0x2000003, "{gds: false, spectre_v2: false, meltdown: false}"),
    (0x800000, 3, "{bhi: true}"),
    (8388680, 3, "{bhi: true, mds: true}"),
    (0x802048, 3, "{bhi: true, smt: false}"),
    (0x1000040, 3, "{retbleed: true}"),
    (0x4000040, 3, "{srso: true}"),
    (0x400, 0x400, "{retpoline: true, spectre_v2: default, meltdown: default}"),
    (0x400, 0x401, "{retpoline: true, meltdown: default}"),
]


def proof(typed, booted_with=None, expect=None, **hardware):
    config = parse_config({"name": "x", "windows": yaml.safe_load(typed), "expect": expect or {}})
    values = switches.encode(config.windows)
    found = running(booted_with or values, "token", **hardware)
    return prove_boot(config, found, running(**hardware), Boot("token", "earlier"))


@pytest.mark.parametrize(("override", "mask", "typed"), DOCUMENTED)
def test_every_documented_value_round_trips_and_is_proven(override, mask, typed):
    pair = {OVERRIDE: override, MASK: mask}
    assert switches.encode(switches.parse(yaml.safe_load(typed))) == pair
    assert switches.encode(switches.decode(override, mask)) == pair
    assert switches.encode(switches.parse({"override": hex(override), "mask": mask})) == pair
    for cpu in ("skylake", "icelake", "zen2"):
        assert proof(typed, cpu=cpu).mismatches == []


@given(st.dictionaries(st.sampled_from(sorted(switches.known().keys() - {"tsx"})), st.booleans()))
def test_any_switches_give_values_that_mean_the_same_again(typed):
    values = switches.encode(typed)
    assert switches.encode(switches.parse({"override": values[OVERRIDE], "mask": values[MASK]})) == values


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("{spectre2: false}", "Did you mean 'spectre_v2'"),
        ("{ssbd: default}", "neither true nor false"),
        ("{mds: false}", "Write: {spectre_v2: false, meltdown: false, mds: false}"),
        ("{override: 16}", "no documented pair"),
        ("{override: 3, ssbd: true}", "either named switches"),
        ("{gds: false, downfall: true}", "another name for gds"),
        ("off", "a mapping"),
    ],
)
def test_bad_switches_get_their_fix(typed, cause):
    with pytest.raises(InputError, match=cause):
        switches.parse(yaml.safe_load(typed))


def test_the_registry_may_turn_off_the_smt_that_the_bios_leaves_on():
    config = parse_config({"name": "x", "windows": {"smt": False}, "bios": {"settings": {"smt": True}}})
    assert prove_boot(config, running(switches.encode(config.windows), "token"), running(), None).mismatches == []
    assert prove_boot(config, running(token="token"), running(), None).mismatches


def test_a_policy_that_overwrites_the_values_fails_the_proof():
    said = "; ".join(proof("{spectre_v2: false, meltdown: false}", booted_with={OVERRIDE: 72, MASK: 3}).mismatches)
    assert "held FeatureSettingsOverride=72 FeatureSettingsOverrideMask=3 at start-up" in said
    assert "meltdown=off did not take effect: meltdown reads 'Mitigation: KVA shadow with PCID'" in said


def test_the_kernel_is_believed_and_not_the_registry():
    config = parse_config({"name": "x", "windows": {"meltdown": False}})
    found = running({}, "token")
    found["windows"]["registry"] = switches.encode(config.windows)
    (mismatch,) = prove_boot(config, found, running(), None).mismatches
    assert mismatch.startswith("meltdown=off did not take effect")


def test_microcode_that_came_too_late_is_named_and_gives_no_number_unless_expected():
    (mismatch,) = proof("{}", loads_late=True).mismatches
    assert "Microcode present but mitigation not active" in mismatch
    assert proof("{}", expect={"spectre_v2": ["vulnerable"]}, loads_late=True).mismatches == []


def test_an_old_bios_is_measured_with_a_caveat_unless_the_config_insists():
    found = proof("{override: 72}", microcode=0x84)
    assert "spectre_v2=on has nothing to turn on" in proof("{}", microcode=0x84).caveats[0]
    assert any("ssbd=on did not take effect" in each for each in found.mismatches)


def test_what_cannot_be_turned_off_is_a_caveat():
    for hardware in ({"locks_gds": True}, {"locks_gds": True, "model": "Virtual Machine"}):
        found = proof("{gds: false}", **hardware)
        assert (found.mismatches, found.caveats[0][:19]) == ([], "gds=off cannot turn")


def test_a_windows_that_ignores_the_gds_switch_keeps_its_baseline_and_gives_gds_no_cost():
    baseline = proof("{spectre_v2: false, meltdown: false, gds: false}", ignores_gds=True)
    assert baseline.mismatches == []
    assert any("ignores gds=off" in caveat for caveat in baseline.caveats)
    (mismatch,) = proof("{gds: false, ssbd: true}", ignores_gds=True).mismatches
    assert "ignores gds=off" in mismatch


def test_tsx_has_a_value_of_its_own():
    assert switches.encode({"tsx": False})["DisableTsx"] == 1
    assert proof("{tsx: false}").mismatches == []
    assert "TSX is on" in proof("{tsx: false}", booted_with={OVERRIDE: 0, MASK: 3, "DisableTsx": 0}).mismatches[-1]


@pytest.mark.parametrize(
    ("digits", "revision"),
    [("00000000F0000000", "0xf0"), ("F8000000", "0xf8"), ("2110700800000000", "0x8701021"), ("00000000FFFFFFFF", None)],
)
def test_microcode_is_read_in_each_layout(digits, revision):
    assert state.revision(digits) == revision
