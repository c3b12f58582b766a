"""A workload with an slo, from its command's output to the report and the count of hosts."""

import json
import math
import shutil
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest
from support import boxes, this_kernel
from support.project import LOCAL, TWO_ALIKE
from support.runner import Host

from lab import containers

MODEL = Path(__file__).with_name("mocks") / "queue-model"
P99 = {"name": "p99", "unit": "ms", "pattern": r"p99 (\S+)"}
SLO = {"metric": "p99", "at_most": 10}
ERRORS = {"name": "errors", "better": "lower", "pattern": r"errors (\d+)"}
REQUESTS = {"name": "requests", "unit": "req/s", "pattern": r"requests/s (\S+)"}
# The rates at which the model's p99 is 10 ms. A tenth more work for each request takes 18.5% more hosts.
TRUE = {"A": 1100 - 100 * math.log(100), "B": 1000 - 100 * math.log(100)}


def describe_model(folder):
    shutil.copy(MODEL, folder)
    metrics = [P99, REQUESTS]
    return {"name": "api", "command": "./queue-model", "metrics": metrics, "slo": SLO, "env": {"OUT": str(folder)}}


def count_steps(folder):
    """Return the steps of each trial, warm-up included, in the order of the trials."""
    return Counter(tuple(line.split()[:2]) for line in (folder / "offered").read_text().splitlines())


def test_a_run_finds_each_configs_rate_draws_its_curve_and_counts_hosts(project):
    settings = {"workloads": [describe_model(project.path)], "matrix": TWO_ALIKE}
    done = project.play(LOCAL, **settings, rounds=1)
    assert done.returncode == 0, done.stdout
    assert "api (about 12 steps to find its highest rate with p99 at most 10 ms)" in done.stdout
    # A resumed run takes the range from the stored trials.
    assert project.play(LOCAL, **settings, rounds=2).returncode == 0
    steps = count_steps(project.path)
    assert sorted(steps) == [("A", "1"), ("A", "2"), ("B", "1"), ("B", "2")]
    assert max(list(steps.values())[1:]) <= 12
    report = project.report()
    assert {(row["metric"], row["primary"]) for row in report["rows"]} == {("rate at SLO", True)}
    assert {row["config"]: row["value"] for row in report["rows"]} == pytest.approx(TRUE, rel=0.03)
    assert [row["extra_hosts"] for row in report["capacity"]["rows"]] == [0, pytest.approx(19, abs=3)]
    for curve in report["load_curves"]["rows"]:
        assert curve["points"][0]["rate"] < 0.55 * curve["rate_at_slo"]
        assert curve["points"][0]["latency"] < 10 < curve["points"][-1]["latency"]
    assert 'alt="api on localhost: latency against load' in (project.run_dir / "report.html").read_text()


def test_sidelab_step_searches_in_the_same_way(project):
    given = {"workloads": [describe_model(project.path)], "matrix": TWO_ALIKE, "rounds": 1}
    given["work_dir"] = given["lock_dir"] = str(project.path / "work")
    (project.path / "pc.yml").write_text(json.dumps({f"sidelab_{name}": value for name, value in given.items()}))
    done = project.sidelab("step", "pc.yml", "--host", "pc")
    assert done.returncode == 0, done.stdout
    rows = json.loads((project.path / "reports/steps/overhead.json").read_text())["rows"]
    assert {row["config"]: row["value"] for row in rows} == pytest.approx(TRUE, rel=0.03)
    assert list(count_steps(project.path).values())[1] <= 12


def search(folder, past_700, *metrics, **entry):
    """Search a service that is quick up to 700 a second, and then does what `past_700` says."""
    command = f'if [ "$SIDELAB_RATE" -gt 700 ]; then {past_700}; else echo "p99 2 requests/s $SIDELAB_RATE"; fi'
    host = Host(folder)
    return host, host.measure({"command": command, "metrics": [P99, *metrics], "slo": SLO, **entry})


@pytest.mark.parametrize(
    ("past_700", "metrics"),
    [
        ("echo p99 1,234.5", []),
        ("echo p99 1; echo errors 3", [ERRORS]),
        ("echo p99 NaN; echo refused >&2; exit 1", []),
        ("echo p99 500 requests/s 700", [REQUESTS]),
        ("echo p99 0 requests/s 0", [REQUESTS]),
        ("[ $SIDELAB_RATE -gt 800 ] || echo p99 500", []),
    ],
)
def test_slow_answers_and_errors_are_both_misses(tmp_path, past_700, metrics):
    host, record = search(tmp_path, past_700, *metrics, repeats=2, warmup=1)
    assert host.values(record) == [[pytest.approx(690, abs=10)]] * 2
    assert [len(run["steps"]) <= 11 for run in record["runs"]] == [True, False, True]


@pytest.mark.parametrize(
    ("past_700", "cause"),
    [
        ("echo p99 2 requests/s 700", "generator cannot keep up with 7"),
        ("echo p99 99; echo generator saturated: out of ports", "out of ports"),
        ("kill -9 $$", "generator cannot keep up"),
        ("echo p99 2 requests/s $SIDELAB_RATE", "at every rate up to 20,000,000"),
        ("echo done", "a second its output has nothing that matches the pattern of p99"),
        ("echo p99 -1", "'-1'"),
        ("no-such-tool", "status 127"),
    ],
)
def test_a_rate_that_is_not_the_services_gives_no_number(tmp_path, past_700, cause):
    assert cause in search(tmp_path, past_700, REQUESTS)[1]["failure"]


