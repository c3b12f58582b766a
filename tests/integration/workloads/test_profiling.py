"""The untimed run under the real perf."""

import os
import subprocess
import sys

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import commands, noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import profiling, usage
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from support import hosts
from support.project import LOCAL, TWO_ALIKE
from support.runner import Host

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
LOOP = "awk 'BEGIN { for (i = 0; i < 1000000; i++) sum += i }'"


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    monkeypatch.setattr(usage, "CONTROL_S", 0.01)
    monkeypatch.setattr(profiling, "OTHERS_SHARE", 2)
    return Host(tmp_path)


def test_each_config_is_profiled_once_and_that_run_enters_no_result(project):
    numbered = {
        "name": "numbered",
        "command": f"echo >>runs; wc -l <runs | tee run.log; {LOOP}",
        "metrics": [{"name": "number", "unit": "s", "pattern": r"(\d+)"}],
        "artifacts": ["*.log"],
    }
    done = project.play(LOCAL, matrix=TWO_ALIKE, workloads=[numbered], rounds=2, warmup=0, repeats=1, explain=True)
    assert done.returncode == 0, done.stdout
    assert (project.path / "runs").read_text() == "\n" * 6
    samples = [line.split(",")[4] for line in (project.run_dir / "samples.csv").read_text().splitlines()[1:]]
    logs = [path.read_text() for path in project.run_dir.glob("hosts/localhost/artifacts/*/numbered/run.log")]
    # The second and the fourth run were under perf.
    assert sorted(map(float, samples)) == sorted(map(float, logs)) == [1, 3, 5, 6]
    assert [each["workload"] for each in project.report()["profiles"]] == ["numbered"]
    assert not any("stacks" in text for text in project.trials().values())


@pytest.mark.parametrize("whole_host", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["host", "own"])
def test_a_profile_has_the_service_and_neither_strangers_nor_secrets(host, monkeypatch, whole_host):
    access = profiling.check_access()
    monkeypatch.setattr(profiling, "check_access", lambda: access | {"whole_host": whole_host and access["whole_host"]})
    entry = {
        "setup": 'cp "$(command -v awk)" "$TOKEN"; cp /bin/sh server',
        "service": "exec ./server -c 'while :; do :; done'",
        "command": LOOP.replace("awk", '"./$TOKEN"'),
        "secret_env": {"TOKEN": "hunter2-and-much-more"},
    }
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as stranger:
        try:
            record = host.measure(entry, explain=True)
        finally:
            stranger.kill()
    programs = {stack.partition(";")[0] for stack in record["profile"]["stacks"]}
    assert {"server", "<hidden TOKEN>"} <= programs
    assert "hunter2" not in str(record)
    strangers = [weight for stack, weight in record["profile"]["stacks"].items() if stack.startswith("python")]
    assert sum(strangers) < 0.1 * sum(record["profile"]["stacks"].values())
    assert not list(host.path.rglob("perf.data"))


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a workload as another user")
def test_perf_keeps_root_while_the_workload_runs_as_its_user(host):
    host.path.chmod(0o755)
    entry = {"command": f'[ "$(id -un)" = nobody ]; {LOOP}', "user": "nobody", "chdir": "/"}
    assert host.measure(entry, explain=True)["profile"]["samples"] > 0


def test_a_profiled_run_that_fails_costs_no_number(host):
    record = host.measure({"command": "mkdir once"}, explain=True)
    assert (record["failure"], len(host.values(record))) == (None, 1)
    assert "under perf" in record["profile"]["failure"]


@pytest.mark.parametrize(
    ("script", "words"),
    [(None, "perf is not installed"), ("echo 'No permission to enable it' >&2; exit 1", "paranoid")],
)
def test_without_perf_or_the_right_to_use_it_the_plan_says_so(tmp_path, monkeypatch, script, words):
    monkeypatch.setattr(commands, "search_path", lambda: str(tmp_path))
    if script:
        (hosts.write_tree(tmp_path, {"perf": f"#!/bin/sh\n{script}"}) / "perf").chmod(0o755)
    survey = hosts.survey() | {"perf": profiling.check_access()}
    plan = planner.make_plan("db1", hosts.settings(matrix=TWO_ALIKE, explain=True), survey, 7, None)
    assert words in plan.notes[-1]
    assert [each.job.profile for each in plan.workloads] == [""] * 4
