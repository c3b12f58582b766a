"""Other ways to start a run: in shards, under ansible-runner, and on a terminal."""

import json
import os
import subprocess
import tomllib

import ansible_runner
import pexpect
import pytest
from support import rack
from support.project import CHECKOUT, TOOLS, TOOLS_FIRST
from support.rack import QUICK, statuses


@pytest.fixture(scope="module")
def hosts():
    with rack.running("a", "b") as running:
        yield running


def test_slices_under_ansible_runner_and_a_terminal_share_one_run_and_its_limit(project, hosts):
    settings = {**QUICK, **rack.hooks(project), "at_once": 1, "run": None}
    project.write_inventory(hosts.hosts("a", "b"), **settings)
    sliced = {"awx_job_slice_count": 2, "awx_workflow_job_id": 41}
    thread, runner = ansible_runner.run_async(
        private_data_dir=str(project.path),
        project_dir=str(project.path),
        playbook=str(CHECKOUT / "run-matrix.yml"),
        inventory=str(project.path / "hosts.yml"),
        limit="a",
        extravars=sliced,
        envvars={"PATH": TOOLS_FIRST, "ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "collections")},
        quiet=True,
    )
    arguments = ["-i", "hosts.yml", str(CHECKOUT / "run-matrix.yml"), "--limit", "b", "-e", json.dumps(sliced)]
    environment = {**os.environ, "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg")}
    with pexpect.spawn(str(TOOLS / "ansible-playbook"), arguments, cwd=project.path, env=environment) as terminal:
        terminal.expect(rb"Host +Config +Round +Time left.*\n.*b +(On|Off) +1/1 +\d+ (s|min)", timeout=300)
        terminal.expect(pexpect.EOF, timeout=300)
    thread.join()
    assert (runner.rc, terminal.exitstatus) == (0, 0)
    with runner.stdout as output:
        assert "a: round 1/1, Off: proven" in output.read()
    project.run_dir = project.path / "reports/awx-41"
    assert statuses(project) == {"a": "stock", "b": "stock"}
    assert [row["trials"] for row in project.report()["rows"]] == [1] * 4
    assert [call.split()[0] for call in rack.hook_calls(project)] == ["drain", "undrain"] * 2


@pytest.mark.slow
def test_shards_with_folders_of_their_own_are_merged_later(project, hosts):
    for name in "ab":
        assert project.play(hosts.hosts("a", "b"), "--limit", name, **QUICK, run=f"shard-{name}").returncode == 0
    merged = project.sidelab("report", "reports/shard-a", "reports/shard-b", "--out", "reports/test")
    assert merged.returncode == 0, merged.stdout
    assert statuses(project) == {"a": "stock", "b": "stock"}
    assert [row["trials"] for row in project.report()["rows"]] == [1] * 4


def test_the_execution_environment_takes_all_that_the_package_is_made_of(tmp_path):
    subprocess.run([TOOLS / "ansible-builder", "create", "--context", tmp_path], cwd=CHECKOUT, check=True)
    needed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["only-include"]
    assert {path.name for path in (tmp_path / "_build/sidelab").iterdir()} == {*needed, "pyproject.toml"}