def test_a_limit_that_no_rate_meets_says_what_would_do_and_that_limit_works(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    _, record = search(tmp_path / "a", "echo p99 50", slo={**SLO, "at_most": 1})
    assert "The best was 2 ms" in record["failure"]
    assert search(tmp_path / "b", "echo p99 50", slo={**SLO, "at_most": "2 ms"})[1]["failure"] is None


def test_a_broken_command_is_given_up_soon_and_its_secret_stays_hidden(tmp_path):
    slo, secret = {**SLO, "start": 1_000_000}, {"KEY": "hunter2"}
    _, record = search(tmp_path, 'echo "bad key $KEY" >&2; exit 3', slo=slo, secret_env=secret)
    assert record["failure"].endswith("exited with status 3: bad key <hidden KEY>")
    assert len(record["runs"][0]["steps"]) == 4
    assert "hunter2" not in json.dumps(record)


@pytest.fixture
def box():
    with boxes.running("slo", "box", "generator") as started:
        yield started


def play_with_generator(project, box, workloads, *arguments, **settings):
    # Both containers are on this machine's loopback, and ssh knows each by its port.
    host, others = box.host("box", ansible_host="127.0.0.1"), box.host("generator")
    workloads = [{"load_from": "generator", **each} for each in workloads]
    done = project.play(host, *arguments, others=others, workloads=workloads, work_dir=None, warmup=0, **settings)
    assert done.returncode == 0, done.stdout[-6000:]
    assert box.leftovers("box") == box.leftovers("generator") == ""
    return done.stdout


def shrink_the_server(box):
    """Once the installs are done, give the server a fifth of a CPU. It then has that on a busy machine too."""
    box.run("generator", "until ls /var/tmp/sidelab-*/*/workloads/*/arrivals; do sleep 0.2; done", check=False)
    for name, cpus in (("box", "0.2"), ("generator", "1")):
        container = (box.config.parent / f"{name}.cid").read_text().strip()
        subprocess.run([containers.engine(), "update", "--cpus", cpus, "--cpu-shares", "16384", container], check=True)


@pytest.mark.slow
def test_postgres_and_nginx_get_curves_and_a_host_count_with_load_from_another_container(project, box):
    second = {"name": "SSBD", "per_process": ["store_bypass"] if this_kernel.CONTROLS_STORE_BYPASS else []}
    threading.Thread(target=shrink_the_server, args=(box,), daemon=True).start()
    # A server that has used up its share of the CPU waits for up to 100 ms, so the limit must be lax.
    shared = {"seconds": 2, "slo": {"metric": "p99 latency", "at_most": 400}}
    workloads = [
        {"name": "postgres", "scale": 1, "clients": 32, **shared},
        {"name": "nginx", "connections": 32, **shared},
    ]
    output = play_with_generator(project, box, workloads, matrix=[{"name": "Stock"}, second], rounds=1)
    assert "on generator, installs, and leaves installed: gcc, libc6-dev and postgresql" in output
    report = project.report()
    curves = {(each["workload"], each["config"]): each for each in report["load_curves"]["rows"]}
    assert sorted(curves) == [("nginx", "SSBD"), ("nginx", "Stock"), ("postgres", "SSBD"), ("postgres", "Stock")]
    for curve in curves.values():
        assert curve["rate_at_slo"] > 100
        assert curve["points"][0]["latency"] < max(point["latency"] for point in curve["points"])
        assert curve["cpu_pct_at_slo"] > 5
    assert len(list(project.run_dir.glob("plots/*load*.png"))) == 2
    done = project.sidelab("capacity", project.run_dir, "--hosts", "1000", "--mix", "postgres=1,nginx=1", "--json")
    factors = [
        curves[name, "Stock"]["rate_at_slo"] / curves[name, "SSBD"]["rate_at_slo"] for name in ("postgres", "nginx")
    ]
    assert json.loads(done.stdout)["rows"][1]["extra_hosts"] == pytest.approx(500 * sum(factors) - 1000, abs=1)


@pytest.mark.slow
def test_the_servers_take_closed_loop_load_from_another_container_and_hide_their_password(project, box):
    workloads = [
        {"name": "postgres", "scale": 1, "seconds": 1, "clients": 4, "mode": "read_write"},
        {"name": "nginx", "seconds": 1},
        {"name": "redis", "requests": 5000, "artifacts": ["redis.conf"]},
    ]
    output = play_with_generator(project, box, workloads, "-vvv", matrix=[{"name": "A"}], rounds=1, repeats=1)
    assert len(values := project.values()) == 8
    assert all(value > 0 for value in values.values())
    (stored,) = project.run_dir.rglob("redis.conf")
    assert {"bind 127.0.0.1", "requirepass <hidden SIDELAB_KEY>"} < {*stored.read_text().splitlines()}
    assert "sidelab-key-" not in output


@pytest.mark.slow
def test_redis_has_a_rate_at_slo_with_the_load_on_its_own_host(project, box):
    redis = {"name": "redis", "seconds": 1, "clients": 32, "slo": {"metric": "GET p99 latency", "at_most": 100}}
    done = project.play(box.host("box"), workloads=[redis], **boxes.ONCE)
    # On a large machine one client thread may be slower than the server, and the run must then say so.
    if project.gaps():
        assert "generator cannot keep up" in project.gaps()["redis"], done.stdout
    else:
        assert project.values()["redis", "rate at SLO"] > 1000
        assert "set load_from" in (project.run_dir / "report.md").read_text().replace("\\", "")
