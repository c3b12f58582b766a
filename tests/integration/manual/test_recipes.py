"""The recipes for a timer and for CI: their files are valid, and their commands tell the outcomes apart."""

import configparser
import json
import os
import shlex
import subprocess

import pytest
import yaml
from support import manual, rack
from support.project import CHECKOUT, LOCAL, TOOLS_FIRST

MONTHLY = CHECKOUT / "examples/monthly"
UNITS = sorted(MONTHLY.glob("sidelab-kernel-check.*"))
WORKFLOW = MONTHLY / "github-workflow.yml"


def read_service_command():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(MONTHLY / "sidelab-kernel-check.service")
    return shlex.split(unit["Service"]["ExecStart"])


def read_ci_command():
    # GitHub runs a step in this way.
    return ["bash", "-e", "-c", yaml.safe_load(WORKFLOW.read_text())["jobs"]["check"]["steps"][-1]["run"]]


def start_project(project, hosts, **settings):
    assert project.sidelab("init").returncode == 0
    project.write_inventory(hosts, run=None, settle=0, **settings)
    (project.path / "group_vars/fleet.yml").write_text("---\n")


def run_recipe(project, command, **variables):
    variables |= {"PATH": TOOLS_FIRST, "ANSIBLE_CONFIG": "ansible.cfg", "ANSIBLE_INVENTORY": "hosts.yml"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=project.path, env=os.environ | variables, text=True, check=False, **streams)


@pytest.mark.parametrize(
    "command",
    [["systemd-analyze", "verify", *UNITS], [CHECKOUT / ".venv/actionlint/bin/actionlint", WORKFLOW]],
    ids=["systemd", "github"],
)
def test_the_files_are_valid(command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    # systemd only warns of a misspelt key. It may also warn of this machine's own units.
    ours = [line for line in (done.stdout + done.stderr).splitlines() if "sidelab-kernel-check" in line]
    assert (done.returncode, ours) == (0, []), done.stdout + done.stderr


def test_the_manual_shows_the_file_as_it_is():
    ((_, shown),) = manual.blocks(CHECKOUT / "docs/unattended.md", "yaml")
    assert yaml.safe_load(shown) == yaml.safe_load((MONTHLY / "kernel-check.yml").read_text())


def test_an_old_pass_does_not_count_when_ansible_cannot_start(project):
    start_project(project, LOCAL)
    (project.path / "run-matrix.yml").write_text("{")
    (project.path / "reports").mkdir()
    (project.path / "reports/result.json").write_text(json.dumps({"outcome": "pass", "message": "", "exit_status": 0}))
    done = run_recipe(project, read_ci_command())
    assert (done.returncode, "title=Broken run" in done.stdout) == (2, True), done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("command", [read_service_command(), read_ci_command()], ids=["systemd", "github"])
def test_the_exit_status_tells_the_outcomes_apart(project, command):
    own_cost = "$(cat /var/lib/cost-$(cat /proc/sys/kernel/osrelease) || echo 0)"
    took = f"echo took $((1000 + SIDELAB_ROUND * $(echo $SIDELAB_CONFIG | wc -c) / 3 + {own_cost})).7"
    workloads = rack.timed_workload(took)
    reports = project.path / "lasting reports"
    # The deadline of the timer is an hour of the night, and tests run at any hour.
    command = [word.replace("06:00", "8h") for word in command]

    def check(number, cost):
        racked.install_kernel("a", f"6.1.0-{number}-amd64")
        racked.run("a", f"echo '{cost}' >/var/lib/cost-6.1.0-{number}-amd64")
        done = run_recipe(project, command, SIDELAB_REPORTS_DIR=str(reports))
        print(done.stdout)
        return done.returncode, json.loads((reports / "result.json").read_text())["outcome"]

    with rack.running("a") as racked:
        racked.install_kernel("a", "6.1.0-9-amd64")
        racked.adopt_kernel("a", "6.1.0-9-amd64")
        start_project(project, racked.hosts("a"), work_dir=None, workloads=workloads, max_rounds=3)
        assert check(8, 0) == (0, "no_candidate")
        assert check(10, 0) == (0, "pass")
        assert check(11, 100) == (3, "fail")
        assert check(12, "SIDELAB_ROUND % 2 * 200 - 70") == (4, "unknown")
        project.write_inventory({"a": racked.hosts("a")["a"] | {"ansible_python_interpreter": "/none"}}, run=None)
        assert check(13, 0) == (2, "broken")
