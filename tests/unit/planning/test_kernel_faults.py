"""States that real kernels reported and Sidelab once got wrong. tests/lab/kernels boots them; these need no QEMU."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import kernel_log
from ansible_collections.sidelab.fleet.plugins.module_utils.observe.state import list_features, running_state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.cmdline import entry
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config, Microcode
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.config_parsing import parse_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import prove_boot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import options, status, threats
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.running import add_features
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from hypothesis import given
from hypothesis import strategies as st
from support import hosts
from support.errors import raises
from support.hosts import MITIGATED, UNMITIGATED

SRSO = "spec_rstack_overflow"
EIBRS = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional"
ZEN = {
    "meltdown": "Not affected",
    "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; STIBP: always-on; BHI: Not affected",
    SRSO: "Mitigation: Safe RET",
}
ZEN_5 = ZEN | {SRSO: "Mitigation: IBPB on VMEXIT only", "vmscape": "Mitigation: IBPB on VMEXIT"}
ATTEMPTED = "Vulnerable: Clear CPU buffers attempted, no microcode"
N1 = {"meltdown": "Not affected", "spectre_v2": "Mitigation: CSV2, BHB"}
KPTI = {"whole": True, "lines": ["CPU features: detected: Kernel page table isolation"]}
VECTORS = {"whole": True, "lines": ["mitigations: Enabled attack vectors"]}


def open_vectors(lines, line="", **changes):
    found = threats.find_openings(hosts.state(line, lines, **changes))
    return {(each.vulnerability, vector) for each in found for vector in each.vectors}


def prove(line, lines, stock=None, **changes):
    config = parse_config({"name": "A", "cmdline": line})
    stock = hosts.state("", lines, **changes | (stock or {}))
    return prove_boot(config, hosts.state(line, lines, **changes), stock, None)


def plan(matrix, line="", lines=None, **changes):
    return planner.make_plan(
        "db1", hosts.settings(matrix=matrix), hosts.survey(hosts.state(line, lines, **changes)), 1, None
    )


def attribution(*arguments, **changes):
    return {each.name: " ".join(each.cmdline or []) for each in plan("attribution", *arguments, **changes).configs}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (SRSO, "Mitigation: safe RET, no microcode", "Vulnerable: Safe RET, no microcode"),
        (SRSO, "Mitigation; safe RET, no microcode", "Vulnerable: Safe RET, no microcode"),
        (SRSO, "Mitigation: microcode", "Vulnerable: Microcode, no safe RET"),
        (SRSO, "Mitigation: microcode, no microcode", "Vulnerable: No microcode"),
        (SRSO, "Mitigation: safe RET", "Mitigation: Safe RET"),
        ("spectre_v2", f"{EIBRS}; BHI: Syscall hardening, KVM: SW loop", f"{EIBRS}; BHI: Vulnerable, KVM: SW loop"),
        ("spectre_v2", f"{EIBRS}; BHI Syscall hardening, KVM SW loop", f"{EIBRS}; BHI: Vulnerable, KVM: SW loop"),
        ("spectre_v2", f"{EIBRS}; BHI: Vulnerable (Syscall hardening enabled)", f"{EIBRS}; BHI: Vulnerable"),
        ("spectre_v2", "Mitigation: Full AMD retpoline, IBPB: conditional", "Vulnerable: LFENCE; IBPB: conditional"),
    ],
)
def test_one_state_has_one_rating_in_old_words_and_new(name, old, new):
    then, now = status.read(name, old), status.read(name, new)
    assert (then.status, then.running, then.known) == (now.status, now.running, True)
    assert open_vectors(ZEN | {name: old}) == open_vectors(ZEN | {name: new})


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("mds", "Mitigation: Clear all buffers", "mitigated"),
        ("mds", "Mitigation: Clear all buffers, no microcode", "vulnerable"),
        ("tsa", "Mitigation: Clear CPU buffers (microcode update required)", "vulnerable"),
        ("new_flaw", "Mitigation: Fences; ucode missing", "vulnerable"),
        ("spectre_v2", "Mitigation: Retpolines; NEW: Vulnerable", "partial"),
        ("mds", "Not affected, guests vulnerable", "unknown"),
    ],
)
def test_an_unknown_wording_is_marked_and_never_closed_against_its_own_word(name, line, expected):
    reading = status.read(name, line)
    assert (reading.status, reading.known, bool(reading.remark)) == (expected, False, True)
    assert bool(open_vectors({name: line})) == (expected != "mitigated")


def test_gds_without_avx_is_closed_though_it_speaks_of_microcode():
    assert not open_vectors({"gather_data_sampling": "Mitigation: AVX disabled, no microcode"})


def test_srso_with_microcode_alone_is_open_where_the_cpu_is():
    lines = ZEN | {SRSO: "Vulnerable: Microcode, no safe RET"}
    assert open_vectors(lines) == {(SRSO, "user_kernel"), (SRSO, "guest_host")}
    assert open_vectors(lines, features=list_features("AuthenticAMD", "26", [])) == {(SRSO, "guest_host")}
    # The first release stored the CPU only in the survey.
    stored = add_features(hosts.state("", lines), {"cpu": {"vendor": "AuthenticAMD", "family": "26", "flags": []}})
    assert [each.title for each in threats.find_openings(stored)] == ["SRSO (Inception) [guests]"]


@pytest.mark.parametrize(
    ("line", "parameter", "is_open"),
    [
        ("", "Y", False),
        ("", "N", True),
        ("", None, False),
        ("kvm.nx_huge_pages=0", None, True),
        ("mitigations=off", None, True),
        ("mitigations=off kvm.nx_huge_pages=force", None, False),
    ],
)
def test_itlb_multihit_is_rated_by_what_a_guest_would_meet(line, parameter, is_open):
    lines = {"itlb_multihit": "KVM: Mitigation: VMX disabled"}
    assert bool(open_vectors(lines, line, kvm={"nx_huge_pages": parameter})) == is_open


def test_an_older_kernel_that_does_not_know_the_cpu_does_not_close_anything():
    old, new = hosts.state("", {SRSO: "Not affected"}, kernel="6.1.0"), hosts.state("", ZEN_5, kernel="6.12.0")
    assert "SRSO (Inception) [not reported]" in [each.title for each in threats.find_unreported(old, [old, new])]
    assert not threats.find_unreported(new | {"kernel": "5.10.0"}, [old])


@pytest.mark.parametrize("vector", sorted(catalogue().vector_names))
def test_attack_vectors_give_no_number_and_no_reboot_where_the_kernel_lacks_them(vector):
    line = f"mitigations=auto,{vector}"
    assert "attack vectors came with Linux 6.17" in prove(line, MITIGATED).mismatches[0]
    with pytest.raises(HostRefusedError, match=f"its kernel would ignore {line}"):
        plan([{"name": "A", "cmdline": line}])


def test_attack_vectors_that_a_vendor_added_are_found_in_the_surveys_log():
    line = "mitigations=auto,no_guest_guest"
    assert not prove(line, MITIGATED, stock={"kernel_log": VECTORS}, kernel="5.14.0-700.el9").mismatches
    assert plan([{"name": "A", "cmdline": line}], kernel="5.14.0-700.el9", kernel_log=VECTORS)


@pytest.mark.parametrize(
    ("line", "kernel", "cause"),
    [
        ("tsa=on", "6.8.0", "does not know tsa"),
        ("spec_rstack_overflow=ibpb", "6.8.0", "does not know spec_rstack_overflow"),
        ("retbleed=stuff", "6.1.0", "came with Linux 6.2"),
        ("spectre_bhi=auto", "6.12.0", "went with Linux 6.9"),
        ("kpti=0", "6.8.0", "x86_64 has no such option"),
        ("smt=1", "6.8.0", "x86_64 has no such option"),
    ],
)
def test_the_plan_refuses_a_control_that_the_kernel_lacks(line, kernel, cause):
    with pytest.raises(HostRefusedError, match=cause):
        plan([{"name": "A", "cmdline": line}], kernel=kernel)


def test_the_much_copied_line_runs_on_a_cpu_without_tsx():
    line = "nopti nospectre_v2 no_stf_barrier tsa=off tsx=on tsx_async_abort=off mitigations=off"
    assert (
        "its kernel has no no_stf_barrier and tsa=off, and ignores that" in plan([{"name": "A", "cmdline": line}]).notes
    )
    proof = prove(line, UNMITIGATED)
    assert (proof.mismatches, "tsx=on changes nothing" in proof.caveats[0]) == ([], True)


@pytest.mark.parametrize(
    ("line", "logged"),
    [
        ("spectre_bhi=vmexit", "Spectre V2 : Ignoring unknown spectre_bhi option (vmexit)"),
        ("retbleed=auto", "RETBleed: WARNING: kernel not compiled with CPU_UNRET_ENTRY."),
        ("mitigations=auto", "Kernel compiled without mitigations, ignoring 'mitigations'"),
        ("my-knob=1", "Malformed early option 'my-knob'"),
    ],
)
def test_an_option_that_the_log_rejects_gives_no_number(line, logged):
    changes = {"kernel": "5.14.0-427.el9.x86_64"}
    assert not prove(line, MITIGATED, kernel_log=None, **changes).mismatches
    (why,) = prove(line, MITIGATED, kernel_log=kernel_log.summarise(logged), **changes).mismatches
    assert "the kernel rejected it" in why


@given(st.text("abc123,=-_.() ", max_size=8))
def test_no_value_leaves_the_log(noise):
    secret = f"{noise}hunter2{noise}"
    log = f"""Linux version 6.1
        Kernel command line: rootpw={secret}
        Unknown kernel command line parameters "rootpw={secret}", will be passed to user space.
        Unsupported mitigations={secret}, system may still be vulnerable
        RETBleed: Ignoring unknown retbleed option ({secret}).
        Transient Scheduler Attacks: Ignoring unknown tsa={secret} option.
        Spectre V2 : unknown option ({secret}). Switching to AUTO select
        Booting kernel: `{secret}' invalid for parameter `a.token'"""
    found = kernel_log.summarise(log)
    assert (found["whole"], len(found["lines"]), "hunter" in str(found)) == (True, 5, False)


