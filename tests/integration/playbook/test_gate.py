"""The gate and the checks under real Ansible, on a host whose boots are simulated and in a container."""

import shutil
from pathlib import Path

import pytest
from support import boxes, rack
from support.answers import ask
from support.hosts import write_tree

SHIELDED = "grep -qw nosmt /proc/cmdline"
# Stands in for a cost of 10%, with a little noise, so that the verdicts do not hang on this machine's speed.
COSTLY = {
    "name": "work",
    "command": f"echo >>runs; n=$(wc -l <runs); if {SHIELDED}; then echo 110.$((n * n % 7)); else echo 100; fi",
    "metrics": [{"name": "time", "unit": "s", "pattern": r"(\S+)"}],
}
ONCE = {**rack.QUICK, "warmup": 0, "repeats": 1}


def checks(project):
    rows = project.report()["exposure"]["rows"]
    return {row["config"]: {check["name"]: check["outcome"] for check in row["checks"]} for row in rows}


def test_an_update_over_its_budget_fails_the_play_after_the_report(capsys, project):
    write_tree(project.path, {"bin/shielded": f"#!/bin/sh\necho $SIDELAB_CONFIG >>/var/lib/checked\n{SHIELDED}"})
    own = [{"name": "shielded", "command": "./bin/shielded"}, {"name": "slow", "command": "sleep 60", "timeout": 0.1}]
    update = {"matrix": "update", "candidate": {"cmdline": "nosmt"}, "budget": "5%", "rounds": 2}
    with rack.running("db") as racked:
        done = project.play(racked.hosts("db"), **ONCE | update | {"workloads": [COSTLY], "checks": own})
        assert sorted(racked.lines("db", "/var/lib/checked")) == ["Candidate", "Stock"]
        assert racked.is_stock("db")
    assert done.returncode != 0
    assert "The gate fails, with a budget of 5%. db, 'Candidate', work: +10." in done.stdout.splitlines()[-2]
    assert project.report()["gate"]["exit_status"] == 3
    assert "<failure" in (project.run_dir / "gate.xml").read_text()
    assert checks(project) == {
        "Stock": {"shielded": "failed", "slow": "not run"},
        "Candidate": {"shielded": "passed", "slow": "not run"},
    }

    # The other way round it is faster, and gives up what the baseline had.
    status, answer = ask(capsys, "gate", project.run_dir, "--budget", 5, "--baseline", "Candidate")
    assert status == 3
    assert "MDS" in answer["cases"][0]["reason"]

    # Within a wider budget, only the check that gave no answer is in the way.
    assert ask(capsys, "gate", project.run_dir, "--budget", 20)[0] == 4
    for path in project.run_dir.glob("hosts/*/checks-*"):
        path.unlink()
    passed = project.play({}, "-e", "sidelab_budget=20", playbook="playbooks/report.yml")
    assert (passed.returncode, project.report()["gate"]["outcome"]) == (0, "pass")


@pytest.mark.slow
def test_the_real_checker_runs_as_root_and_other_checks_as_the_login(project):
    assert Path(shutil.which("spectre-meltdown-checker") or "").is_file()
    own = [{"name": "login", "command": '[ "$(id -u)" != 0 ]'}, {"name": "root", "command": "test -w /", "root": True}]
    with boxes.running("checks", "box") as site:
        host = site.host("box", **boxes.SUDO)
        done = project.play(host, **boxes.ONCE, workloads=["syscall"], checks=own, second_opinion=True)
        assert done.returncode == 0, done.stdout
        assert site.leftovers("box") == ""
    assert checks(project) == {"A": {"login": "passed", "root": "passed"}}
    opinion = project.report()["exposure"]["rows"][0]["second_opinion"]
    assert opinion["agreed"] >= 5, opinion


@pytest.mark.slow
def test_a_monthly_job_remembers_each_hosts_terms_and_never_passes_a_changed_candidate(capsys, project):
    given = {**ONCE, "matrix": "update", "budget": "20%", "rounds": 2, "workloads": [COSTLY], "baseline": "Candidate"}
    with rack.running("db", "kvm") as racked:
        fleet = racked.hosts("db", "kvm")
        fleet["db"]["sidelab_threat_model"] = "trusted_single_tenant"
        done = project.play(fleet, **given, candidate={"cmdline": "nosmt"})
        assert "The gate fails, with a budget of 20%. kvm, 'Stock': it reopens" in done.stdout.splitlines()[-2]

        # The controller's own variables are not the hosts', and only -e overrules the run.
        assert project.play({}, playbook="playbooks/report.yml").returncode != 0
        trusting = ["-e", "sidelab_threat_model=trusted_single_tenant"]
        assert project.play({}, *trusting, playbook="playbooks/report.yml").returncode == 0

        changed = project.play(fleet, *trusting, **given, candidate={"cmdline": "nosmt mds=full"})
    assert changed.returncode != 0
    status, answer = ask(capsys, "gate", project.run_dir, "--threat-model", "trusted_single_tenant")
    assert status == 4
    assert "its matrix changed" in answer["cases"][0]["reason"]
