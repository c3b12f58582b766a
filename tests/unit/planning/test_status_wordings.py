"""A status line's rating does not depend on its spelling, and unknown words never close what they call open."""

import json
import random
import re
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.text import read_yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import status, threats, wordings

SRSO = "spec_rstack_overflow"
WORDINGS = read_yaml(Path(wordings.__file__).with_suffix(".yml"))
NAMES = sorted(WORDINGS.keys() - {"any"})
WARNINGS = [
    *("SMT vulnerability remains", "vulnerability in guests", "SMT exposed", "guests affected", "attempted"),
    *("firmware update required", "needs ucode", "host only", "not for guests", "partially", "XYZ: disabled"),
]


def rate(name, line):
    reading = status.read(name, line)
    found = threats.find_line_openings({name: line}, smt_active=True, cmdline="spec_rstack_overflow=ibpb-vmexit")
    return reading.status, reading.running, reading.free, reading.known, threats.list_cves(reading), found


def make_lines(name, chance):
    """Each state alone, with each field, and with some random pairs of fields."""
    fields = WORDINGS[name].get("fields", [])
    pairs = ["".join(chance.choices(fields, k=2)) for _ in fields[:4]]
    return [state + rest for state in WORDINGS[name]["states"] for rest in ["", *fields, *pairs]]


def misspell(line, chance):
    cases = [str.lower, str.upper, str.title, str]
    words = re.findall(r"\w+", line)
    return "".join(chance.choice(cases)(word) + chance.choice([" ", "; ", ", ", ": ", " (", "-"]) for word in words)


def run_state(tmp_path, capsys, name, line):
    (tmp_path / "dump").write_text(f"{name}:{line}\n")
    assert main(["state", str(tmp_path / "dump"), "--json"]) == 0
    return json.loads(capsys.readouterr().out)[name]


@pytest.mark.parametrize("name", NAMES)
def test_every_spelling_of_a_known_line_gets_the_same_rating(name):
    chance = random.Random(name)
    for line in make_lines(name, chance):
        assert status.read(name, line).known, line
        assert rate(name, spelling := misspell(line, chance)) == rate(name, line), spelling


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (SRSO, "Mitigation: Safe RET, No microcode"),
        (SRSO, "Mitigation: Safe RET (no microcode)"),
        (SRSO, "Mitigation: microcode; no microcode"),
        (SRSO, "Mitigation: Microcode"),
        ("spectre_v2", "Mitigation: Full AMD Retpoline"),
        ("spectre_v2", "Mitigation: lfence"),
        ("meltdown", "Mitigation: L1D private per thread"),
        ("l1tf", "Mitigation: L1D private per thread"),
    ],
)
def test_an_old_word_for_an_open_state_is_vulnerable(name, line):
    reading = status.read(name, line)
    assert (reading.status, reading.meaning in reading.remark) == ("vulnerable", True)