def test_the_state_has_the_log_and_kvms_parameters_where_they_can_be_read(tmp_path):
    assert (running_state(tmp_path)["kernel_log"], running_state(tmp_path)["kvm"]["nx_huge_pages"]) == (None, None)
    log = "5,0,0,-;Linux version 6.1\n2,1,0,-;Unsupported mitigations=auto,x, system may still be vulnerable\n"
    found = running_state(hosts.write_tree(tmp_path, {"dev/kmsg": log, "sys/module/kvm/parameters/nx_huge_pages": "N"}))
    assert found["kernel_log"] == {"whole": True, "lines": ["Unsupported mitigations"]}
    assert found["kvm"]["nx_huge_pages"] == "N"


@pytest.mark.parametrize(
    ("line", "lines", "changes"),
    [
        ("vmscape=off", ZEN_5, {}),
        ("tsa=on", {"tsa": ATTEMPTED}, {"features": ["hypervisor"]}),
        (
            "mitigations=off",
            {"spectre_v2": "Mitigation: Indirect branch serialisation (kernel only), Indirect branch cache disabled"},
            {"arch": "ppc64le"},
        ),
        ("mitigations=off", {"spectre_v2": "Mitigation: etokens"}, {"arch": "s390x"}),
        ("retbleed=off", {"spectre_v2": EIBRS, "retbleed": "Vulnerable"}, {"features": ["intel"]}),
    ],
)
def test_a_correct_boot_has_a_caveat_and_a_number(line, lines, changes):
    proof = prove(line, lines, **changes)
    assert (proof.mismatches, len(proof.caveats)) == ([], 1)


