"""Other kernels and microcode through run-matrix.yml. No microcode file can take effect under emulation."""

import json

import pytest
from support import guests, microcode
from support.guests import QUICK

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def guest():
    with guests.running("kernels") as started:
        yield started


def test_each_kernel_has_its_own_baseline(project, guest):
    before = guest.fingerprint()
    done = project.play(guest.hosts, matrix="on_off", kernels=["6.1", "6.12"], **QUICK)
    assert done.returncode == 0, done.stdout
    assert guest.fingerprint() == before
    primary = (row for row in project.report()["rows"] if row["primary"])
    rows = {(row["kernel"].rsplit(".", 1)[0], row["config"]): row for row in primary}
    for kernel in ("6.1", "6.12"):
        assert rows[kernel, "No mitigations"]["verdict"] == "baseline"
        assert rows[kernel, "Mitigations on"]["overhead_pct"] > 100
    booted = [trial["before"]["kernel"] for trial in project.parse_trials("guest")]
    assert sorted(booted) == sorted(row["kernel"] for row in rows.values())


def test_microcode_that_is_not_loaded_gives_no_number_and_says_why(project, guest):
    before = guest.fingerprint()
    (project.path / "new").write_bytes(microcode.intel(microcode.IVY_BRIDGE, 0x21))
    (project.path / "old").write_bytes(microcode.intel(microcode.IVY_BRIDGE, 0x15))
    refused = project.play(guest.hosts, "--check", matrix=[{"name": "Old", "microcode": "old"}], **QUICK)
    assert "below the 0x1b that its BIOS loads" in refused.stdout

    matrix = [{"name": "BIOS's", "microcode": "firmware"}, {"name": "New", "microcode": "new"}]
    done = project.play(guest.hosts, matrix=matrix, **QUICK)
    assert "The run is incomplete" in done.stdout
    assert guest.fingerprint() == before
    report = project.report()
    verdicts = [(row["config"], row["verdict"]) for row in report["rows"] if row["primary"]]
    assert verdicts == [("BIOS's", "baseline"), ("New", "missing")]
    (gap,) = report["gaps"]
    assert gap["reason"].startswith("microcode 0x21 did not take effect: every CPU runs 0x1b. The CPU or kernel reje")
    assert "Current revision: 0x0000001b" in gap["reason"]
    assert "dis_ucode_ldr" in json.loads(project.trials("guest")["r001-c01.json"])["before"]["cmdline"]


def test_the_role_works_alone_with_a_folder(project, guest):
    before = guest.fingerprint()
    (project.path / "ucode").mkdir()
    for name, signature in {"06-3a-09": microcode.IVY_BRIDGE, "06-8e-09": microcode.KABY_LAKE}.items():
        (project.path / "ucode" / name).write_bytes(microcode.intel(signature, signature % 1000))

    def play(name, entry="main", **variables):
        task = {"include_role": {"name": f"sidelab.fleet.{name}", "tasks_from": entry}, "vars": variables}
        return project.play(guest.hosts, playbook=project.write_playbook([task]))

    assert play("microcode", microcode_source="ucode").returncode == 0
    ours = (project.path / "ucode/06-3a-09").read_bytes()
    assert ours.hex() in guest.run("od -An -vtx1 /boot/sidelab-early.cpio | tr -d ' \\n'").stdout
    unbooted = play("proof", proof_config={"name": "A", "microcode": "ucode"})
    assert f"microcode {microcode.IVY_BRIDGE % 1000:#x} did not take effect" in unbooted.stdout
    assert play("microcode", "restore").returncode == 0
    assert guest.fingerprint() == before
