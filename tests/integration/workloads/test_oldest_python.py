"""The host code under the oldest Python that a host may have. Linters check only its syntax."""

import subprocess
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.ansible import resident
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import outputs, shipping
from support.hosts import settings
from support.project import CHECKOUT

PYTHON = CHECKOUT / ".venv/oldest-python/bin/python3.9"
METRICS = [{"name": "p99", "unit": "ms", "pattern": r"p99 (\S+)"}]
WORKLOADS = [
    {
        "name": "plain",
        "service": "exec sleep 600",
        "command": "echo $KEY | tee run.log; echo p99 7",
        "metrics": METRICS,
        "secret_env": {"KEY": "hunter2"},
        "artifacts": ["*.log"],
    },
    {
        "name": "search",
        "command": "echo p99 $((SIDELAB_RATE > 700 ? 50 : 2))",
        "metrics": METRICS,
        "slo": {"metric": "p99", "at_most": 10},
    },
]


@pytest.fixture
def call(tmp_path):
    assert PYTHON.exists(), "Python 3.9 is missing. Run: make dev"

    def perform(operation, **args):
        command = resident.build_command(str(PYTHON), "", str(tmp_path / "code"), operation)
        request = resident.build_request(operation, args, with_code=True)
        done = subprocess.run(command, shell=True, input=request, capture_output=True, check=False)
        answer = resident.parse_answer(done.stdout.decode())
        assert answer, done.stderr.decode()
        assert not answer.get("failed"), answer
        return answer

    return perform


def test_every_file_of_the_host_code_loads():
    load = "import importlib, sys; [importlib.import_module(name) for name in sys.argv[1:]]"
    paths = (CHECKOUT / "plugins/module_utils").rglob("*.py")
    names = [".".join(path.relative_to(CHECKOUT / "plugins").with_suffix("").parts) for path in paths]
    subprocess.run([PYTHON, "-BESc", load, *names], cwd=CHECKOUT / "plugins", check=True)


def test_a_host_is_surveyed_and_its_workloads_give_their_numbers(call, tmp_path):
    chosen = settings(tmp_path, True, workloads=WORKLOADS, warmup=0, repeats=1)
    private, place = chosen.private_values(), {"parent": str(tmp_path / "work"), "run": "run"}
    jobs = private.reveal([asdict(each.job) for each in chosen.workloads])
    survey = call("survey", jobs=jobs, work_dir=str(tmp_path), lock_dir=str(tmp_path))["survey"]
    assert survey["unmet_needs"] == {"plain": [], "search": []}

    shipping.pack(chosen.workloads, tmp_path / "files.tar")
    call("workspace", **place, jobs=jobs, secrets=private.secrets, archive=str(tmp_path / "files.tar"))
    records = call("measure", **place, trial="t", jobs=jobs, secrets=private.secrets)["measured"]["workloads"]
    assert [record["failure"] for record in records.values()] == [None, None]
    values = [outputs.read_repeats(each, records[each.name])[0][0].value for each in chosen.workloads]
    assert values == [7, pytest.approx(690, abs=10)]
    assert records["plain"]["artifacts"]["masked"] == ["run.log"]
    assert call("workspace", **place, state="absent")["changed"]
