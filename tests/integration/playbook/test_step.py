"""`sidelab step` on this machine, as far as that goes without a reboot. tests/lab has the rest."""

import json
import os
import signal
import subprocess
import time

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.stepping import settings_file
from support.project import TOOLS, TWO_ALIKE

STEP = [TOOLS / "sidelab", "step", "pc.yml", "--host", "pc"]


def write_settings(folder, command):
    given = {"matrix": TWO_ALIKE, "rounds": 1, "warmup": 0, "repeats": 1}
    given |= {"work_dir": str(folder / "work"), "workloads": [{"name": "mine", "command": command}]}
    given["checks"] = [{"name": "in B", "command": 'test "$SIDELAB_CONFIG" = B'}]
    (folder / "pc.yml").write_text(json.dumps({f"sidelab_{name}": value for name, value in given.items()}))


def interrupt(folder):
    """Kill a step in its first workload, which then waits for the file `go`."""
    write_settings(folder, "echo >>runs; until test -e go; do sleep 0.05; done")
    with subprocess.Popen(STEP, cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True) as first:
        while not (folder / "runs").exists():
            assert first.poll() is None
            time.sleep(0.05)
        os.killpg(first.pid, signal.SIGKILL)


def step(folder, *arguments):
    return subprocess.run([*STEP, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def test_an_interrupted_step_goes_on_and_repeats_nothing(tmp_path):
    interrupt(tmp_path)
    (tmp_path / "go").touch()
    done = step(tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("reports/steps/report.html\n")
    checked = sorted(tmp_path.glob("reports/steps/hosts/pc/checks-*"))
    assert [json.loads(path.read_text())["checks"][0]["status"] for path in checked] == [1, 0]
    assert (tmp_path / "runs").read_text() == "\n\n"
    assert list((tmp_path / "work").iterdir()) == []


def test_stopping_ends_the_workload_and_reports_the_gaps(tmp_path):
    interrupt(tmp_path)
    done = step(tmp_path, "--stop")
    assert done.returncode == 1, done.stderr
    gaps = json.loads((tmp_path / "reports/steps/overhead.json").read_text())["gaps"]
    assert [gap["reason"] for gap in gaps] == ["not run: it was stopped before its end"] * 2
    assert list((tmp_path / "work").iterdir()) == []
    assert "no run is under way" in step(tmp_path, "--stop").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "it has no settings"),
        ("fleet: {vars: {sidelab_rounds: 2}}", "at its top level"),
        ("sidelab_round: 2", "Did you mean sidelab_rounds"),
        ("sidelab_rounds: '{{ n }}'", "only Ansible fills in"),
        ("sidelab_matrix: [{name: A, bios: {version: A1}}]", "Add manual"),
        ("sidelab_matrix: [{name: A, microcode: pc.yml}]", "holds no Intel or AMD microcode"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, message):
    (tmp_path / "pc.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        settings_file.require_steppable(settings_file.load(tmp_path / "pc.yml", tmp_path))


def test_a_playbook_has_nobody_to_follow_an_instruction(project):
    done = project.play({"db1": {}}, matrix=[{"name": "A", "manual": "Flash A15"}])
    assert done.returncode
    assert "Run `sidelab step` on that machine" in done.stdout