@pytest.mark.parametrize(
    ("line", "lines", "changes"),
    [
        ("tsa=on", {"tsa": ATTEMPTED}, {"features": []}),
        ("kvm.nx_huge_pages=off", MITIGATED, {"kvm": {"nx_huge_pages": "Y"}}),
        ("kpti=0", N1, {"arch": "aarch64", "kernel_log": KPTI}),
        ("spec_rstack_overflow=microcode", ZEN | {SRSO: "Vulnerable: No microcode"}, {}),
        ("l1d_flush=on", ZEN, {"features": ["amd"]}),
        (
            "mitigations=off",
            {"spectre_v2": "Mitigation: Indirect branch cache disabled, Software link stack flush"},
            {"arch": "ppc64le"},
        ),
    ],
)
def test_a_boot_that_only_looks_right_is_void(line, lines, changes):
    assert prove(line, lines, **changes).mismatches


def test_attribution_has_every_mitigation_that_runs():
    assert "pti=off" in attribution("pti=on", ZEN, flags=["pti"])["Every part off"]
    assert "tsa=off" in attribution("", ZEN | {"tsa": ATTEMPTED}, features=["hypervisor"])["Every part off"]
    assert "kvm.nx_huge_pages=off" in attribution(kvm={"nx_huge_pages": "Y"})["Every part off"]
    assert attribution("", ZEN_5)["+ Spectre v2"] == "spec_rstack_overflow=off vmscape=off"
    on_arm = attribution("", N1, arch="aarch64", kernel_log=KPTI)
    assert (on_arm["No mitigations"], on_arm["Without PTI"]) == ("mitigations=off kpti=0", "kpti=0")


