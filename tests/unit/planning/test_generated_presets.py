"""The presets that generate each host's matrix from its survey."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import prove_boot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import options
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from support import hosts
from support.errors import raises
from support.hosts import MITIGATED, UNMITIGATED

BUFFERS = "mds=off tsx_async_abort=off mmio_stale_data=off"
V1 = {"spectre_v1": MITIGATED["spectre_v1"]}
ZEN2 = {
    **V1,
    "meltdown": "Not affected",
    "mds": "Not affected",
    "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; STIBP: always-on",
    "retbleed": "Mitigation: untrained return thunk; SMT enabled with STIBP protection",
    "spec_rstack_overflow": "Mitigation: Safe RET",
}
EIBRS = {
    **V1,
    "spectre_v2": "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; BHI: SW loop, KVM: SW loop",
    "retbleed": "Mitigation: Enhanced IBRS",
    "tsx_async_abort": "Mitigation: TSX disabled",
    "gather_data_sampling": "Mitigation: Microcode (locked)",
    "spec_store_bypass": MITIGATED["spec_store_bypass"],
    "vmscape": "Mitigation: IBPB before exit to userspace",
}
ARM = {
    "meltdown": "Not affected",
    "spectre_v1": "Mitigation: __user pointer sanitization",
    "spectre_v2": "Mitigation: CSV2, BHB",
    "spec_store_bypass": MITIGATED["spec_store_bypass"],
}


def planned(preset, *arguments, **changes):
    survey = hosts.survey(hosts.state(*arguments, **changes))
    plan = planner.make_plan("db1", hosts.settings(matrix=preset), survey, 1, None)
    for config in plan.configs:
        assert options.parse(config.cmdline or []) == (config.cmdline or [])
    assert not [note for note in plan.notes if "fail its proof" in note]
    return plan


def lines(plan):
    return {config.name: config.cmdline and " ".join(config.cmdline) for config in plan.configs}


def parts(plan):
    return plan.parts_off["Every part off"].split("; ")


def test_attribution_has_a_ladder_and_each_part_off_alone():
    plan = planned("attribution", lines=ZEN2)
    returns = "retbleed=off spec_rstack_overflow=off"
    assert lines(plan) == {
        "No mitigations": "mitigations=off",
        "Every part off": f"nospectre_v1 spectre_v2=off {returns}",
        "+ Spectre v1": f"spectre_v2=off {returns}",
        "+ Spectre v2": returns,
        "Stock": None,
        "Without Spectre v1": "nospectre_v1",
        "Without Spectre v2": "spectre_v2=off",
    }
    assert plan.parts_off["+ Spectre v2"] == "Return protection"


def test_mitigations_that_share_a_mechanism_go_together():
    plan = planned("attribution")
    assert parts(plan) == ["PTI", "Spectre v1", "Spectre v2", "Buffer clearing", "GDS microcode", "L1D flush"]
    assert lines(plan)["Without Buffer clearing"] == BUFFERS
    assert lines(plan)["Without Spectre v2"] == "spectre_v2=off retbleed=off"


def test_what_is_free_locked_or_on_request_is_no_part():
    plan = planned("attribution", lines=EIBRS | {"brand_new": "Mitigation: Something"})
    assert parts(plan) == ["Spectre v1", "Spectre v2", "VMSCAPE"]
    assert any("brand_new and GDS (Downfall)" in note for note in plan.notes)
    assert any("only for processes that ask" in note for note in plan.notes)


def test_a_mitigation_that_runs_without_protecting_is_a_part():
    attempted = {"mds": "Vulnerable: Clear CPU buffers attempted, no microcode", "srbds": "Vulnerable: No microcode"}
    assert lines(planned("attribution", lines=attempted))["Every part off"] == "mds=off"


def test_arm_gets_its_own_options():
    plan = planned("attribution", lines=ARM, arch="aarch64")
    assert lines(plan)["Every part off"] == "nospectre_v2 nospectre_bhb ssbd=force-off"


def test_the_hosts_own_options_stay_until_their_part_goes():
    stock = "mitigations=auto,nosmt spec_store_bypass_disable=on tsa=on tsx=on nopti"
    now = {"meltdown": "Vulnerable", "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled"}
    plan = planned("attribution", stock, {"mds": hosts.CLEARING, **now}, smt_control="off", smt_active=False)
    assert parts(plan) == ["SSBD", "Buffer clearing", "SMT off"]
    assert lines(plan)["Without SSBD"] == "mitigations=auto nopti spec_store_bypass_disable=off nosmt"
    assert lines(plan)["+ Buffer clearing"] == "mitigations=auto spec_store_bypass_disable=on nopti"


def test_a_host_that_runs_without_mitigations_is_told_what_each_would_cost():
    plan = planned("attribution", "mitigations=off", UNMITIGATED)
    assert parts(plan) == parts(planned("attribution"))
    assert lines(plan)["Kernel defaults"] == "mitigations=auto"


def test_a_part_that_goes_off_with_another_fails_the_proof():
    config = next(each for each in planned("attribution").configs if each.name == "Without PTI")
    booted = MITIGATED | {"meltdown": "Vulnerable"}
    assert not prove_boot(config, hosts.state("pti=off", booted), hosts.state(), None).mismatches
    (why,) = prove_boot(config, hosts.state("pti=off", booted | {"mds": "Vulnerable"}), hosts.state(), None).mismatches
    assert why.startswith("mds is vulnerable")


@pytest.mark.parametrize(
    ("matrix", "changes", "error"),
    [
        ("attribution", {"lines": {"meltdown": "Not affected"}}, ["nothing-to-attribute"]),
        ("attribution", {"arch": "s390x"}, ["unknown-architecture", "s390x"]),
        (["attribution", {"name": "+ pti"}], {}, ["duplicate-name"]),
    ],
)
def test_a_host_that_cannot_be_taken_apart_is_refused(matrix, changes, error):
    with raises(*error) as caught:
        planned(matrix, **changes)
    assert caught.type is HostRefusedError


def test_threat_models_use_the_attack_vector_controls():
    assert lines(planned("threat_models", lines=EIBRS, kernel="6.17.0-5-generic")) == {
        "Trusted single tenant": (
            "mitigations=auto,no_user_kernel,no_user_user,no_guest_host,no_guest_guest,no_cross_thread vmscape=off"
        ),
        "Untrusted users": "mitigations=auto,nosmt,no_guest_host,no_guest_guest vmscape=off spectre_bhi=on",
        "Untrusted guests": "mitigations=auto,nosmt,no_user_kernel,no_user_user",
        "Untrusted users and guests": "mitigations=auto,nosmt",
        "Stock": None,
    }


def test_older_kernels_get_the_equivalent_options():
    found = lines(planned("threat_models", lines=EIBRS, kernel="6.12.9"))
    assert found["Trusted single tenant"] == "mitigations=off"
    assert found["Untrusted users"] == "mitigations=auto,nosmt vmscape=off"
    guests = "mitigations=auto,nosmt spec_store_bypass_disable=off nospectre_v1"
    assert found["Untrusted guests"] == f"{guests} spectre_bhi=vmexit"
    assert lines(planned("threat_models", lines=EIBRS, kernel="6.8.0"))["Untrusted guests"] == guests
    on_arm = lines(planned("threat_models", lines=ARM, arch="aarch64", kernel="6.17.0"))
    assert on_arm["Untrusted guests"] == "mitigations=auto,nosmt ssbd=force-off"


def test_a_kernel_that_ignores_the_controls_fails_the_proof():
    config = next(each for each in planned("threat_models", kernel="6.18").configs if each.name == "Untrusted guests")

    def mismatches(lines):
        state = hosts.state(" ".join(config.cmdline), lines, kernel="6.18", smt_active=False, online_cpus=4)
        return prove_boot(config, state, hosts.state(kernel="6.18"), None).mismatches

    assert not mismatches(MITIGATED | dict.fromkeys(("meltdown", "spectre_v1", "spec_store_bypass"), "Vulnerable"))
    assert any("meltdown reads 'Mitigation: PTI'" in each for each in mismatches(MITIGATED))
