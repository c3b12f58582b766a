"""Workloads in a user's image, under real Docker and Podman."""

import http.client
import os
import signal
import subprocess
from contextlib import closing

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe.process_table import (
    find_family,
    list_pids,
    read_processes,
)
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import needs, preparation, trial
from ansible_collections.sidelab.fleet.plugins.module_utils.sandboxes.engines import Engine
from support import images, this_kernel
from support.errors import raises
from support.hosts import settings
from support.project import LOCAL
from support.rack import await_true
from support.runner import Host

from lab import containers
from lab import image as lab_image

NAME = f"localhost/sidelab-tells:{os.getpid()}"
TELLS = {"command": "./tells", "metrics": [{"name": "time", "unit": "s", "pattern": r"result (\d)"}]}
# Where no Docker answers, Podman takes its place.
USUAL = containers.engine()
ENGINES = [USUAL, *([pytest.param("podman", marks=pytest.mark.slow)] if USUAL != "podman" else [])]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    (folder / "containers.conf").write_text(images.PODMAN_SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_CONF", str(folder / "containers.conf"))
        yield images.pack_tree(folder)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def image(engine, tree):
    with images.imported(engine, tree, NAME) as imported:
        yield imported
        assert images.list_containers(engine, imported) == []


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


def inside(engine, **keys):
    return {"container": {"image": NAME, "engine": engine, **keys}}


@pytest.mark.skipif(not this_kernel.CONTROLS_STORE_BYPASS, reason="this kernel has no per-process SSBD to switch on")
def test_a_container_reports_the_mitigation_from_inside(project, engine, image):
    matrix = [{"name": "Stock"}, {"name": "SSBD", "per_process": ["store_bypass"]}]
    done = project.play(LOCAL, matrix=matrix, rounds=1, workloads=[{"name": "tells", **TELLS, **inside(engine)}])
    assert done.returncode == 0, done.stdout
    report = project.report()
    assert {row["config"]: row["value"] for row in report["rows"]} == pytest.approx({"Stock": 1, "SSBD": 2})
    seen = {each["config"]: (each["name"], each["per_process"]["store_bypass"]) for each in report["inside"]}
    assert seen == {
        "Stock": (f"image {image[:12]}", "thread vulnerable"),
        "SSBD": (f"image {image[:12]}", "thread mitigated"),
    }
    assert "Store bypass, in the container of tells" in (project.run_dir / "report.html").read_text()


def test_every_step_runs_in_the_image_as_its_user(host, engine, image):
    (host.path / "menu.txt").write_text("soup\n")
    entry = {
        **TELLS,
        **inside(engine, options="--read-only"),
        "files": ["menu.txt"],
        "chdir": "/app",
        "secret_env": {"KEY": "hunter2"},
        "prepare": 'cd "$SIDELAB_DIR"; read -r dish <menu.txt; echo "$dish" >cooked',
        "service": "exec ./tells 60",
        "command": 'read -r dish <"$SIDELAB_DIR/cooked"; echo "$dish $KEY ${#KEY}"; ./tells',
    }
    record = host.measure(entry)
    assert record["failure"] is None
    assert record["runs"][0]["stdout"] == "soup <hidden KEY> 7\nresult 1\nuser 1234 in /app with salt\n"
    assert record["inside"]["state"]["boot_id"] == host.trial["before"]["boot_id"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "failure"),
    [
        ({"command": "./tells 600", "timeout": 8}, "timed out after 8 s"),
        ({"command": "./absent"}, "exited with status 127"),
        ({"check": "echo no licence; exit 1"}, "no licence"),
    ],
)
def test_a_failure_is_named_and_leaves_no_container(host, engine, image, keys, failure):
    assert failure in host.measure({**TELLS, **inside(engine), **keys})["failure"]


