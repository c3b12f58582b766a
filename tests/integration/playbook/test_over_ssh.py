"""Hosts that cannot take part, and connections that break, over real SSH to containers."""

import os
import subprocess

import pytest

from lab import site

QUICK = {"rounds": 1, "warmup": 0, "repeats": 1, "work_dir": None}


@pytest.fixture(scope="module")
def reach():
    with site.running(f"pytest-{os.getpid()}", container_names=["good", "bare"]) as config:
        subprocess.run(["ssh", "-F", config, "bare", "rm /usr/bin/python3*"], check=True)
        yield {"ansible_ssh_common_args": f"-F {config}"}


def details(project):
    return {host["host"]: (host["status"], host["detail"]) for host in project.report()["hosts"]}


def test_refused_hosts_are_named_and_cost_the_others_nothing(project, reach):
    # A container cannot reboot the kernel that it shares with this machine, whatever it is told.
    rebooting = {"ansible_host": "good", "sidelab_matrix": "on_off", "sidelab_reboot_ok": True, **reach}
    hosts = {
        "good": reach,
        "bare": dict(reach),
        "nowhere": dict(reach),
        "alias": rebooting,
        "no-sudo": {**rebooting, "ansible_user": "tester"},
        "no-tool": {
            **reach,
            "ansible_host": "good",
            "sidelab_workloads": [{"name": "w", "command": "absent-tool"}],
        },
    }
    done = project.play(hosts, matrix=[{"name": "A"}], workloads=["syscall"], **QUICK)
    assert done.returncode != 0
    found = details(project)
    assert found.pop("good") == ("stock", None)
    causes = {
        "bare": "no usable Python",
        "nowhere": "cannot be reached",
        "alias": "the machine that runs this playbook",
        "no-sudo": "--ask-become-pass",
        "no-tool": "absent-tool is not installed",
    }
    assert found.keys() == causes.keys()
    for host, cause in causes.items():
        assert found[host][0] == "refused"
        assert cause in found[host][1]
        assert cause in done.stdout
    assert {(row["host"], row["trials"]) for row in project.report()["rows"]} == {("good", 1)}


def test_the_report_is_written_when_no_host_can_be_reached(project, reach):
    assert project.play({"nowhere": reach}, matrix="per_process").returncode != 0
    assert "cannot be reached" in (project.run_dir / "report.html").read_text()


def test_a_workload_survives_a_dropped_connection_and_runs_once(project, reach):
    drop = "echo x >>/tmp/runs; pkill -KILL -f '^sshd: root'; sleep 1; wc -l </tmp/runs"
    workload = {"name": "w", "command": drop, "metrics": [{"name": "runs", "unit": "s", "pattern": r"(\d+)"}]}
    done = project.play({"good": reach}, matrix=[{"name": "A"}], workloads=[workload], **QUICK)
    assert done.returncode == 0, done.stdout
    assert project.report()["rows"][0]["value"] == 1


def test_a_host_that_vanishes_is_lost_and_its_finished_trials_are_reported(project):
    vanish = "if [ -e /tmp/ran ]; then pkill -KILL sshd; fi; touch /tmp/ran"
    with site.running(f"pytest-lost-{os.getpid()}", container_names=["doomed"]) as config:
        hosts = {"doomed": {"ansible_ssh_common_args": f"-F {config}"}}
        settings = {
            **QUICK,
            "rounds": 3,
            "reboot_timeout": 2,
            "workloads": [{"name": "w", "command": vanish}],
        }
        done = project.play(hosts, matrix=[{"name": "A"}], **settings)
    assert done.returncode != 0
    assert details(project)["doomed"][0] == "lost"
    assert project.report()["rows"][0]["trials"] == 1
    assert project.report()["findings"][0].startswith("Lost")
    assert [gap["rounds"] for gap in project.report()["gaps"]] == [[2], [3]]
