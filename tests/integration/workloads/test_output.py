"""What is kept of a workload's output: every number, no secret, and not much else."""

import json
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import execution
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import outputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.workload import Workload
from support.hosts import settings, write_tree
from support.runner import Host
from yaml import safe_load

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
RATE = {"metrics": [{"name": "rate", "unit": "tps", "pattern": r"tps = (\S+)"}]}
FACTORIO = Path(__file__).with_name("mocks") / "factorio"


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    return Host(tmp_path)


@pytest.mark.parametrize(
    "variables",
    [
        *({"secret_env": {"KEY": value}} for value in (0, ".", "2950.5", "tps", " ", "hidden", "\n")),
        {"secret_env": {"A": 9, "B": "95", "C": "d"}},
        {"env": {"PORT": 2950}},
    ],
)
def test_masking_never_changes_a_number(host, variables):
    record = host.measure({"command": "echo tps = 1; echo tps = 2950.5", **RATE, **variables})
    assert host.values(record) == [[2950.5]]


@pytest.mark.parametrize("key", ["env", "secret_env"])
@pytest.mark.parametrize(
    "command", ["echo $KEY; echo tps = 5", "echo tps = $KEY", "echo bad login $KEY >&2; false", "echo tps = 5 $KEY"]
)
def test_no_value_is_kept_in_the_output_or_in_a_message(host, key, command):
    record = host.measure({"command": command, **RATE, key: {"KEY": "hunter2-" + "x" * 100}})
    assert "hunter2" not in json.dumps([record, host.workloads[0].stored()])
    assert "<hidden KEY>" in json.dumps(record)


def test_a_failed_step_shows_no_value_of_env(host):
    with pytest.raises(HostError, match=r"status 1: bad login <hidden KEY>$"):
        host.prepare({"command": "true", "prepare": "echo bad login $KEY; false", "env": {"KEY": "hunter2"}})


def test_a_trial_that_is_collected_later_trusts_no_number_that_depends_on_a_secret(host):
    entry = {"command": "echo tps = 2950.5", **RATE, "secret_env": {"DB": 0}}
    assert "may have changed" in host.measure(entry, collected_later=True)["failure"]


def test_large_logs_leave_their_numbers_and_little_else(host):
    record = host.measure({"command": "echo tps = 7.5; seq 1000000; echo the end", **RATE}, warmup=1, repeats=3)
    assert host.values(record) == [[7.5]] * 3
    assert all(len(json.dumps(run.pop("counters", {}))) < 1000 for run in record["runs"])
    assert len(json.dumps(record)) < 5000
    assert record["runs"][-1]["stdout"].endswith("the end\n")


def test_a_tools_own_format_keeps_its_ticks_when_its_output_is_dropped(host, monkeypatch):
    run = f"echo write-data= >ini; {FACTORIO} --config ini --mod-directory . --benchmark map"
    run += " --benchmark-ticks 20 --benchmark-runs 2 --benchmark-verbose all"
    metrics = [{"name": "tick time, mean of runs", "unit": "ms"}]
    definition = {"parser": "factorio", "metrics": metrics, "steps": {"linux": {"run": run}}}
    write_tree(host.path, {"workloads/w/workload.yml": json.dumps(definition), "workloads/w/map": "1000"})
    record = host.measure({})
    whole = outputs.read_repeats(host.workloads[0], record)
    monkeypatch.setattr(outputs, "MAX_STORED", 10)
    monkeypatch.setattr(outputs, "STORED_TAIL", 10)
    outputs.condense({"w": record}, host.workloads, host.private)
    assert any(each.ticks for each in whole[0])
    assert len(record["runs"][0]["stdout"]) == 10
    assert outputs.read_repeats(host.workloads[0], json.loads(json.dumps(record))) == whole


def test_many_large_repeats_are_stopped(host, monkeypatch):
    monkeypatch.setattr(execution, "MAX_KEPT_OUTPUT", 2**20)
    record = host.measure({"command": "seq 100000", **RATE}, repeats=1000)
    assert record["failure"].startswith("printed more than 1 MiB in its repeats together")


@pytest.mark.parametrize("key", ["env", "secret_env"])
@pytest.mark.parametrize(
    "typed",
    [
        "KEY: {PGPASSWORD=hunter2}",
        "KEY: {PGPASSWORD:hunter2}",
        "KEY: {PGPASSWORD hunter2}",
        "KEY: {hunter2}",
        "KEY: {PGPASSWORD: abc,hunter2}",
        "KEY: {PGPASSWORD: [hunter2]}",
        "KEY: [PGPASSWORD=hunter2]",
        "KEY: PGPASSWORD=abc,hunter2",
        "KEY=PGPASSWORD=hunter2",
    ],
)
def test_an_error_about_variables_never_repeats_a_value(tmp_path, key, typed):
    entry = safe_load(f"{{name: w, command: 'true', {typed.replace('KEY', key)}}}")
    with pytest.raises(InputError, match=key) as caught:
        settings(tmp_path, workloads=[entry]).validate()
    assert "hunter2" not in str(caught.value)


def test_a_plan_of_format_1_equals_todays_until_a_value_of_env_changes(tmp_path):
    def parse(password):
        entry = {"name": "w", "command": "./load", "chdir": "/srv", "env": {"PASSWORD": password}}
        return settings(tmp_path, workloads=[entry]).workloads[0]

    stored = parse("old").stored()
    stored["job"]["env"] = {"PASSWORD": "old"}
    del stored["job"]["runs_own_programs"]
    assert parse("old") == Workload.from_stored(stored) != parse("new")
