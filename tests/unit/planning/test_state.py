"""Status lines, saved dumps, and `sidelab state`."""

import json
import textwrap

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.text import decode
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import dump, status
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises
from support.hosts import MITIGATED

LINES = MITIGATED | {"new_flaw": "Mitigation: Something new"}


@pytest.mark.parametrize(
    ("name", "raw", "expected", "running"),
    [
        ("mds", "Not affected", "not_affected", False),
        ("meltdown", "Mitigation; PTI", "mitigated", True),
        ("mds", "Mitigation: Clear CPU buffers; SMT vulnerable", "partial", True),
        ("mds", "Mitigation: Clear CPU buffers; SMT Host state unknown", "mitigated", True),
        ("mds", "Vulnerable: Clear CPU buffers attempted, no microcode; SMT disabled", "vulnerable", True),
        ("mds", "Vulnerable; SMT disabled", "vulnerable", False),
        ("l1tf", "Mitigation: PTE Inversion", "mitigated", False),
        ("l1tf", "Mitigation; PTE Inversion; VMX vulnerable", "partial", False),
        ("spectre_v2", "Mitigation: Retpolines; STIBP: disabled; BHI: Not affected", "mitigated", True),
        ("spectre_v2", "Mitigation: Enhanced / Automatic IBRS; BHI: Vulnerable", "partial", True),
        ("spectre_v2", "Mitigation: CSV2, but not BHB", "partial", False),
        ("spectre_v2", "Vulnerable; IBPB: disabled; PBRSB-eIBRS: Not affected", "vulnerable", False),
        ("spectre_v2", "Mitigation: None", "vulnerable", False),
        ("itlb_multihit", "KVM: Mitigation: Split huge pages", "mitigated", True),
        ("itlb_multihit", "KVM: Vulnerable", "vulnerable", False),
        ("itlb_multihit", "Processor vulnerable", "vulnerable", False),
        ("indirect_target_selection", "Mitigation: Vulnerable, KVM: Not affected", "partial", True),
        ("mmio_stale_data", "Unknown: No mitigations", "unknown", False),
        ("mds", "Words from the future", "unknown", False),
        ("mds", None, "unknown", False),
    ],
)
def test_how_exposed_and_whether_it_costs_are_kept_apart(name, raw, expected, running):
    reading = status.read(name, raw)
    assert (reading.status, reading.running, reading.raw) == (expected, running, raw)


def lscpu_name(name):
    return name.replace("_", " ").capitalize()


def wrapped(name, raw):
    pieces = [raw[at : at + 30] for at in range(0, len(raw), 30)]
    return f"  {lscpu_name(name) + ':':<28}" + f"\n{'':<30}".join(pieces)


@pytest.mark.parametrize(
    "line",
    [
        lambda name, raw: f"/sys/devices/system/cpu/vulnerabilities/{name}:{raw}",
        lambda name, raw: f"db1: /sys/devices/system/cpu/vulnerabilities/{name}:{raw}  ",
        lambda name, raw: f"{name}:{raw}",
        lambda name, raw: f"./{name}: {raw}",
        lambda name, raw: f"\x1b[35m\x1b[K{name}\x1b[m\x1b[K:\x1b[01;31m{raw}\x1b[m",
        lambda name, raw: f"==> /sys/devices/system/cpu/vulnerabilities/{name} <==\n{raw}\n",
        lambda name, raw: f"Vulnerability {lscpu_name(name)}:    {raw}",
        wrapped,
        lambda name, raw: f"/sys/devices/system/cpu/vulnerabilities/{name} {raw}",
    ],
)
def test_every_way_of_saving_gives_the_same_lines(line):
    text = "\n".join(["me@db1:~$ lscpu", "Model name: Xeon", "Vulnerabilities:", *map(line, LINES, LINES.values())])
    assert dump.parse(decode(text.encode())) == LINES


@pytest.mark.parametrize("width", range(48, 76))
def test_a_wrapped_line_is_whole_whatever_else_is_in_the_file(width):
    raw, start = "Mitigation; Clear CPU buffers; SMT vulnerable", f"{'Vulnerability Mds:':<30}"
    pieces = [raw[at : at + width - 30].rstrip() for at in range(0, len(raw), width - 30)]
    text = f"$ cat /proc/cmdline\n{'quiet ' * 30}\n{start}" + f"\n{'':<30}".join(pieces)
    found = dump.parse(text)["mds"]
    assert (found.endswith("SMT vulnerable"), status.read("mds", found).status) == (True, "partial")


