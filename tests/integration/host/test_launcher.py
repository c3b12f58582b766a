"""The launcher, as the controller starts it. If it broke, modules would take over, and only speed would tell."""

import subprocess
import sys

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.ansible import resident


@pytest.fixture
def home(tmp_path):
    return tmp_path / "it's $HOME"


def call(home, with_code=False):
    command = resident.command(sys.executable, "", str(home), "running_state")
    request = resident.request("running_state", {}, with_code)
    answer = resident.answer(
        subprocess.run(command, shell=True, input=request, capture_output=True, check=False).stdout.decode()
    )
    return answer and answer["state"]["boot_id"]


def test_the_code_is_sent_once(home):
    assert [call(home), call(home, with_code=True), call(home)] == [None, state.boot_id(), state.boot_id()]


def test_later_calls_load_from_one_file(home):
    call(home, with_code=True)
    next(home.glob("*/*/observe/state.py")).unlink()
    assert call(home) == state.boot_id()
    next(home.glob("*/*.bundle")).unlink()
    assert call(home) is None


@pytest.mark.parametrize("kept", [0, 1, 1000, -1])
def test_a_half_written_bundle_is_made_anew(home, kept):
    call(home, with_code=True)
    (bundle,) = home.glob("*/*.bundle")
    bundle.write_bytes(half := bundle.read_bytes()[:kept])
    assert call(home) == state.boot_id()
    assert bundle.read_bytes() != half


def test_code_in_a_folder_that_others_can_write_is_not_run(home):
    call(home, with_code=True)
    home.chmod(0o777)
    assert [call(home), call(home, with_code=True)] == [None, None]
