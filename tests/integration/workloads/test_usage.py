"""Whose CPU time is a workload's own, and when its work ran elsewhere. The processes and servers are real."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import execution
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import outputs, reach, upgrades
from support.hosts import settings, write_tree
from support.project import CHECKOUT
from support.runner import Host

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
PYTHON = '"$SIDELAB_PYTHON" -BES'
# Each script takes an address: a path, or a port on loopback.
SCRIPTS = {
    "common.py": """
import socket, sys, time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(9999))
def address():
    word = sys.argv[1]
    return (socket.socket(), ("127.0.0.1", int(word))) if word.isdigit() else (socket.socket(socket.AF_UNIX), word)
""",
    "server.py": """
from common import *
server, where = address()
server.bind(where); server.listen(); open("ready", "w"); print(flush=True)
while True:
    client = server.accept()[0]
    burn(0.4); client.close()
""",
    "client.py": "from common import *\nclient, where = address()\nclient.connect(where); client.recv(1)",
}
BURN = f"{PYTHON} -c 'import common; common.burn(0.4)'"


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    monkeypatch.setattr(execution, "BACKGROUND_LEAD_S", 0.1)
    return Host(write_tree(tmp_path, SCRIPTS))


@pytest.fixture(params=["unix", "tcp"])
def address(request):
    if request.param == "unix":
        return "socket"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


@contextlib.contextmanager
def running_outside(host, *arguments):
    with subprocess.Popen([sys.executable, "-BES", *arguments], cwd=host.path, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()


def outside_work(host):
    return reach.find_outside_work(host.workloads[0], host.trial)


def test_a_client_of_a_server_that_was_running_did_its_work_outside(host, address):
    with running_outside(host, "server.py", address):
        usage = host.measure({"command": f"{PYTHON} client.py {address}"})["usage"]
    assert usage["own_ticks"] < 20 < usage["outside_ticks"]
    assert outside_work(host).startswith("did its work outside its own processes")


@pytest.mark.parametrize("start", ["service", "daemon"])
def test_the_same_server_started_by_the_workload_is_its_own(host, address, start):
    serve = f"{PYTHON} server.py {address}"
    steps = {"service": serve} if start == "service" else {"setup": f"(setsid {serve} &)"}
    usage = host.measure({"command": f"{PYTHON} client.py {address}", "ready": "test -e ready", **steps})["usage"]
    assert usage["own_ticks"] >= 35
    assert (usage["connected_share"], outside_work(host)) == (0, None)


@pytest.mark.parametrize("command", ["sleep 0.5", "dd if=/dev/zero of=file bs=4k count=100 oflag=dsync"])
def test_waiting_beside_a_busy_process_is_neither_own_cpu_time_nor_outside_work(host, command):
    with running_outside(host, "-c", "print(flush=True)\nwhile True: pass"):
        usage = host.measure({"command": command})["usage"]
    assert usage["own_ticks"] < 10
    assert outside_work(host) is None


def test_the_background_load_and_the_step_before_are_not_the_workloads_cpu_time(host):
    usage = host.measure({"command": "sleep 0.3", "before": BURN, "background": "compute"})["usage"]
    assert usage["own_ticks"] < 10 < usage["host_ticks"]


def test_a_child_that_nobody_waits_for_counts(host):
    assert host.measure({"command": f"( ({BURN}; touch done) &) | cat"})["usage"]["own_ticks"] >= 35


@pytest.mark.parametrize(
    ("usage", "busy_before", "is_outside"),
    [
        # A job handed over through a file, on a quiet host. On a busy one, the same counts prove nothing.
        ({"own_ticks": 3, "outside_ticks": 95}, 0.02, True),
        ({"own_ticks": 3, "outside_ticks": 95}, 0.9, False),
        ({"own_ticks": 3, "outside_ticks": 95, "cpus_busy_after": 0.4}, 0.02, False),
        # A logger that wakes up meanwhile, and a burst beside real work.
        ({"own_ticks": 0, "outside_ticks": 8}, 0.02, False),
        ({"own_ticks": 100, "outside_ticks": 100}, 0.02, False),
        # A client that works as hard as its server, and one whose server is on another host.
        ({"own_ticks": 100, "outside_ticks": 90, "connected_share": 1}, 1.5, True),
        ({"own_ticks": 4, "connected_share": 0.9}, 0.02, True),
        # Work that only reports its progress to a server.
        ({"own_ticks": 98, "outside_ticks": 5, "connected_share": 1}, 0.02, False),
    ],
)
def test_the_evidence_that_decides(tmp_path, usage, busy_before, is_outside):
    (workload,) = settings(tmp_path, workloads=[{"name": "w", "command": "true"}]).workloads
    trial = {"settled": {"busy_cpus": busy_before}, "workloads": {"w": {"usage": {"wall_ticks": 100, **usage}}}}
    assert bool(reach.find_outside_work(workload, trial)) == is_outside


@pytest.mark.parametrize("name", ["syscall", "context_switch", "compute"])
def test_a_small_workloads_primary_metric_is_its_mean(host, name):
    ((mean, fastest),) = host.values(host.measure({"use": name, "seconds": 0.05}))
    assert mean > fastest > 0
    assert [metric.primary for metric in host.workloads[0].metrics] == [True, False]


def test_a_run_that_began_with_fastest_batches_goes_on_with_them(host):
    (folder,) = RunFolder(CHECKOUT / "tests/fixtures/run-format-1").hosts()
    record = host.measure({"use": "syscall", "seconds": 0.05})
    ((_, fastest),) = host.values(record)
    (resumed,) = upgrades.keep_stored_metrics(settings(workloads="syscall").workloads, Plan.read(folder).workloads)
    assert [each.value for each in outputs.read_repeats(resumed, record)[0]] == [fastest]


def test_all_cpus_has_a_worker_on_each_cpu_that_it_may_use(host):
    look = "sleep 0.1; grep -l all_cpu[s].py /proc/[0-9]*/cmdline | sed s/cmdline/status/ | xargs grep -h Cpus_all"
    watcher = {"command": f"set +e; while :; do {look} >>$OUT/seen; done"}
    record = host.measure({"use": "all_cpus", "seconds": 0.7, "background": watcher})
    assert host.values(record)[0][0] > 0
    assert {*map(str, os.sched_getaffinity(0))} <= {*host.words("seen")}
