"""Ansible plans each example for Linux. tests/integration/windows has the others."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support import manual, rack
from support.project import CHECKOUT, Project

SSBD = "Mitigation: Speculative Store Bypass disabled via prctl"
PLANNED = {
    "factorio-ticks": ["2 configs x 3 shuffled rounds", "factorio map6", "x 1 (under background load)"],
    "kernel-compile-ladder": ["10 configs x 6 shuffled rounds", "4.19.84-generic", "5.3.11-generic", "+ ZombieLoad"],
    "os-attribution": ["Every part off", "SSBD", "workloads: os x 1, render"],
}


@pytest.fixture(scope="module")
def hosts():
    with rack.running("db1") as racked:
        for release in ("4.19.84-generic", "5.3.11-generic"):
            racked.install_kernel("db1", release)
        racked.run("db1", f"echo '{SSBD}' >/sys/devices/system/cpu/vulnerabilities/spec_store_bypass")
        yield racked.hosts("db1")


@pytest.mark.parametrize("example", [e for e in manual.EXAMPLES if "windows" not in e.name], ids=lambda e: e.stem)
def test_the_example_plans_its_study(project, hosts, example):
    printed = manual.plan(project, example, hosts)
    assert [words for words in PLANNED[example.stem] if words not in printed] == [], printed


def test_the_phones_scores_give_the_published_changes(tmp_path):
    project = Project(tmp_path)
    assert main(["report", str(CHECKOUT / "examples/phone-scores.csv"), "--out", str(project.run_dir)]) == 0
    changes = {
        row["metric"]: round(row["change_pct"], 1) for row in project.report()["rows"] if row["config"] == "After"
    }
    assert changes == {
        "single-core": 2.3,
        "multi-core": 2.8,
        "GPU": -1,
        "3D": 2.2,
        "UX": -10.4,
        "CPU": -3.3,
        "RAM": -0.4,
    }
