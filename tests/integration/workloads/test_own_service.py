"""A user's own service through run-matrix.yml: its files, its user, and its load from another host."""

import os
import signal
import time

import pytest
from support import boxes
from support.boxes import ONCE, SUDO
from support.hosts import write_tree

SHOP = """
description: A small web shop.
parameters:
  price: {default: 1}
steps:
  linux:
    prepare: echo x >>prepared && touch /tmp/outside
    setup: echo "$(id -un) $(wc -l <prepared) $PARAM_PRICE" >page
    service: sleep 0.3; exec python3 -m http.server -b 127.0.0.1 "$SIDELAB_PORT"
    ready: ./fetch
    run: ./fetch; echo "on $(hostname) with $KEY"
    teardown: echo x >>/tmp/torn-down
    cleanup: rm /tmp/outside
metrics:
  - {name: prepared, unit: s, pattern: '^daemon (\\d+) '}
  - {name: price, unit: s, pattern: '^daemon \\d+ (\\d+)\\n+on generator'}
"""
FETCH = """#!/usr/bin/python3
import os, urllib.request
print(urllib.request.urlopen("http://{SIDELAB_TARGET}:{SIDELAB_PORT}/page".format(**os.environ)).read().decode())
"""


@pytest.fixture(scope="module")
def box():
    with boxes.running("own", "box", "generator") as started:
        yield started


def test_a_service_runs_as_its_user_under_load_from_another_host(project, box):
    write_tree(project.path, {"workloads/shop/workload.yml": SHOP, "workloads/shop/fetch": FETCH})
    shop = {"user": "daemon", "load_from": "generator", "secret_env": {"KEY": "hunter2"}}
    who = {"name": "who", "command": "id -u", "metrics": [{"name": "uid", "unit": "s", "pattern": r"(\d+)"}]}
    dead = {"name": "dead", "command": "true", "service": "echo no port >&2; exit 4", "ready": "false", **shop}
    workloads = [{"name": "shop", "price": 7, **shop}, who, dead]
    # Both containers are on this machine's loopback, and ssh knows each by its port.
    host = box.host("box", ansible_host="127.0.0.1", **SUDO)
    done = project.play(host, "-vvv", others=box.host("generator"), workloads=workloads, **{**ONCE, "rounds": 2})
    assert project.values() == {
        ("shop", "prepared"): 1,
        ("shop", "price"): pytest.approx(7),
        ("who", "uid"): pytest.approx(1000),
        ("dead", "time"): None,
    }, done.stdout[-5000:]
    assert project.gaps() == {"dead": "lost its service, which exited with status 4: no port"}
    assert project.report()["hosts"][0]["status"] == "stock"
    assert box.run("box", "cat /tmp/torn-down; test ! -e /tmp/outside") == b"x\nx\n"
    assert box.leftovers("box") == box.leftovers("generator") == ""
    assert "hunter2" not in done.stdout + "".join(project.trials("box").values())


def test_the_plan_names_each_host_that_cannot_run_a_workload(project, box):
    causes = {
        "there is no user ghost": {"name": "w", "command": "true", "user": "ghost"},
        "/dev/null is not a folder": {"name": "disk", "directories": "/dev/null"},
        "/dev is in memory": {"name": "disk", "directories": "/dev"},
        "MiB free": {"name": "disk", "size_mib": 10**9},
        "pinned to CPU 999": {"name": "syscall", "pin": 999},
        "generator generator, absent-tool is not": {"name": "w", "command": "absent-tool", "load_from": "generator"},
        "generator nowhere, it cannot be reached": {"name": "w", "command": "true", "load_from": "nowhere"},
        "leaves nothing to measure": "vm_exit",
    }
    hosts = {}
    for number, workload in enumerate(causes.values()):
        hosts |= {f"h{number}": box.host("box", ansible_host="box", sidelab_workloads=[workload])["box"]}
    hosts["no-root"] = box.host("box", ansible_host="box", ansible_user="tester", sidelab_workloads=["redis"])["box"]
    done = project.play(hosts, "--check", others=box.host("generator") | box.host("nowhere"), **ONCE)
    for cause in [*causes, "--ask-become-pass"]:
        assert cause in done.stdout, done.stdout
    assert "on 0 hosts; 9 refused" in done.stdout
    assert box.leftovers("box") == ""


def test_restore_stops_a_service_and_cleans_up_after_a_killed_controller(project, box):
    workload = {
        "name": "w",
        "user": "daemon",
        "prepare": "touch /tmp/data",
        "service": "setsid sleep 600 & sleep 600",
        "command": "touch /tmp/running; sleep 600",
        "teardown": "rm /tmp/running",
        "cleanup": "rm /tmp/data",
    }
    with project.start(box.host("box", **SUDO), workloads=[workload], **ONCE) as controller:
        while not box.run("box", "ls /tmp/running || true"):
            assert controller.poll() is None, controller.stdout.read()
            time.sleep(0.3)
        os.killpg(controller.pid, signal.SIGKILL)
        done = project.play(box.host("box", **SUDO), playbook="playbooks/restore.yml", work_dir=None)
    assert done.returncode == 0, done.stdout
    assert box.run("box", "ls /tmp/running /tmp/data || true") == b""
    assert box.leftovers("box") == ""
