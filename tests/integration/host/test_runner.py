"""The runner, with real processes."""

import multiprocessing
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import masking, process, spool
from ansible_collections.sidelab.fleet.plugins.module_utils.runner.workspace import Workspace

# The runner forks, as it does inside a module; other tests' threads are none of its concern.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def shell(folder, timeout_s=30, **hidden):
    return process.Shell(folder, dict(os.environ), timeout_s, hidden)


def wait_for_end(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False


@pytest.mark.parametrize(
    ("command", "status", "failure"),
    [
        ("echo broken >&2; exit 3", 3, "exited with status 3: broken"),
        ("false; true", 1, "exited with status 1"),
        ("kill -SEGV $$", None, "was killed by signal 11"),
        ("head -c 17000000 /dev/zero", None, "printed more than 16 MiB. Send what is not needed to /dev/null"),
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
    result = shell(tmp_path, KEY="hunter2xyz").run(f"printf hunter2xyz; head -c {padding} /dev/zero")
    assert result["stdout"].rstrip("\0") == "<hidden KEY>"


def test_masks_can_be_undone_wherever_the_output_is_cut():
    chance = random.Random(1)
    for _ in range(2000):
        text, *values = ("".join(chance.choices("01<> hiden", k=k)) for k in (40, 1, 2, 3))
        hidden, limit = dict(zip("ABC", values, strict=True)), chance.randint(1, 50)
        masked = masking.mask_tail(text.encode(), limit, hidden).decode()
        restored = masking.unmask(masked, hidden)
        assert text.endswith(restored)
        assert min(limit, len(text)) <= len(restored) <= limit + 2
        assert not any(value in piece for value in values for piece in re.split("<hidden .>", masked))


@pytest.mark.parametrize(
    ("command", "keep_output", "limit_mib"), [("yes", True, 16), ("yes >&2", True, 16), ("yes | cat", False, 64)]
)
def test_endless_output_is_stopped_and_takes_no_room_on_a_disk(tmp_path, monkeypatch, command, keep_output, limit_mib):
    monkeypatch.setattr(process, "MAX_DISCARDED_BYTES", 64 * 2**20)
    # Under this limit, a write to any file would kill the command with another message.
    result = shell(tmp_path).run(f"ulimit -f 0; {command}", keep_output)
    assert result["failure"].startswith(f"printed more than {limit_mib} MiB")


def test_output_that_is_reopened_by_name_is_all_kept(tmp_path):
    assert shell(tmp_path).run("echo one; echo two >/dev/stdout; seq 300000", True)["stdout"].split() == [
        "one",
        "two",
        *map(str, range(1, 300001)),
    ]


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