@pytest.mark.parametrize("quote", ["", "> "])
@pytest.mark.parametrize("at_words", [False, True])
def test_lines_wrapped_by_a_terminal_or_in_a_mail_keep_what_is_open(quote, at_words):
    lines = {
        "mds": "Mitigation: Clear CPU buffers; SMT vulnerable",
        "spectre_v2": "Mitigation: IBRS; IBPB: conditional; RSB filling; PBRSB-eIBRS: Not affected; BHI: Vulnerable",
        "new_flaw": "Mitigation: Clear Register File",
    }
    whole = [f"/sys/devices/system/cpu/vulnerabilities/{name}:{raw}" for name, raw in lines.items()]
    for width in range(72, 133):
        cut = [line[at : at + width] for line in whole for at in range(0, len(line), width)]
        pieces = [piece for line in whole for piece in textwrap.wrap(line, width)] if at_words else cut
        text = "".join(f"{quote}{piece}\n" for piece in [*pieces, "Is this host vulnerable or is it safe now?"])
        found = {name: reading.status for name, reading in status.read_all(dump.parse(text)).items()}
        assert found == {"mds": "partial", "spectre_v2": "partial", "new_flaw": "mitigated"}, width


@pytest.mark.parametrize("end", [";", "; SMT", "; SMT vuln", "; SMT vulnerabl"])
def test_a_line_cut_before_what_is_open_is_not_called_mitigated(end):
    with raises("cut-short", "mds"):
        dump.parse(f"mds:Mitigation: Clear CPU buffers{end}")


def test_lscpu_in_chinese():
    assert dump.parse("漏洞：\n  Mds：    Vulnerable\n") == {"mds": "Vulnerable"}


def test_an_unknown_field_of_lscpu_is_no_vulnerability():
    text = "BIOS Vendor ID: Unknown\nVulnerabilities:\n  Mds: Not affected\n  New flaw: Unknown\nModel: Unknown\n"
    assert dump.parse(text) == {"mds": "Not affected", "new_flaw": "Unknown"}


@pytest.mark.parametrize("plus", [" + ", f"\n{'':<24}+ "])
def test_phoronix_lists_them_in_its_own_words(plus):
    items = ["SELinux", "l1tf: Not affected", "mds: Mitigation of Clear buffers; SMT vulnerable", "srbds: Vulnerable"]
    assert dump.parse(f"  Security:             {plus.join(items)}") == {
        "l1tf": "Not affected",
        "mds": "Mitigation: Clear buffers; SMT vulnerable",
        "srbds": "Vulnerable",
    }


@pytest.mark.parametrize(("open_to_mds", "expected"), [(False, "not_affected"), (True, "unknown")])
def test_a_cpu_that_needs_no_kva_shadow_is_immune_to_meltdown_unless_it_is_an_old_intel(open_to_mds, expected):
    text = f"KVAShadowRequired : False\nRdclHardwareProtected : False\nMDSHardwareVulnerable : {open_to_mds}"
    assert status.read_all(dump.parse(text))["meltdown"].status == expected


def test_lscpu_json():
    children = [{"field": "Vulnerability Mds:", "data": "Not affected"}]
    text = json.dumps({"lscpu": [{"field": "Vulnerabilities:", "data": None, "children": children}]})
    assert dump.parse(text) == dump.parse(f"$ lscpu -J\n{text}\n$") == {"mds": "Not affected"}
    with raises("damaged-json"):
        dump.parse(text[:-5])


@given(st.text() | st.lists(st.sampled_from(["mds", ":", "\n", " " * 25, "Vulnerable", "x"])).map("".join))
def test_no_text_crashes_the_reader(text):
    try:
        lines = dump.parse(text)
    except InputError:
        return
    assert all(reading.status in status.STATUSES for reading in status.read_all(lines).values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_the_command_prints_json(tmp_path, capsys, encoding):
    (tmp_path / "dump").write_bytes("mds:Vulnerable\r\nnew_flaw:Mitigation: X\r\n".encode(encoding))
    assert main(["state", str(tmp_path / "dump"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["mds"]["status"], found["mds"]["raw"]) == ("vulnerable", "Vulnerable")
    assert found["new_flaw"]["remark"] == "newer than this release of Sidelab"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "no-status-lines"),
        ("KVM: Mitigation: VMX disabled\nVulnerable", "no-status-lines"),
        ("mds:Vulnerable\nmds:Not affected", "several-hosts"),
        (None, "unreadable-file"),
    ],
)
def test_bad_input_exits_2_with_one_line(tmp_path, capsys, content, code):
    if content is not None:
        (tmp_path / "dump").write_text(content)
    assert main(["state", str(tmp_path / "dump")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert message.endswith(f"[{code}]")
