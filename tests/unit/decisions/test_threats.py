"""What each status line leaves open, and to whom."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import threats
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from support.errors import raises

USERS, GUESTS = threats.model("Untrusted users"), threats.model("untrusted-guests")
RETPOLINES = "Mitigation: Retpolines; IBPB: conditional; STIBP: conditional; RSB filling"


@pytest.mark.parametrize(
    ("name", "line", "to_users", "to_guests"),
    [
        ("meltdown", "Vulnerable", [""], []),
        ("meltdown", "Mitigation: PTI", [], []),
        ("vmscape", "Vulnerable", [], [""]),
        ("itlb_multihit", "KVM: Vulnerable", [], [""]),
        ("mds", "Mitigation: Clear CPU buffers; SMT vulnerable", ["SMT"], ["SMT"]),
        ("mds", "Vulnerable: Clear CPU buffers attempted, no microcode; SMT disabled", [""], [""]),
        ("l1tf", "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable", [], ["SMT"]),
        ("l1tf", "Mitigation; PTE Inversion; VMX vulnerable", [], ["guests"]),
        ("spectre_v2", RETPOLINES, [], []),
        ("spectre_v2", f"{RETPOLINES}; BHI: Vulnerable, KVM: SW loop", ["BHI"], []),
        ("spectre_v2", "Mitigation: Retpolines; IBPB: disabled; STIBP: disabled", ["IBPB", "STIBP"], ["IBPB", "STIBP"]),
        ("spectre_v2", f"{RETPOLINES}; XYZ: Vulnerable", ["in part"], ["in part"]),
        ("tsa", "Mitigation: Clear CPU buffers: VM", ["users"], []),
        ("found_next_year", "Vulnerable", [""], [""]),
    ],
)
def test_a_line_is_open_only_to_those_who_can_reach_it(name, line, to_users, to_guests):
    found = threats.find_line_openings({name: line}, smt_active=True)
    assert [each.part for each in found if USERS.minds(each)] == to_users
    assert [each.part for each in found if GUESTS.minds(each)] == to_guests
    assert not any(map(threats.model("trusted_single_tenant").minds, found))
    assert all(map(threats.model(threats.STRICTEST).minds, found))


def test_stibp_is_not_missed_without_smt():
    assert threats.find_line_openings({"spectre_v2": "Mitigation: Retpolines, STIBP: disabled"}, smt_active=False) == []


def test_a_guest_cannot_vouch_for_its_hosts_smt():
    lines = {"mds": "Mitigation: Clear CPU buffers; SMT Host state unknown", "srbds": "Unknown: Dependent on it"}
    assert [each.unsure for each in threats.find_line_openings(lines, smt_active=False)] == [True, True]


def test_ibpb_on_vmexit_is_open_to_users_only_where_it_was_asked_for():
    lines = {"spec_rstack_overflow": "Mitigation: IBPB on VMEXIT only"}
    assert threats.find_line_openings(lines) == []
    assert USERS.minds(*threats.find_line_openings(lines, cmdline="ro spec_rstack_overflow=ibpb-vmexit"))


def test_a_model_needs_what_the_kernel_keeps_under_its_vectors():
    assert USERS.vectors_off == ["no_guest_host", "no_guest_guest"]
    assert [name for name in catalogue().vulnerabilities if not USERS.needs(name)] == ["itlb_multihit", "vmscape"]
    assert not GUESTS.needs("meltdown")
    assert GUESTS.needs("l1tf")


def test_a_misspelt_model_is_refused_with_the_choices():
    with raises("unknown-choice", "'untrusted_users'"):
        threats.model("untrusted user")