def test_safe_ret_does_not_come_back_with_smt():
    found = attribution(
        "nosmt=force", ZEN | {SRSO: "Mitigation: SMT disabled"}, smt_control="forceoff", smt_active=False
    )
    assert found["+ Spectre v2"] == "spec_rstack_overflow=off"
    assert found["Without Spectre v2"] == "spectre_v2=off nosmt=force"


def test_a_stock_option_that_the_kernel_ignores_is_in_no_config():
    assert attribution("retbleed=stuff mitigations=auto,no_guest_host", kernel="6.1.0") == attribution()


def test_an_older_microcode_is_not_replaced_by_the_distributions_service():
    assert "systemd.mask=microcode.service" in entry.list_edits(Config("A", microcode=Microcode("file", 1)))[1]


@pytest.mark.parametrize(
    "token",
    [
        *("kvm.nx_huge_pages=0", "kvm.nx_huge_pages=N", "kvm.nx_huge_pages=Y", "kpti=off", "kpti=no", "sti=0", "smt=2"),
        *("retbleed=force,ibpb", "retbleed=stuff,nosmt", "retbleed=nosmt,unret", "spectre_bhi=auto"),
    ],
)
def test_what_a_kernel_takes_is_accepted(token):
    assert options.parse(token) == [token]


@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("smt=off", "misspelt-option"),
        ("retbleed=off,ibpb", "unknown-value"),
        ("retbleed=force,x", "unknown-value"),
        ("kvm.nx_huge_pages=maybe", "unknown-value"),
    ],
)
def test_what_no_kernel_takes_is_refused(token, code):
    with raises(code, token):
        options.parse(token)


def test_state_shows_cve_numbers(tmp_path, capsys):
    assert [name for name, known in catalogue().vulnerabilities.items() if not known.cves] == ["old_microcode"]
    (tmp_path / "dump").write_text(f"spectre_v2:{EIBRS}; BHI: Vulnerable\nmeltdown:Not affected\n")
    main(["state", str(tmp_path / "dump")])
    assert "CVE-2017-5715, CVE-2022-0001, CVE-2024-2201" in capsys.readouterr().out
    main(["state", str(tmp_path / "dump"), "--json"])
    assert json.loads(capsys.readouterr().out)["meltdown"]["cves"] == ["CVE-2017-5754"]


def test_an_option_that_a_short_line_would_hide_is_foretold():
    notes = plan([{"name": "A", "cmdline": "spectre_v2=retpoline,lfence spectre_v2_user=prctl"}], flags=["ibpb"]).notes
    assert notes[0].startswith("'A' will probably fail its proof: spectre_v2_user=prctl cannot be seen")


@pytest.mark.parametrize("log", [KPTI, None])
def test_x86s_option_against_pti_does_nothing_on_arm(log):
    assert prove("nopti", N1, arch="aarch64", kernel_log=log).mismatches
    with pytest.raises(HostRefusedError, match="aarch64 has no such option"):
        plan([{"name": "A", "cmdline": "nopti"}], lines=N1, arch="aarch64", kernel_log=log)
    all_off = N1 | {"spectre_v2": "Mitigation: CSV2, but not BHB"}
    assert not prove("nopti mitigations=off", all_off, arch="aarch64", kernel_log=log).mismatches
