"""The launcher, as the controller starts it. If it broke, modules would take over, and only speed would tell."""

import ast
import subprocess
import sys

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.ansible import resident
from support.project import CHECKOUT


@pytest.fixture
def home(tmp_path):
    return tmp_path / "it's $HOME"


def call(home, with_code=False):
    command = resident.build_command(sys.executable, "", str(home), "running_state")
    request = resident.build_request("running_state", {}, with_code)
    answer = resident.parse_answer(
        subprocess.run(command, shell=True, input=request, capture_output=True, check=False).stdout.decode()
    )
    return answer and answer["state"]["boot_id"]


def test_the_code_is_sent_once(home):
    assert [call(home), call(home, with_code=True), call(home)] == [None, state.boot_id(), state.boot_id()]


def test_damaged_code_gives_no_answer_and_is_replaced_when_it_is_sent_again(home):
    call(home, with_code=True)
    next(home.glob("*/*/observe/state.py")).unlink()
    assert [call(home), call(home, with_code=True)] == [None, state.boot_id()]


def test_the_module_ships_every_operation():
    page = (CHECKOUT / "plugins/modules/_operation.py").read_text()
    imports = [node for node in ast.walk(ast.parse(page)) if isinstance(node, ast.ImportFrom)]
    named = {alias.name for node in imports if node.module == "module_utils.operations" for alias in node.names}
    assert named - {"perform"} == resident.OPERATIONS.keys()


def test_code_in_a_folder_that_others_can_write_is_not_run(home):
    call(home, with_code=True)
    home.chmod(0o777)
    assert [call(home), call(home, with_code=True)] == [None, None]
