"""From what a user writes to real processes: preparing, a trial's steps, and what is left afterwards."""

import functools
import hashlib
import http.server
import os
import threading

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import execution, preparation
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import surroundings
from support.hosts import write_tree
from support.runner import Host

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
CPUS = sorted(os.sched_getaffinity(0))
READER = "parameters: {data: {type: file}}\nsteps: {linux: {run: 'cat \"$PARAM_DATA\"'}}"


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    monkeypatch.setattr(execution, "BACKGROUND_LEAD_S", 0.2)
    return Host(tmp_path)


def logging(*steps):
    return {step: f"echo {step} >>$OUT/log" for step in steps}


def test_the_steps_run_in_their_order_and_only_the_command_is_timed(host):
    steps = logging("prepare", "setup", "before", "command", "teardown", "cleanup")
    steps |= {"service": "echo service >>$OUT/log; exec sleep 600", "ready": "grep -q service $OUT/log"}
    record = host.measure(steps, warmup=1, repeats=2)
    assert preparation.remove_all(host.workspace) == {"changed": True}
    assert host.words("log") == ["prepare", "setup", "service", *["before", "command"] * 3, "teardown", "cleanup"]
    assert [run["warmup"] for run in record["runs"]] == [True, False, False]
    assert list((host.path / "work").iterdir()) == []


def test_a_failed_cleanup_step_is_a_warning_and_the_rest_is_removed(host):
    broken = {"name": "broken", "command": "true", "cleanup": "echo busy >&2; exit 3"}
    host.prepare({"command": "true", **logging("cleanup")}, broken)
    (warning,) = preparation.remove_all(host.workspace)["warnings"]
    assert warning.startswith("workload 'broken' failed in its step 'cleanup', which exited with status 3: busy")
    assert host.words("log") == ["cleanup"]
    assert list((host.path / "work").iterdir()) == []


def test_a_failed_cleanup_step_does_not_stop_a_resume(host):
    entry = {"command": "true", "cleanup": "false"}
    host.prepare(entry)
    assert host.measure(entry)["failure"] is None


def test_a_service_may_log_without_end(host):
    assert host.measure({"service": "ulimit -f 0; exec yes", "command": "sleep 0.2"})["failure"] is None


@pytest.mark.parametrize(
    ("broken", "failure"),
    [
        ({"setup": "exit 3"}, "failed in its step 'setup', which exited with status 3"),
        ({"before": "exit 3"}, "failed in its step 'before'"),
        ({"command": "exit 3"}, "exited with status 3"),
        ({"ready": "false", "timeout": 0.3}, "was not ready within 0.3 s"),
        ({"service": "echo full >&2; exit 3", "ready": "false"}, "lost its service, which exited with status 3: full"),
        ({"background": {"command": "true"}}, "lost its background load"),
    ],
)
def test_any_step_that_fails_is_the_workloads_failure_and_is_torn_down(host, broken, failure):
    assert host.measure({"command": "true", **logging("teardown"), **broken})["failure"].startswith(failure)
    assert host.words("log") == ["teardown"]


@pytest.mark.parametrize("step", ["prepare", "setup", "service", "command", "teardown"])
def test_a_daemon_that_leaves_its_session_does_not_outlive_the_workload(host, step):
    daemon = "(setsid sh -c 'sleep 600 & echo $$ $! >$OUT/pids; wait' &); until [ -s $OUT/pids ]; do sleep 0.01; done"
    steps = {"service": f"{daemon}; sleep 600", "ready": "[ -s $OUT/pids ]"} if step == "service" else {step: daemon}
    assert host.measure({"command": "true", **steps})["failure"] is None
    assert (len(host.words("pids")), host.survivors()) == (2, [])


def test_what_setup_starts_lasts_until_teardown(host):
    alive = "grep -q 'State:.[SRD]' /proc/$(cat $OUT/pids)/status"
    record = host.measure({"setup": "sleep 600 & echo $! >$OUT/pids", "command": alive, "teardown": alive})
    assert record["failure"] is None
    assert host.survivors() == []


def test_pinning_holds_the_workload_and_its_count_of_cpus_and_nothing_else(host):
    record = host.measure({"command": "echo $SIDELAB_CPUS; grep Cpus_allowed_list /proc/self/status"}, pin=CPUS[-1])
    assert record["runs"][0]["stdout"].split() == ["1", "Cpus_allowed_list:", str(CPUS[-1])]
    assert record["cpus"] == 1
    assert sorted(os.sched_getaffinity(0)) == CPUS


def test_pinning_to_cpus_that_a_config_took_away_is_a_failure(host):
    assert host.measure({"command": "true", "pin": 1023})["failure"] == "is pinned to CPUs of which none is online"


def test_a_background_load_is_there_before_the_first_run_and_gone_after_the_last(host):
    load = {"command": "echo $$ >>$OUT/pids; exec sleep 600", "workers": "all"}
    record = host.measure({"command": "xargs kill -0 <$OUT/pids; wc -l <$OUT/pids"}, background=load)
    assert (record["failure"], int(record["runs"][0]["stdout"])) == (None, len(CPUS))
    assert host.survivors() == []


@pytest.mark.parametrize("load", surroundings.LOADS)
def test_each_built_in_load_keeps_a_cpu_busy(host, load):
    # The runner's other child is the load. Fields 14 and 15 are the ticks that it has used.
    used = "cat /proc/[0-9]*/stat 2>/dev/null | awk -v us=$PPID -v me=$$ '$4 == us && $1 != me && $14 + $15 > 25'"
    command = f'until [ -n "$({used})" ]; do sleep 0.1; done'
    assert host.measure({"command": command, "background": load, "timeout": 30})["failure"] is None


def test_settling_waits_for_quiet_but_not_for_ever(monkeypatch):
    readings = iter([900, 700, 0.1, 900])
    monkeypatch.setattr(noise, "_measure_busy_cpus", lambda: next(readings))
    assert [noise.settle(60)["busy_cpus"], noise.settle(0)["busy_cpus"]] == [0.1, 900]


@pytest.fixture
def address(tmp_path):
    served = write_tree(tmp_path / "served", {"data.bin": "payload"})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("source", ["controller", "host", "address"])
def test_a_file_from_anywhere_is_used_only_with_its_checksum(host, address, source):
    write_tree(host.path, {"workloads/w/workload.yml": READER})
    place = {
        "controller": {"file": "served/data.bin"},
        "host": {"on_host": str(host.path / "served/data.bin")},
        "address": {"file": f"{address}/data.bin"},
    }[source]
    right = hashlib.sha1(b"payload").hexdigest()
    assert host.measure({"data": {**place, "sha1": right.upper()}})["runs"][0]["stdout"] == "payload"
    with pytest.raises(HostError, match=f"its checksum is {right}, not 0{{40}}"):
        host.prepare({"data": {**place, "sha1": "0" * 40}})


def test_a_parameter_never_becomes_shell_code(host):
    definition = "parameters: {word: ''}\nsteps: {linux: {run: 'printf %s \"$PARAM_WORD\"'}}"
    write_tree(host.path, {"workloads/w/workload.yml": definition})
    word = "\"; exit 3; $(exit 4) `exit 5` '{{ 7 * 7 }}"
    assert host.measure({"word": word})["runs"][0]["stdout"] == word
