"""The real PowerShell runner. DiskSpd, Cinebench, Geekbench and Factorio are scripts that print as they do."""

import hashlib
import json
import os
import shutil
import subprocess
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import outputs, selection, shipping, variables
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.parsers.base import Output
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.parsers.registry import PARSERS
from support.hosts import write_tree
from support.project import CHECKOUT, find_leaks
from support.windows import CODE

TOOLS = CODE / "tools"


class Bench:
    def __init__(self, machine, project, typed, parent="/var/tmp"):
        self.machine, self.where = machine, {"parent": parent, "run": "r"}
        self.workloads = selection.parse(typed, selection.Context(project, "~", 0, 1, 60, system="windows"))
        self.private = variables.read_private_values(typed)
        jobs = self.private.reveal([asdict(each.job) for each in self.workloads])
        self.given = {"jobs": jobs, "secrets": self.private.secrets}
        self.archive = project / "sent/cargo"

    def unmet(self):
        return self.machine.call("survey", jobs=self.given["jobs"])["survey"]["unmet_needs"]

    def prepare(self):
        self.archive.parent.mkdir(exist_ok=True)
        shipping.pack_zip(self.workloads, self.archive)
        return self.machine.call("workspace", archive=str(self.archive), **self.where, **self.given)

    def measure(self, **more):
        return self.machine.call("measure", **{"trial": "t", **self.where, **self.given, **more})

    def records(self):
        assert self.prepare() == {"changed": True}
        return self.measure()["measured"]["workloads"]

    def values(self):
        found = {}
        for each, record in zip(self.workloads, self.records().values(), strict=True):
            assert record["failure"] is None
            output = Output(*(record["runs"][0][key] for key in ("seconds", "stdout", "stderr")))
            found[each.name] = {m.metric.name: m.value for m in PARSERS[each.parser](output, each.metrics)}
        return found

    def remove(self):
        return self.machine.call("workspace", state="absent", **self.where)


