"""`sidelab state` on what Get-SpeculationControlSettings prints."""

import json
import textwrap

from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.systems import INTEL
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import dump, status
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.windows import lines, probe
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises

SENTENCES = """\
Speculation control settings for CVE-2017-5715 [branch target injection]

Hardware support for branch target injection mitigation is present: True
Windows OS support for branch target injection mitigation is present: True
Windows OS support for branch target injection mitigation is enabled: False
Windows OS support for branch target injection mitigation is disabled by system policy: False

Hardware is vulnerable to rogue data cache load: True
Hardware requires kernel VA shadowing: True
Windows OS support for kernel VA shadow is enabled: True
Windows OS support for PCID performance optimization is enabled: False [not required for security]
Hardware is vulnerable to L1 terminal fault: False
Windows OS support for MDS mitigation is present: False
"""
LINES = {
    "l1tf": "Not affected",
    "mds": "Unknown: this Windows lacks the update",
    "meltdown": "Mitigation: KVA shadow without PCID",
    "spectre_v2": "Vulnerable: Microcode present but mitigation not active",
}
WORD = st.integers(0, 2**32 - 1)


def test_the_command_explains_a_file_as_windows_powershell_saves_it(tmp_path, capsys):
    (tmp_path / "state.txt").write_bytes(SENTENCES.replace("\n", "\r\n").encode("utf-16"))
    main(["state", str(tmp_path / "state.txt"), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert {name: each["raw"] for name, each in found.items()} == LINES
    assert [each["status"] for each in found.values()] == ["not_affected", "unknown", "mitigated", "vulnerable"]


@given(st.integers(30, 120))
def test_it_is_read_however_a_console_wrapped_it(width):
    wrapped = (textwrap.fill(line, width, break_on_hyphens=False) for line in SENTENCES.splitlines())
    assert dump.parse("\n".join(wrapped)) == LINES


@given(st.integers(0, len(SENTENCES)))
def test_a_file_that_is_cut_short_never_looks_safer(length):
    try:
        found = status.read_all(dump.parse(SENTENCES[:length]))
    except InputError:
        return
    assert all(each.status in ("unknown", status.read(name, LINES[name]).status) for name, each in found.items())


@given(WORD, WORD, WORD, st.booleans())
def test_the_probe_and_a_saved_list_agree_on_any_words(control, control2, shadow, as_json):
    found = probe.decode_properties(probe.Words(control, control2, shadow), INTEL, 6, 94)
    listed = {
        name: f"SYSTEM_SPECULATION_CONTROL_X_{value}" if isinstance(value, str) else value
        for name, value in found.items()
    }
    saved = dump.parse(json.dumps(listed) if as_json else "\n".join(f"{k:<36}: {v}" for k, v in listed.items()))
    live = lines.write_status_lines(found)
    assert live.keys() <= catalogue().vulnerabilities.keys()
    # The list has no property for TSX.
    assert {name: status.read(name, raw).status for name, raw in saved.items()} == {
        name: status.read(name, raw).status for name, raw in live.items() if name != "tsx_async_abort"
    }


def test_a_windows_from_before_the_patches_is_vulnerable():
    found = status.read_all(
        lines.write_status_lines(probe.decode_properties(probe.Words(None, None, None), INTEL, 6, 94))
    )
    assert [found[name].status for name in ("spectre_v2", "meltdown", "l1tf", "mds")] == [
        *["vulnerable"] * 3,
        "unknown",
    ]


def test_two_hosts_in_one_file_are_refused():
    with raises("several-hosts", "BTIWindowsSupportEnabled"):
        dump.parse(SENTENCES + "BTIWindowsSupportEnabled : True")
