"""`make run` on this machine, which decides what there is to compare."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support import this_kernel
from support.project import TOOLS_FIRST

from lab import first_run, image

QUICK = "sidelab_workloads: [{name: syscall, seconds: 0.05}]\nsidelab_rounds: 1\n"


@pytest.fixture
def run_first(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path)]) == 0
    (tmp_path / "group_vars/fleet.yml").write_text(QUICK)
    (tmp_path / "inventory/host_vars").mkdir()
    (tmp_path / "inventory/host_vars/localhost.yml").write_text(f"sidelab_lock_dir: {tmp_path}")
    monkeypatch.setenv("PATH", TOOLS_FIRST)
    monkeypatch.setenv("ANSIBLE_CONFIG", str(tmp_path / "ansible.cfg"))

    def run():
        assert first_run.run(tmp_path) == 0
        (overheads,) = tmp_path.glob("reports/*/overhead.json")
        return json.loads(overheads.read_text()), overheads.with_name("report.html")

    return run


def test_it_ends_with_this_machines_timings_and_exposure_on_any_kernel(run_first, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "no image here"))
    report, page = run_first()
    said = capfd.readouterr().out
    assert said.splitlines()[-1] == f"Report: {page}"
    assert all(row["value"] > 0 for row in report["rows"])
    assert report["exposure"]["rows"][0]["config"] == report["rows"][0]["config"] == "Stock"
    compared = {row["config"] for row in report["rows"]} != {"Stock"}
    assert compared == this_kernel.HAS_A_CONTROL
    assert ("`make lab`" in said) == (not compared)


@pytest.mark.slow
def test_a_guest_joins_the_report_as_emulated_only_where_there_is_nothing_to_compare(run_first):
    image.ensure()
    report, page = run_first()
    guest = {row["config"] for row in report["rows"] if row["host"] == first_run.GUEST}
    assert guest == (set() if this_kernel.HAS_A_CONTROL else {"No mitigations", "Stock"})
    assert (f"Emulated: {first_run.GUEST}" in page.read_text()) == bool(guest)
    assert {row["host"] for row in report["rows"]} - {first_run.GUEST} == {"localhost"}