def test_the_container_ends_when_every_process_of_the_runner_is_killed(host, engine, image):
    request = host.prepare({**TELLS, **inside(engine), "command": "./tells 600"})
    request |= {"trial": "t", "after_boot": False, "per_process": [], "wait_s": 0.01}
    assert trial.advance(host.workspace, request) == {"pending": True}

    def find_programs():
        return [pid for pid, each in read_processes(list_pids()).items() if each.name == "tells" and is_ours(pid)]

    def is_ours(pid):
        return str(host.path) in subprocess.run(["cat", f"/proc/{pid}/environ"], capture_output=True, text=True).stdout

    await_true(find_programs)
    table = read_processes(list_pids())
    family = find_family(table, [int((host.workspace.spool("t") / "pid").read_text())])
    # Not Podman's monitor, nor the container below it.
    family -= find_family(table, [pid for pid in family if table[pid].name == "conmon"])
    for how in (signal.SIGSTOP, signal.SIGKILL):
        for pid in family:
            os.kill(pid, how)
    await_true(lambda: not find_programs())
    assert preparation.remove_all(host.workspace) == {"changed": True}


def test_an_archive_is_loaded_without_moving_the_hosts_own_name_and_removed(host, engine, tree):
    with images.imported(engine, tree, NAME, "pepper") as sent:
        images.run(engine, "save", "--output", host.path / "shop.tar", NAME)
    images.run("gzip", "-1", host.path / "shop.tar")
    with images.imported(engine, tree, NAME) as own:
        record = host.measure({**TELLS, "container": {"archive": "shop.tar.gz", "engine": engine}})
        assert (record["inside"]["name"], record["runs"][0]["stdout"].split()[-1]) == (f"image {sent[:12]}", "pepper")
        assert preparation.remove_all(host.workspace) == {"changed": True}
        assert images.run(engine, "image", "inspect", "--format={{.Id}}", NAME).endswith(own)
        assert sent not in images.run(engine, "images", "--all", "--quiet", "--no-trunc")


@pytest.mark.slow
def test_what_cannot_start_stops_the_host_before_its_first_trial(host, engine, image, tree):
    with raises("sandbox-not-started", "--cpuz"):
        host.prepare({**TELLS, **inside(engine, options="--cpuz=2")})
    with raises("bad-archive", "docker save"):
        host.prepare({**TELLS, "container": {"archive": str(tree), "engine": engine}})


@pytest.mark.slow
def test_a_service_waits_in_its_container_for_load_from_another_host(host, engine, tree):
    # Only with a shell has a container the host's Python.
    with images.imported(engine, lab_image.ensure() / "tree.tar", f"{NAME}-debian") as debian:
        entry = {
            "container": {"image": f"{NAME}-debian", "engine": engine},
            "load_from": "generator",
            "files": ["page"],
            "service": 'exec "$SIDELAB_PYTHON" -m http.server -b 127.0.0.1 "$SIDELAB_PORT"',
            "ready": "bash -c ': </dev/tcp/127.0.0.1/$SIDELAB_PORT'",
            "command": "load",
        }
        (host.path / "page").write_text("soup")
        request = {**host.prepare(entry), "trial": "t", "after_boot": False, "per_process": []}
        port = trial.advance(host.workspace, {**request, "until": "w"})["port"]
        with closing(http.client.HTTPConnection("127.0.0.1", int(port))) as client:
            client.request("GET", "/page")
            assert client.getresponse().read() == b"soup"
        assert trial.advance(host.workspace, request)["measured"]["workloads"]["w"]["failure"] is None
        assert images.list_containers(engine, debian) == []


def survey(path, entry):
    (workload,) = settings(path, workloads=[{"name": "w", **TELLS, **entry}]).workloads
    return needs.check_needs(workload.job, str(path), None, None)


def test_the_survey_names_a_missing_image_and_pulls_nothing(tmp_path, engine, tree):
    assert survey(tmp_path, inside(engine))["unmet"] == [
        f"there is no image {NAME} in {engine}. Pull it first, or send it as an archive"
    ]


def test_the_survey_finds_the_containers_that_dockers_daemon_would_start(tmp_path, engine, image):
    names = {policy: f"sidelab-test-{policy}-{os.getpid()}" for policy in ("always", "unless-stopped", "no")}
    try:
        for policy, name in names.items():
            images.run(engine, "create", f"--name={name}", f"--restart={policy}", NAME)
        found = survey(tmp_path, inside(engine))
    finally:
        images.run(engine, "rm", *names.values(), check=False)
    assert found["unmet"] == []
    assert found["image"] == f"image {Engine(engine).find_image(NAME)[:12]}"
    assert {*found.get("docker_starts", [])} & {*names.values()} == ({names["always"]} if engine == "docker" else set())
