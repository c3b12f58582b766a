"""The playbooks under real Ansible, on this machine. Nothing here may reboot it, so none has consent."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.action import _preflight as preflight
from support.hosts import write_tree
from support.project import LOCAL, TWO_ALIKE, find_leaks

QUICK = [{"name": "nap", "command": "sleep 0.01", "warmup": 0, "repeats": 1}]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"matrix": "cyberos"}, "Did you mean 'cyberus'?"),
        ({"matrix": [{"name": "A", "cmdlin": "nosmt"}]}, "Did you mean 'cmdline'?"),
        ({"matrix": [{"name": "A", "cmdline": "mds=of"}]}, "Choose from: mds=off"),
        ({"matrix": [{"name": "A"}, {"name": "A"}]}, "two configs are named 'A'"),
        ({"matrix": [{"name": "A", "cmdline": False}]}, "unquoted off"),
        ({"matrix": "{{ undefined_name }}"}, "undefined_name"),
        ({"matrix": "on_off", "reboot_ok": "false"}, "the inventory says sidelab_reboot_ok: false"),
        ({"matrix": "on_off"}, "Set sidelab_reboot_ok: true"),
    ],
)
def test_a_fault_in_some_hosts_settings_stops_all_with_one_message(project, settings, cause):
    faulty = {"ansible_connection": "local", **{f"sidelab_{name}": value for name, value in settings.items()}}
    done = project.play({**LOCAL, "one": faulty, "two": dict(faulty)}, matrix=TWO_ALIKE)
    assert done.returncode != 0
    (message,) = [line for line in done.stdout.splitlines() if cause in line]
    assert "one and two" in message
    assert {path.name for path in project.path.rglob("*")} == {"hosts.yml", "reports", "result.json", "metrics.prom"}
    result = json.loads((project.path / "reports/result.json").read_text())
    assert (result["outcome"], cause in result["message"]) == ("broken", True)


def test_a_file_of_settings_without_its_at_sign_is_not_ignored(project):
    (project.path / "smt.yml").write_text(json.dumps({"sidelab_run": "mine", "sidelab_matrix": TWO_ALIKE}))
    done = project.play(LOCAL, "--check", "-e", "smt.yml")
    assert (done.returncode, "-e @smt.yml" in done.stdout, "Plan for" in done.stdout) == (2, True, False)
    assert "Plan for run mine" in project.play(LOCAL, "--check", "-e", "@smt.yml").stdout


def test_an_inventory_without_the_fleet_is_no_success_and_other_hosts_can_be_named(project):
    done = project.play({}, others=LOCAL)
    assert done.returncode != 0
    assert "No host of the inventory is in 'fleet'" in done.stdout
    assert json.loads((project.path / "reports/result.json").read_text())["outcome"] == "broken"
    named = json.dumps({"sidelab_hosts": "others", "sidelab_matrix": TWO_ALIKE, "sidelab_lock_dir": str(project.path)})
    done = project.play({}, "--check", "-e", named, others=LOCAL)
    assert (done.returncode, "on 1 host" in done.stdout) == (0, True), done.stdout


def test_check_prints_the_plan_and_writes_nothing(project):
    done = project.play(LOCAL, "--check", matrix=TWO_ALIKE, rounds=3)
    assert done.returncode == 0, done.stdout
    assert "6 trials, no reboots" in done.stdout
    assert [path.name for path in project.path.iterdir()] == ["hosts.yml"]


def test_commands_are_timed_or_parsed_and_failures_give_no_samples(project):
    write_tree(project.path, {"load.sh": 'echo "rate: 1"; echo run >>$LOG; echo "rate: $(wc -l <$LOG),5 $KEY"'})
    rate = {"name": "rate", "pattern": r"rate: (\S+)", "unit": "ops/s"}
    workloads = [
        {"name": "nap", "command": "sleep 0.05"},
        {
            "name": "parsed",
            "command": "./load.sh",
            "files": ["load.sh"],
            "metrics": [rate],
            "env": {"LOG": str(project.path / "log"), "PASSWORD": "hunter2-too"},
            "secret_env": {"KEY": "Mitigation-hunter2", "DATABASE": 5},
        },
        {"name": "crashes", "command": "echo oh no >&2; exit 3"},
        {"name": "hangs", "command": "sleep 600", "timeout": 0.2},
        {"name": "silent", "command": "echo nothing", "metrics": [rate]},
    ]
    done = project.play(LOCAL, "-vvv", matrix=[{"name": "A"}], rounds=1, warmup=1, repeats=3, workloads=workloads)
    assert done.returncode != 0
    assert done.stdout.splitlines()[-1] == f"Report: {project.run_dir}/report.html"
    values = {row["workload"]: row["value"] for row in project.report()["rows"]}
    assert values.pop("nap") >= 0.05
    # The warm-up printed 1,5; the repeats 2,5 and 3,5 and 4,5. Rates are averaged by their times.
    assert values == {
        "parsed": pytest.approx(3 / (1 / 2.5 + 1 / 3.5 + 1 / 4.5)),
        "crashes": None,
        "hangs": None,
        "silent": None,
    }
    assert {gap["workload"]: gap["reason"] for gap in project.report()["gaps"]} == {
        "crashes": "exited with status 3: oh no",
        "hangs": "timed out after 0.2 s",
        "silent": "gave no result: its output has nothing that matches the pattern of rate",
    }
    assert find_leaks(project.run_dir, "hunter2") == []
    assert "hunter2" not in done.stdout
    assert list((project.path / "work").iterdir()) == []


def test_a_run_resumes_and_renders_again_without_our_ansible_cfg(project):
    plain = write_tree(project.path, {"plain.cfg": ""}) / "plain.cfg"
    assert project.play(LOCAL, config=plain, matrix=TWO_ALIKE, rounds=1, workloads=QUICK).returncode == 0
    first = project.trials()
    done = project.play(LOCAL, "--limit", "localhost", matrix=TWO_ALIKE, rounds=2, workloads=QUICK)
    assert done.returncode == 0, done.stdout
    assert len(project.trials()) == 4
    assert first.items() <= project.trials().items()
    assert project.report()["rows"][1]["same_state_as"] == "A"

    (project.run_dir / "report.html").unlink()
    done = project.play({}, "-e", "sidelab_baseline=B", playbook="playbooks/report.yml")
    assert done.returncode == 0, done.stdout
    assert (project.run_dir / "report.html").exists()
    assert {row["baseline"] for row in project.report()["rows"]} == {"B"}


def test_text_from_users_and_hosts_is_never_a_template(project):
    braces = r"printf '\173\173 7*7 \175\175' >&2; exit 1"
    write_tree(project.path, {"more.yml": "sidelab_matrix: [{name: !unsafe '{{ 7*7 }}'}]"})
    done = project.play(LOCAL, "-e", "@more.yml", rounds=1, workloads=[{"name": "w", "command": braces}])
    (gap,) = project.report()["gaps"]
    assert (gap["config"], gap["reason"]) == ("{{ 7*7 }}", "exited with status 1: {{ 7*7 }}"), done.stdout
    assert {trial["config"] for trial in project.parse_trials()} == {"{{ 7*7 }}"}


def test_an_old_ansible_or_a_missing_library_is_named_with_the_cure():
    assert "this is 2.14.18" in preflight.problem("2.14.18", ["pandas"])
    assert preflight.problem("2.19.0", ["pandas", "scipy"]).endswith("-m pip install pandas scipy")
    assert preflight.problem("2.100.0rc1", []) is None
