"""The built-in servers' load generators, against a real service of known capacity."""

import importlib.util
import json
import shutil
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import servers
from support.project import LOCAL, TWO_ALIKE
from support.runner import Host

SERVER = Path(__file__).with_name("mocks") / "queue-server"
READY = '"$SIDELAB_PYTHON" -c "import socket; socket.create_connection((\'127.0.0.1\', $SIDELAB_PORT))"'
METRICS = [{"name": name, "unit": "ms", "pattern": rf"^{name} = (\S+) ms"} for name in ("p99", "p50")]


def describe_service(folder, command, **env):
    for source in (SERVER, servers.FOLDER / "load.py", servers.FOLDER / "arrivals.c"):
        shutil.copy(source, folder)
    return {
        "files": ["queue-server", "load.py", "arrivals.c"],
        "prepare": "cc -O2 -Wall -Wextra -Werror -pthread -o arrivals arrivals.c -lm",
        "service": 'exec "$SIDELAB_PYTHON" queue-server',
        "ready": READY,
        "command": f'"$SIDELAB_PYTHON" load.py {command}',
        "metrics": METRICS,
        "env": env,
    }


def offer(folder, command, rate, seconds, **env):
    host = Host(folder)
    return host, host.measure(describe_service(folder, command, SIDELAB_RATE=rate, PARAM_SECONDS=seconds, **env))


@pytest.mark.parametrize("protocol", ["http", "redis"])
def test_a_stall_of_one_second_shows_in_the_p99(tmp_path, protocol):
    # Counted from when they were sent, only 4 of the 1,500 requests would be slow, and the p99 would hide them.
    host, record = offer(tmp_path, f"{protocol} 4", 500, 3, CAPACITY=50_000, STALL_AFTER=100)
    ((p99, p50),) = host.values(record)
    assert 900 < p99 < 2500
    assert p50 < p99


def test_requests_that_were_never_sent_count_and_the_step_fails(tmp_path):
    _, record = offer(tmp_path, "http 16", 1000, 1, CAPACITY=250)
    assert "fell behind" in record["failure"]
    assert float(record["runs"][0]["stdout"].split("p50 = ")[1].split()[0]) > 300
    assert "generator saturated" not in record["runs"][0]["stdout"]


@pytest.mark.parametrize(
    ("protocol", "answer"), [("http", "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n"), ("redis", "-OOM full\r\n")]
)
def test_an_error_is_never_counted_as_a_quick_answer(tmp_path, protocol, answer):
    _, record = offer(tmp_path, f"{protocol} 4", 100, 1, CAPACITY=1000, ANSWER=answer)
    assert record["failure"].endswith(answer.splitlines()[0])


def test_too_few_connections_are_blamed_on_the_generator(tmp_path):
    _, record = offer(tmp_path, "http 1", 100, 1, CAPACITY=20)
    assert "generator saturated: its 1 connections" in record["runs"][0]["stdout"]


def test_what_pgbench_drops_when_its_time_is_up_is_counted(tmp_path):
    spec = importlib.util.spec_from_file_location("load", servers.FOLDER / "load.py")
    spec.loader.exec_module(load := importlib.util.module_from_spec(spec))
    # 1,000 a second are due from 100 s to 104 s, and take 200 µs. The server stalls at 103 s, until after the end.
    lines = [f"0 {n} 200 0 {100 + n // 1000} {n % 1000 * 1000 + 200} 50" for n in range(3000)]
    (log := tmp_path / "latencies.1").write_text("\n".join([*lines, "0 3000 1500000 0 104 500000 0"]))
    step = load.read_logs([log], 1000, 104, 104.5, 0)
    assert step.unsent_share == pytest.approx(0.25, abs=0.01)
    assert sorted(step.latencies["all"].elements())[-40] == pytest.approx(1.46e6, rel=0.01)
    assert load.read_logs([log], 1000, 103.005, 104.5, 0).unsent_share == 0


@pytest.mark.slow
def test_the_search_finds_the_capacity_of_a_real_service_under_real_load(project):
    # With random arrivals, a queue with this capacity keeps its p99 within 100 ms up to 98.9% of it.
    service = describe_service(project.path, "http 64", CAPACITY=2000, PARAM_SECONDS=6)
    slo = {"metric": "p99", "at_most": 100, "start": 1000}
    done = project.play(LOCAL, workloads=[{"name": "w", "slo": slo, **service}], matrix=TWO_ALIKE, rounds=1)
    assert done.returncode == 0, done.stdout
    assert [row["value"] for row in project.report()["rows"]] == pytest.approx([1977, 1977], rel=0.03)
    _, second = sorted(map(json.loads, project.trials().values()), key=lambda trial: trial["started"])
    assert sum(len(run["steps"]) for run in second["workloads"]["w"]["runs"]) <= 12
