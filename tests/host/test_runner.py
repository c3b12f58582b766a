"""The runner, with real processes."""

import multiprocessing
import os
import signal
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import process, spool
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.workspace import Workspace

# The runner forks, as it does inside a module; other tests' threads are none of its concern.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def shell(folder, timeout_s=30, secrets=()):
    return process.Shell(folder, dict(os.environ), timeout_s, folder, secrets)


def wait_for_end(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        signal.sigtimedwait([], 0.01)
    return False


@pytest.mark.parametrize(
    ("command", "status", "failure"),
    [
        ("echo broken >&2; exit 3", 3, "exited with status 3: broken"),
        ("false; true", 1, "exited with status 1"),
        ("kill -SEGV $$", None, "was killed by signal 11"),
        ("head -c 17000000 /dev/zero", None, "printed more than 16 MiB"),
    ],
)
def test_a_failure_is_recorded_with_its_cause(tmp_path, command, status, failure):
    result = shell(tmp_path).run(command, keep_output=True)
    assert (result["status"], result["failure"]) == (status, failure)


@pytest.mark.parametrize(("ending", "failure"), [("wait", "timed out after 1 s"), ("true", None)])
def test_no_child_outlives_its_command(tmp_path, ending, failure):
    result = shell(tmp_path, timeout_s=1).run(f"sleep 600 & echo $!; {ending}")
    assert result.get("failure") == failure
    assert wait_for_end(int(result["stdout"]))


def test_a_secret_is_masked_even_where_the_output_is_cut_through_it(tmp_path):
    padding = process.TAIL_BYTES - 4
    result = shell(tmp_path, secrets=["hunter2xyz"]).run(f"printf hunter2xyz; head -c {padding} /dev/zero")
    assert result["stdout"].rstrip("\0") == "****"


def test_work_outlives_its_caller_and_is_done_once(tmp_path):
    folder, gate, log = tmp_path / "spool/trial", tmp_path / "gate", tmp_path / "log"
    folder.parent.mkdir()
    os.mkfifo(gate)

    def work():
        with log.open("a") as file:
            file.write("ran")
        return {"answer": gate.read_text()}

    caller = multiprocessing.get_context("fork").Process(target=spool.run_once, args=(folder, work))
    caller.start()
    with gate.open("w") as opened:
        caller.kill()
        opened.write("42")
    assert spool.run_once(folder, work) == spool.run_once(folder, work) == {"answer": "42"}
    assert log.read_text() == "ran"
    caller.join()


def test_a_runner_that_died_is_a_failure_and_is_not_started_again(tmp_path):
    for work in (lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: {"answer": 1}):
        with pytest.raises(HostError, match="without a result"):
            spool.run_once(tmp_path / "trial", work)


def test_a_workspace_that_somebody_else_planted_is_refused(tmp_path):
    workspace = Workspace(str(tmp_path), "run")
    workspace.home.symlink_to(tmp_path)
    with pytest.raises(HostError, match="not a private folder"):
        workspace.open()


def test_a_run_name_cannot_leave_the_workspace(tmp_path):
    with pytest.raises(HostError, match="cannot name a folder"):
        Workspace(str(tmp_path), "../other")