@pytest.mark.parametrize("name", NAMES)
def test_a_line_with_an_unknown_warning_is_marked_and_never_closed(name):
    chance = random.Random(name)
    for start in [*WORDINGS[name]["states"], "Not affected", "Mitigation: Something new"]:
        for warning in WARNINGS:
            line = start + chance.choice(["; ", ", "]) + chance.choice([str, str.lower, str.upper])(warning)
            reading = status.read(name, line)
            assert (reading.known, reading.status in ("mitigated", "not_affected")) == (False, False), line
            assert threats.find_line_openings({name: line}, smt_active=False), line


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("mds", "Not affected; SMT vulnerable", "unknown"),
        ("mds", "Mitigation: Clear CPU buffers attempted; SMT disabled", "vulnerable"),
        ("mds", "Mitigation: Clear CPU buffers, firmware update required", "vulnerable"),
        ("mds", "Mitigation: Clear CPU buffers; SMT exposed", "partial"),
        ("spectre_v2", "Mitigation: Retpolines; STIBP: disabled; XYZ: Not affected", "mitigated"),
        ("srbds", "Mitigation: Microcode; XYZ: Not affected", "mitigated"),
    ],
)
def test_an_unknown_wording_is_rated_by_its_words(name, line, expected):
    reading = status.read(name, line)
    assert (reading.status, "not recognised" in reading.remark) == (expected, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SMT vulnerable, L1D conditional cache flushes", "conditional cache flushes, SMT vulnerable"),
        ("SMT disabled, L1D cache flushes", "cache flushes, SMT disabled"),
        ("SMT disabled, L1D vulnerable", "vulnerable, SMT disabled"),
        ("SMT vulnerable, L1D vulnerable", "vulnerable"),
        ("SMT vulnerable, L1D EPT disabled", "EPT disabled"),
    ],
)
def test_the_first_l1tf_lines_are_rated_as_todays(old, new):
    assert rate("l1tf", f"Mitigation: PTE Inversion; VMX: {old}") == rate(
        "l1tf", f"Mitigation: PTE Inversion; VMX: {new}"
    )


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("spectre_v2", "Mitigation: IBRS (kernel and user space)", "mitigated"),
        ("spectre_v2", "Mitigation: Full retpoline and IBRS (user space)", "mitigated"),
        ("spectre_v2", "Mitigation: IBP disabled", "mitigated"),
        ("spectre_v2", "Vulnerable: Retpoline on Skylake+", "vulnerable"),
        ("spectre_v2", "Vulnerable: Retpoline with unsafe module(s)", "vulnerable"),
        ("spectre_v2", "Vulnerable: Minimal ASM retpoline", "vulnerable"),
        ("spectre_v2", "Mitigation: Full generic retpoline, IBPB (Intel v4)", "mitigated"),
        ("spectre_v1", "Mitigation: OSB (observable speculation barrier, Intel v6)", "mitigated"),
    ],
)
def test_vendors_wordings_are_known(name, line, expected):
    reading = status.read(name, line)
    assert (reading.status, reading.known, reading.running) == (expected, True, True)


@pytest.mark.parametrize(
    ("name", "line", "open_to"),
    [
        (SRSO, "Mitigation: IBPB on VMEXIT only", ["users"]),
        (SRSO, "Mitigation: Safe RET", []),
        ("tsa", "Mitigation: Clear CPU buffers: VM", ["users"]),
        ("tsa", "Mitigation: Clear CPU buffers: user/kernel boundary", ["guests"]),
        ("spectre_v2", "Mitigation: Retpolines; IBPB: disabled; STIBP: disabled", ["users and guests"] * 2),
    ],
)
def test_state_says_to_whom_a_mitigated_line_is_open(tmp_path, capsys, name, line, open_to):
    found = run_state(tmp_path, capsys, name, line)
    assert found["status"] == "mitigated"
    assert re.findall("open to untrusted (users and guests|users|guests)", found["remark"] or "") == open_to
    main(["state", str(tmp_path / "dump")])
    assert (found["remark"] or "") in capsys.readouterr().out


def test_safe_ret_without_microcode_still_protects_the_kernel():
    assert "protects only the kernel" in status.read(SRSO, "Mitigation: safe RET, no microcode").remark


@pytest.mark.parametrize(
    ("name", "line", "cve", "fits"),
    [
        ("spectre_v1", "Mitigation: __user pointer sanitization", "CVE-2019-1125", False),
        ("spectre_v1", "Vulnerable, ori31 speculation barrier enabled", "CVE-2019-1125", False),
        ("spectre_v1", "Mitigation: usercopy/swapgs barriers and __user pointer sanitization", "CVE-2019-1125", True),
        ("spectre_v2", "Vulnerable: eIBRS with unprivileged eBPF", "CVE-2022-0001", True),
        ("spectre_v2", "Vulnerable: eIBRS with unprivileged eBPF", "CVE-2022-23960", False),
        ("spectre_v2", "Vulnerable: Unprivileged eBPF enabled", "CVE-2022-23960", True),
        ("l1tf", "Mitigation: PTE Inversion", "CVE-2018-3615", True),
        ("l1tf", "Vulnerable", "CVE-2018-3615", True),
        ("l1tf", "Mitigation: RFI Flush", "CVE-2018-3615", False),
    ],
)
def test_cve_numbers_fit_the_line(tmp_path, capsys, name, line, cve, fits):
    assert (cve in run_state(tmp_path, capsys, name, line)["cves"]) == fits
    assert [cve in each.cves for each in threats.find_line_openings({name: line})] == (
        [fits] if "Vulnerable" in line else []
    )
