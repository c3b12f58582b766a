"""Guests and containers as people write them, what the plan asks of Docker, and the proof from inside."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import containers, selection
from support.errors import raises
from support.hosts import UNRESTRICTED, settings, state, survey, write_tree

API = {"name": "api", "command": "/app/bench", "container": "shop:1.4"}


@pytest.fixture
def parse(tmp_path):
    write_tree(tmp_path, {"golden.qcow2": "disk", "load.sh": "#!/bin/sh"})
    return lambda entry, **given: settings(tmp_path, workloads=[yaml.safe_load(entry)], **given).workloads


def test_a_guests_workloads_take_its_settings_and_their_programs_from_the_host(parse):
    first, redis, own = parse(
        "{name: big, use: vm, cpus: 8, pin: 0-7, user: root, repeats: 2, "
        "workloads: [redis, {name: a, command: ./load.sh}]}"
    )
    assert [each.name for each in (first, redis, own)] == ["big", "big redis", "big a"]
    assert {(w.job.sandbox["cpus"], w.job.user, len(w.job.pin), w.job.repeats) for w in (first, redis, own)} == {
        (8, "root", 8, 2)
    }
    assert {"mke2fs", "redis-server"} < {*redis.job.needs["programs"]}
    assert (redis.job.unprivileged, redis.job.sandbox["unprivileged"]) == (False, True)
    assert list(own.files) == ["load.sh"]


def test_an_image_is_sent_once_and_brings_its_own_programs(parse):
    first, redis = parse("{name: vm, image: golden.qcow2, workloads: redis}")
    assert ("inputs/image/golden.qcow2" in first.files, redis.files) == (True, {})
    assert redis.job.sandbox["first_key"] == first.job.key
    assert "redis-server" not in redis.job.needs["programs"]


def test_variables_of_a_workload_in_a_guest_stay_private(tmp_path):
    inner = {"name": "a", "command": "x", "env": {"USER": "alice"}, "secret_env": {"KEY": "hunter2"}}
    given = settings(tmp_path, workloads=[{"name": "vm", "workloads": [inner]}])
    job = given.workloads[1].job
    assert not any(value in repr(given.workloads) for value in ("alice", "hunter2"))
    assert given.private_values().masked_in(job) == {"USER": "alice", "KEY": "hunter2"}


def test_a_container_needs_nothing_of_its_workload_on_the_host(parse):
    (redis,) = parse("{name: redis, container: {image: 'redis:7', options: [--cpus 2, '--label=a=\"b c\"']}}")
    assert redis.job.needs["programs"] == []
    assert redis.job.sandbox["options"] == ["--cpus", "2", "--label=a=b c"]


def test_a_definition_keeps_a_parameter_that_is_named_container(parse, tmp_path):
    write_tree(tmp_path, {"workloads/mux/workload.yml": "parameters: {container: mp4}\nsteps: {linux: {run: x}}"})
    (mux,) = parse("{name: mux, container: mkv}")
    assert (mux.job.sandbox, mux.job.env) == (None, {"PARAM_CONTAINER": "mkv"})


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{name: syscall, container: shop.tar}", ["bad-image", "archive"]),
        ("{name: syscall, container: --privileged}", ["bad-image"]),
        ("{name: syscall, container: {engine: docker}}", ["conflicting-keys", "image", "archive"]),
        ("{name: syscall, container: {archive: gone.tar}}", ["missing-file", "gone.tar"]),
        ("{name: syscall, container: {image: a, engine: dokcer}}", ["unknown-choice", "'docker'"]),
        ("{name: syscall, container: {image: a, options: -it}}", ["bad-option", "-it"]),
        ("{name: syscall, container: {image: a, options: docker run}}", ["bad-option"]),
        ("{name: vm, container: a}", ["conflicting-keys", "container"]),
        ("{name: vm, image: golden.qcow2, cmdline: nosmt}", ["conflicting-keys", "cmdline"]),
        ("{name: vm, workloads: [vm]}", ["not-in-a-guest"]),
        ("{name: vm, workloads: [{name: redis, pin: 0}]}", ["not-in-a-guest", "pin"]),
        ("{name: vm, workloads: [sycall]}", ["unknown-choice", "'syscall'"]),
        ("{name: vm, cpus: 0}", ["not-an-integer", "cpus"]),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(parse, entry, cause):
    with raises(*cause):
        parse(entry)


def test_windows_is_told_that_it_has_neither(tmp_path):
    context = selection.Context(tmp_path, "~", None, None, 60, system="windows")
    vm, api = selection.parse(["vm", API], context)
    assert vm.job.needs["unmet"] == ["it has no steps for Windows"]
    assert (api.job.needs["unmet"], api.job.sandbox) == (["container does not work on Windows"], None)


def plan_with_docker(starts, cmdline="mitigations=off", **given):
    names = ("ssh.service", "docker.service", "docker.socket", "containerd.service")
    units = {name: {"names": [name], "requires": [], "before": []} for name in names}
    services = {"updaters": [], "named": {"docker.service": "docker.service"}}
    found = survey(services=services, startup={"init": "systemd", "units": units, "listeners": []})
    chosen = settings(matrix=[{"name": "Stock"}, {"name": "B", "cmdline": cmdline}], workloads=[API], **given)
    return planner.make_plan("a", chosen, found | {"docker_starts": {"api": starts}}, 7, None).service_plan


def test_a_weakened_boot_gets_docker_only_by_consent_and_never_its_other_containers():
    keep = ["docker", "containerd"]
    with raises("docker-kept-off", "docker and containerd"):
        plan_with_docker(["exporter", "shop"])
    with raises("docker-starts-containers", "shop"):
        plan_with_docker(["exporter", "shop"], keep_services=[*keep, "exporter"])
    planned = plan_with_docker(["exporter"], keep_services=[*keep, "exporter"])
    assert (planned.off, planned.notes) == ([], [])
    assert plan_with_docker(["shop"], "nosmt").off == []
    with raises("docker-kept-off", "sidelab_services"):
        plan_with_docker([], "nosmt", services=["docker"])


@pytest.mark.parametrize(
    ("asked", "inside", "boot_id", "problem"),
    [
        (True, "thread mitigated", "stock-boot", None),
        (False, "thread vulnerable", "stock-boot", None),
        (False, "thread force mitigated", "stock-boot", None),
        (True, "thread vulnerable", "stock-boot", "not 'thread mitigated'"),
        (True, "thread force mitigated", "stock-boot", "seccomp=unconfined"),
        (False, "thread mitigated", "stock-boot", "did not ask for"),
        (True, "thread mitigated", "another machine's", "own kernel"),
    ],
)
def test_a_container_gives_a_number_only_in_the_configs_state(asked, inside, boot_id, problem):
    host = state(per_process=UNRESTRICTED | ({"store_bypass": "thread mitigated"} if asked else {}))
    seen = state(boot_id=boot_id, per_process=UNRESTRICTED | {"store_bypass": inside})
    found = containers.prove({"inside": {"kind": "container", "state": seen}}, host, ["store_bypass"] if asked else [])
    assert problem in found if problem else found is None


def test_a_key_of_the_container_is_not_taken_for_a_misspelt_one():
    entry = {"name": "api", "command": "true", "container": "shop:1", "options": "--cpus=2"}
    with raises("misplaced-key", "container: {image: ..., options: ...}"):
        selection.parse([entry], selection.Context(Path(), ".", 0, 1, 60))
