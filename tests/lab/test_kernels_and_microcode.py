"""Other kernels and microcode through run-matrix.yml. No microcode file can take effect under emulation."""

import json

import pytest
from support import guests, microcode

pytestmark = pytest.mark.slow
QUICK = {"reboot_ok": True, "rounds": 1, "workloads": ["syscall"], "settle": 0}


@pytest.fixture(scope="module")
def guest():
    with guests.running("kernels") as started:
        yield started


def test_each_kernel_has_its_own_baseline(project, guest):
    before = guest.fingerprint()
    done = project.play(guest.hosts, matrix="on_off", kernels=["6.1", "6.12"], **QUICK)
    assert done.returncode == 0, done.stdout
    assert guest.fingerprint() == before
    rows = {(row["kernel"].rsplit(".", 1)[0], row["config"]): row for row in project.report()["rows"]}
    for kernel in ("6.1", "6.12"):
        assert rows[kernel, "No mitigations"]["verdict"] == "baseline"
        assert rows[kernel, "Mitigations on"]["overhead_pct"] > 100
    booted = [json.loads(text)["before"]["kernel"] for text in project.trials("guest").values()]
    assert sorted(booted) == sorted(row["kernel"] for row in rows.values())


def test_microcode_that_is_not_loaded_gives_no_number_and_says_why(project, guest):
    before = guest.fingerprint()
    (project.path / "new").write_bytes(microcode.intel(microcode.IVY_BRIDGE, 0x21))
    (project.path / "old").write_bytes(microcode.intel(microcode.IVY_BRIDGE, 0x15))
    refused = project.play(guest.hosts, "--check", matrix=[{"name": "Old", "microcode": "old"}], **QUICK)
    assert "below the 0x1b that its BIOS loads" in refused.stdout

    matrix = [{"name": "BIOS's", "microcode": "firmware"}, {"name": "New", "microcode": "new"}]
    done = project.play(guest.hosts, matrix=matrix, **QUICK)
    assert "The run is not whole" in done.stdout
    assert guest.fingerprint() == before
    report = project.report()
    assert [(row["config"], row["verdict"]) for row in report["rows"]] == [("BIOS's", "baseline"), ("New", "missing")]
    (gap,) = report["gaps"]
    assert gap["reason"].startswith("microcode 0x21 did not take effect: every CPU runs 0x1b. The CPU or kernel reje")
    assert "Current revision: 0x0000001b" in gap["reason"]
    assert "dis_ucode_ldr" in json.loads(project.trials("guest")["r001-c01.json"])["before"]["cmdline"]
