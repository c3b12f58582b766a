"""`sidelab step` inside an emulated guest, with this test as the person who reboots it and changes its BIOS."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest
from support import guests
from support.project import CHECKOUT

LIBRARIES = ("chardet", "jinja2", "matplotlib", "pandas", "pyyaml", "scipy")
SIDELAB = b"""#!/usr/bin/python3
import sys
sys.path.insert(0, "/opt")
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
sys.exit(main())
"""
SETTINGS = b"""
sidelab_rounds: 1
sidelab_settle: 0
sidelab_workloads: [syscall, {name: whose, command: 'test "$(id -un)" = tester'}]
sidelab_matrix:
  - {name: No mitigations, cmdline: mitigations=off}
  - {name: No SMT, manual: Turn SMT off in the BIOS, bios: {settings: {smt: false}}}
"""
STEP = """su tester -c 'cd && echo lab-sudo-password | sudo -Sp "" sidelab step pc.yml'"""


def install(guest, scratch):
    for_the_guest = ["--python-version", "3.11", "--only-binary", ":all:", "-c", CHECKOUT / "requirements/run.txt"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", scratch, *for_the_guest, *LIBRARIES]
    # Compiling them under emulation would take minutes.
    subprocess.run(pip, check=True, env={**os.environ, "SOURCE_DATE_EPOCH": "1"})
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(scratch, ".", filter=lambda member: None if member.name.endswith("/tests") else member)
        for name in ("galaxy.yml", "plugins", "roles"):
            tar.add(CHECKOUT / name, f"ansible_collections/sidelab/fleet/{name}")
    guest.run("tar -xC /opt && chmod 755 /opt", packed.getvalue())
    guest.run("install /dev/stdin /usr/local/bin/sidelab", SIDELAB)
    guest.run("install -o tester /dev/stdin ~tester/pc.yml", SETTINGS)


@pytest.mark.slow
def test_a_matrix_is_stepped_through_with_a_change_by_hand_that_is_once_forgotten(tmp_path):
    with guests.running() as guest:
        install(guest, tmp_path)
        before = guest.fingerprint()
        said = [guest.run(STEP).stdout]
        # Without a reboot there is nothing to measure yet.
        assert said[0].endswith(guest.run(STEP).stdout)
        while "Report: " not in said[-1]:
            assert len(said) < 5, said
            forgotten = not any("did not turn SMT off" in each for each in said)
            with guest.chip.opened() as firmware:
                if "UNDO: Turn SMT off" in said[-1]:
                    firmware.pending["LogicalProc"] = "Enabled"
                elif "Turn SMT off in the BIOS" in said[-1].split("Next is")[-1] and not forgotten:
                    firmware.pending["LogicalProc"] = "Disabled"
            guest.reboot()
            said.append(guest.run(STEP).stdout)
        assert guest.fingerprint() == before
        report = json.loads(guest.run("cat ~tester/reports/steps/overhead.json").stdout)
        assert guest.run("find ~tester/reports ! -user tester").stdout == ""

    assert "lab: proven to be in its stock state" in said[-1]
    assert [row["trials"] for row in report["rows"] if row["primary"]] == [1] * 4
    assert [(gap["config"], gap["reason"], gap["made_good"]) for gap in report["gaps"]] == [
        ("No SMT", "the BIOS did not turn SMT off: 2 CPUs are online", True)
    ]
