"""Definitions and their parameters as people write them, `sidelab workloads`, and resuming an old run."""

import hashlib
import json
import shutil

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner, resuming
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import schedule
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import shipping
from support.errors import raises
from support.hosts import settings, survey, write_tree
from support.project import CHECKOUT

CIPHER = """
description: Encrypts.
parameters:
  cipher: {default: aes-256-GCM, choices: [aes-256-GCM, ChaCha20], description: Which one.}
  block: {default: [16], choices: [16, 1024]}
  seconds: {default: 1.5, least: 1}
each: block
steps: {linux: {run: ./speed}}
metrics: [{name: speed, unit: MB/s, pattern: '(\\d+) MB/s'}]
"""
RUN = "steps: {linux: {run: 'true'}}\n"
SUM = hashlib.sha256(b"source").hexdigest()


@pytest.fixture
def parse(tmp_path):
    write_tree(tmp_path, {"workloads/cipher/workload.yml": CIPHER, "linux.tar": "source"})
    return lambda entry, **given: settings(tmp_path, workloads=[yaml.safe_load(entry)], **given).workloads


def test_parameters_reach_the_steps_as_the_definition_spells_them(parse):
    (usual,) = parse("{name: cipher, block: }")
    assert usual.job.env == {"PARAM_CIPHER": "aes-256-GCM", "PARAM_BLOCK": "16", "PARAM_SECONDS": "1.5"}
    small, large = parse("{name: fast, use: workloads/cipher, cipher: chacha20, block: '16, 1024', seconds: '2,5'}")
    assert (small.name, large.name) == ("fast 16", "fast 1024")
    assert large.job.env == {"PARAM_CIPHER": "ChaCha20", "PARAM_BLOCK": "1024", "PARAM_SECONDS": "2.5"}


@pytest.mark.parametrize("typed", ["0-2,12", "0 - 2, 12", "0 1 2 12", [12, "0-2"], "[0, 1, 2, 12]"])
def test_cpus_may_be_listed_in_any_usual_way(parse, typed):
    assert parse("syscall", pin=typed)[0].job.pin == [0, 1, 2, 12]


def test_a_workload_can_step_out_of_the_runs_pinning_and_load(parse):
    run = {"pin": 0, "background": {"load": "Memory", "workers": "all"}}
    (inside,), (outside,) = parse("syscall", **run), parse("{name: syscall, pin: [], background: 'false'}", **run)
    assert (inside.job.pin, inside.job.background["workers"]) == ([0], 0)
    assert (outside.job.pin, outside.job.background) == ([], None)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{name: cipher, cipher: des}", ["unknown-choice", "ChaCha20, aes-256-GCM"]),
        ("{name: cipher, seconds: 0.5}", ["too-small", "seconds", "0.5"]),
        ("{name: cipher, block: [16, 16]}", ["duplicate-name", "cipher 16"]),
        ("{name: disk, size_mib: 1G}", ["not-an-integer", "size_mib", "1G", "16"]),
        ("{name: disk, directories: data}", ["relative-path", "data"]),
        ("factorio", ["missing-value", "game"]),
        ("{name: kernel_compile, tarball: linux.tar}", ["missing-checksum", SUM]),
        ("{name: kernel_compile, tarball: {file: linux.tar, sha256: abc}}", ["bad-checksum", "64"]),
        ("{name: kernel_compile, tarball: {file: gone.tar}}", ["missing-file", "gone.tar"]),
        ("{name: kernel_compile, tarball: {file: a, on_host: /a}}", ["conflicting-keys", "on_host"]),
        ("{name: kernel_compile, tarball: 'https://me:pw@example.org/a.tar'}", ["secret-in-url"]),
        ("{name: vm_exit, flat: 'https://example.org/vmexit.flat'}", ["missing-checksum"]),
        ("{name: syscall, pin: 3-1}", ["reversed-range", "3-1"]),
        ("{name: syscall, pin: first}", ["not-a-cpu-list", "first"]),
        ("{name: syscall, background: memroy}", ["unknown-choice", "'memory'"]),
        ("{name: syscall, background: {load: compute, command: x}}", ["conflicting-keys", "command", "load"]),
        ("{name: syscall, load_from: other}", ["built-in-load-from"]),
        ("{name: w, command: x, before: x, load_from: other}", ["before-with-load-from", "setup"]),
        ("{name: w, command: x, needs: {programs: {x: '--force'}}}", ["bad-package-name", "--force"]),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(parse, entry, cause):
    with raises(*cause):
        parse(entry)


def test_a_file_on_the_controller_is_held_to_its_checksum_before_it_is_sent(parse, tmp_path):
    workloads = parse(f"{{name: kernel_compile, tarball: {{file: linux.tar, sha256: 'SHA256:{SUM}'}}}}")
    ((source, wanted),) = shipping.list_files_to_verify(workloads).items()
    shipping.verify(source, wanted)
    write_tree(tmp_path, {"linux.tar": "sourcf"})
    with raises("wrong-checksum", SUM):
        shipping.verify(source, wanted)


def test_the_listing_has_every_workload_and_the_projects_own(parse, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["workloads", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert all(each["description"] and sum(m["primary"] for m in each["metrics"]) == 1 for each in listed.values())
    manual = (CHECKOUT / "docs/workloads.md").read_text().splitlines()
    for name in listed.keys() - {"cipher"}:
        row = next(line for line in manual if line.startswith(f"| `{name}` |"))
        assert all(f"`{parameter}`" in row for parameter in listed[name]["parameters"]), row
    assert main(["workloads", "cipher"]) == 0
    text = capsys.readouterr().out
    assert "cipher (default aes-256-GCM; aes-256-GCM or ChaCha20): Which one." in text
    assert "speed* (MB/s, higher is better)" in text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a mapping such as"),
        ("steps: [", "not valid YAML"),
        ("steps: {linux: {setup: x}}", "no step 'run'"),
        ("steps: {run: x}", "Choose from: linux"),
        (RUN + "metric: []", "Did you mean 'metrics'?"),
        (RUN + "repeats: many", "repeats: 'many' is not a whole number"),
        (RUN + "each: size", "each: 'size' is not a known parameter"),
        (RUN + "parameters: {timeout: 5}", "every workload has 'timeout' already"),
        (RUN + "files: [gone]", "gone does not exist"),
    ],
)
def test_a_bad_definition_is_one_message_that_names_its_file(tmp_path, capsys, text, cause):
    assert main(["workloads", str(write_tree(tmp_path, {"workload.yml": text}))]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert f"{tmp_path}/workload.yml: " in message
    assert cause in message


def test_a_run_of_the_first_release_resumes_with_the_same_workloads_only(tmp_path):
    (folder,) = RunFolder(shutil.copytree(CHECKOUT / "tests/fixtures/run-format-1", tmp_path / "run")).hosts()
    # The same machine, as today's survey describes it.
    today = folder.read("survey") | {"boot": survey()["boot"]}

    def resumed(**entry):
        matrix = [{"name": "No mitigations", "cmdline": "mitigations=off"}, {"name": "Stock"}]
        given = settings(matrix=matrix, rounds=4, repeats=3, workloads=[{"name": "syscall", "seconds": 0.15, **entry}])
        return resuming.resume_plan(planner.make_plan("guest1", given, today, 318204292, None), today, folder, 7)

    assert [slot.round for slot in schedule.list_remaining(resumed(), folder)] == [4, 4]
    for change in ({"seconds": 1}, {"pin": 0}, {"background": "compute"}):
        with pytest.raises(HostRefusedError, match="workloads changed"):
            resumed(**change)