def sent(path):
    return {"file": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


@pytest.mark.slow
def test_the_vendors_tools_give_the_metrics_of_linux(machine, tmp_path):
    found = machine.footprint()
    (tmp_path / "drive d").mkdir()
    disk = {"name": "disk", "size_mib": 16, "diskspd": str(TOOLS / "diskspd.exe"), "directories": f"{tmp_path}/drive d"}
    typed = [
        disk,
        {"name": "cinebench", "release": "R15", "program": str(TOOLS / "cinebench.exe")},
        {"name": "geekbench", "program": str(TOOLS / "geekbench6.exe")},
    ]
    bench = Bench(machine, tmp_path, typed)
    of_disk, cinebench, geekbench = bench.values().values()
    (on_linux,) = selection.parse([disk], selection.Context(tmp_path, "~", 0, 1, 60))
    assert sorted(of_disk) == sorted(metric.name for metric in on_linux.metrics)
    assert of_disk["RND4K Q8T8 write IOPS"] == 64000
    assert of_disk["SEQ1M Q1T1 read"] == pytest.approx(1048.576)
    assert "-b4K -r -o32 -t1 -w100 -Z4K -d5 -W0 -S -ag -L -Rxml" in (machine.folder / "diskspd.log").read_text()
    assert (cinebench, geekbench) == ({"score": 906.43}, {"Single-Core Score": 1500, "Multi-Core Score": 6400})
    assert [path.stat().st_size for path in (tmp_path / "drive d").iterdir()] == [16 * 2**20]
    bench.remove()
    assert (machine.footprint(), list((tmp_path / "drive d").iterdir())) == (found, [])


@pytest.mark.slow
def test_the_small_workloads_need_nothing_installed(machine, tmp_path):
    typed = [{"name": name, "seconds": 0.1} for name in ("syscall", "context_switch", "compute")]
    call, switch, step = ([*each.values()] for each in Bench(machine, tmp_path, typed).values().values())
    assert 0 < step[1] < call[1] < switch[1] < 1e6
    assert all(mean > fastest for mean, fastest in (call, switch, step))


@pytest.mark.slow
def test_all_cpus_gives_a_throughput_and_its_own_cpu_time_is_counted(machine, tmp_path):
    bench = Bench(machine, tmp_path, [{"name": "all_cpus", "seconds": 2}])
    record = bench.records()["all_cpus"]
    assert record["failure"] is None
    assert outputs.read_repeats(bench.workloads[0], record)[0][0].value > 0
    assert 0 < record["usage"]["own_ticks"] < record["usage"]["host_ticks"] * os.cpu_count()


@pytest.mark.slow
def test_masking_changes_no_number_endless_output_is_stopped_and_a_failed_cleanup_warns(machine, tmp_path):
    found, metrics = machine.footprint(), [{"name": "rate", "unit": "tps", "pattern": r"tps = (\S+)"}]
    typed = [
        {"name": "db", "command": "'tps = 2950.5'", "metrics": metrics, "secret_env": {"DB": 0, "USER": "tps"}},
        {"name": "flood", "command": "sh -c yes", "metrics": metrics, "cleanup": "throw 'busy'"},
    ]
    bench = Bench(machine, tmp_path, typed)
    records = bench.records()
    outputs.condense(records, bench.workloads, bench.private)
    assert outputs.read_repeats(bench.workloads[0], records["db"])[0][0].value == 2950.5
    assert records["flood"]["failure"].startswith("printed more than 16 MiB")
    (warning,) = bench.remove()["warnings"]
    assert warning.startswith("workload 'flood' failed in its step 'cleanup', which exited with status 1: busy")
    assert machine.footprint() == found


@pytest.mark.slow
def test_factorio_and_a_newer_cinebench(machine, tmp_path):
    game = tmp_path / "game/Factorio/bin/x64/factorio.exe"
    game.parent.mkdir(parents=True)
    shutil.copy(CHECKOUT / "tests/integration/workloads/mocks/factorio", game)
    shutil.make_archive(tmp_path / "game", "zip", tmp_path / "game")
    write_tree(tmp_path, {"my map.zip": "1000"})
    typed = [
        {"name": "factorio", "game": sent(tmp_path / "game.zip"), "maps": [sent(tmp_path / "my map.zip")], "runs": 2},
        {"name": "cinebench", "release": 2024, "tests": "single", "program": str(TOOLS / "cinebench.exe")},
    ]
    found = Bench(machine, tmp_path, typed).values()
    assert found["factorio my map"]["tick time, fastest run"] > 0
    assert found["cinebench single"] == {"score": 1234.56}


def test_a_users_commands_are_timed_bounded_and_keep_their_text_and_secrets(machine, tmp_path):
    odd, secret = "a'b\"; $(exit 1) `n ü=日本", "hunter'2"
    write_tree(tmp_path, {"load.ps1": '"$env:ODD $env:KEY"; Start-Sleep -Milliseconds 200'})
    typed = [
        {"name": "own", "command": {"linux": "./load.sh", "windows": r".\load.ps1"}, "env": {"ODD": odd}},
        {"name": "hung", "command": "sh -c 'sleep 600 & sleep 600'", "timeout": 3},
        {"name": "bad", "command": "sh -c 'echo no disk >&2; exit 3'"},
    ]
    typed[0]["secret_env"] = {"KEY": secret}
    own, hung, bad = Bench(machine, tmp_path, typed).records().values()
    assert own["runs"][0]["stdout"] == "<hidden ODD> <hidden KEY>\n"
    assert 0.19 < own["runs"][0]["seconds"] < 2
    assert (hung["failure"], bad["failure"]) == ("timed out after 3 s", "exited with status 3: no disk")
    machine.wait_until(lambda: not machine.processes(), 10)
    assert find_leaks(machine.folder / "Users/ann/AppData", "hunter") == []


@pytest.mark.slow
def test_a_trial_outlives_its_connection_and_runs_once(machine, tmp_path):
    log = tmp_path / "log"
    bench = Bench(machine, tmp_path, [{"name": "slow", "command": f"Add-Content {log} ran; Start-Sleep 12"}])
    bench.prepare()
    with pytest.raises(subprocess.TimeoutExpired):
        bench.measure(timeout=8)
    first = bench.measure(collect_only=True)
    assert first["measured"]["workloads"]["slow"]["runs"][0]["seconds"] >= 11.9
    assert (bench.measure(), log.read_text()) == (first, "ran\n")
    assert bench.measure(trial="other", collect_only=True)["measured"] is None
    assert bench.measure(trial="late", limit_s=5)["overdue"]
    machine.wait_until(lambda: not machine.processes(), 5)


@pytest.mark.slow
def test_every_step_runs_in_its_order_beside_a_service_and_a_load(machine, tmp_path):
    log = tmp_path / "log"
    steps = {
        step: f"Add-Content {log} {step}" for step in ("prepare", "setup", "before", "command", "teardown", "cleanup")
    }
    steps |= {"service": "New-Item up; Start-Sleep 600", "ready": "Get-Item up"}
    typed = [
        {"name": "served", **steps, "warmup": 1, "background": "syscall", "pin": 0},
        {"name": "crashed", "service": "throw 'port taken'", "command": "Start-Sleep 3"},
    ]
    bench = Bench(machine, tmp_path, typed, parent=str(tmp_path / "work"))
    served, crashed = bench.records().values()
    bench.remove()
    assert (served["failure"], [run["warmup"] for run in served["runs"]]) == (None, [True, False])
    assert served["cpus"] == 1
    assert log.read_text().split() == ["prepare", "setup", *["before", "command"] * 2, "teardown", "cleanup"]
    assert crashed["failure"] == "lost its service, which exited with status 1: port taken"
    assert "/inheritance:r" in (machine.folder / "icacls.log").read_text()


@pytest.mark.slow
def test_what_is_missing_is_named_and_nothing_is_changed(machine, tmp_path):
    found = machine.footprint()
    typed = ["disk", {"name": "geekbench", "program": r"C:\none.exe"}, {"name": "own", "command": "load.exe 5"}]
    assert Bench(machine, tmp_path, typed).unmet() == {
        "disk": ["diskspd.exe is not installed"],
        "geekbench": [r"C:\none.exe does not exist"],
        "own": ["load.exe is not installed"],
    }
    assert machine.footprint() == found


@pytest.mark.slow
def test_nothing_is_measured_in_the_wrong_boot_or_beside_a_service_that_should_be_off(machine, tmp_path):
    bench = Bench(machine, tmp_path, [{"name": "own", "command": "1"}])
    bench.prepare()
    assert bench.measure(after_boot=True)["measured"]["workloads"] == {}
    assert bench.measure(trial="u", hold=["W3SVC"])["measured"]["not_held"] == ["W3SVC"]
    assert "rebooted by itself" in bench.measure(trial="v", boot_id="another")["msg"]


@pytest.mark.slow
def test_checks_run_as_powershell(machine):
    check = {"name": "x", "digest": "d", "timeout_s": 60, "files": {}, "second_opinion": False}
    checks = [check | {"command": "exit $env:SIDELAB_CONFIG.Length"}, check | {"command": "Get-Nothing"}]
    checks.append(check | {"command": "", "second_opinion": True})
    boot_id = machine.call("running_state")["state"]["boot_id"]
    result = machine.call("checks", checks=checks, config="Stock", boot_id=boot_id)
    assert [each["status"] for each in result["checks"]] == [5, 127, None], json.dumps(result)
