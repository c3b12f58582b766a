"""The real playbooks, against stand-ins for Windows beside this machine."""

import hashlib
import json
import shutil
import socket

import pytest
import yaml
from support.collection import with_added_tasks
from support.firmware import Machine
from support.hosts import write_tree
from support.project import CHECKOUT, LOCAL
from support.rack import RESTORE
from support.windows import CODE, MASK, MEMORY, OVERRIDE, QUICK

OFF = {"name": "Off", "windows": {"spectre_v2": False, "meltdown": False}}
NOTHING = [{"name": "own", "command": "Start-Sleep -Milliseconds 50"}]
# The image is the updater, as with Dell's. The next boot runs what it has staged.
UPDATER = """#!/usr/bin/env python3
import json, os, pathlib, sys
path = pathlib.Path(os.environ["STAND_IN"], "hardware.json")
path.write_text(json.dumps(json.loads(path.read_text()) | {{"staged": {staged}}}))
sys.exit(2)
"""


def test_one_run_reports_linux_and_windows(project, install):
    machine = install(values={OVERRIDE: 8, MASK: 3})
    found = machine.footprint()
    hosts = {**LOCAL, "win": machine.inventory()}
    hosts["localhost"] = hosts["localhost"] | {"sidelab_work_dir": str(project.path / "work")}
    both = [{"name": "Stock"}, OFF]
    hosts["localhost"]["sidelab_matrix"] = [*both, {"name": "Stock again"}]
    done = project.play(hosts, matrix=both, rounds=1, workloads=[{"name": "syscall", "seconds": 0.2}], **QUICK)
    assert done.returncode == 0, done.stdout
    assert "Linux has no windows axis, so 'Off' is left out" in done.stdout
    rows = {(row["host"], row["config"]): row for row in project.report()["rows"]}
    assert rows.keys() == {("localhost", "Stock"), ("localhost", "Stock again"), ("win", "Stock"), ("win", "Off")}
    # The stand-in's system call costs three times as much with KVA shadow.
    assert rows["win", "Off"]["overhead_pct"] < -30
    page = (project.run_dir / "report.html").read_text()
    assert all(words in page for words in ("Microcode present but mitigation not active", "0xf0", "A14", "yes, yes"))
    assert (machine.footprint(), machine.load("hardware")["boots"]) == (found, 4)
    assert machine.load("kernel/services")["W3SVC"] == "Running"


@pytest.mark.slow
def test_the_check_of_a_host_changes_nothing(project, machine):
    found = machine.footprint()
    done = project.play({"win": machine.inventory()}, "--check", matrix="on_off", **QUICK)
    assert done.returncode == 0, done.stdout
    assert "Windows: spectre_v2=off meltdown=off gds=off" in done.stdout
    assert project.play({"win": machine.inventory()}, playbook="playbooks/survey.yml").returncode == 0
    assert (machine.footprint(), machine.load("hardware")["boots"]) == (found, 1)


@pytest.mark.slow
def test_a_policy_costs_its_config_the_number_and_the_host_comes_back(project, install):
    policy = {OVERRIDE: 72, MASK: 3}
    machine = install(values=policy)
    machine.store("policy", policy)
    found = machine.footprint()
    done = project.play(
        {"win": machine.inventory()}, matrix=[{"name": "Stock"}, OFF], rounds=1, workloads=NOTHING, **QUICK
    )
    assert done.returncode != 0
    assert "a policy or an agent overwrites them" in project.gaps()[""], done.stdout
    assert [row["verdict"] for row in project.report()["rows"]] == ["baseline", "missing"]
    assert machine.footprint() == found


@pytest.mark.slow
def test_over_ssh_the_role_works_alone_and_restore_puts_a_host_right(project, machine):
    found = machine.footprint()
    host = {"ansible_host": str(machine.folder), "ansible_ssh_executable": f"{CODE}/ssh", "ansible_shell_type": "cmd"}
    roles = {
        "windows_mitigations": {"windows_mitigations_switches": {"ssbd": True}},
        "reboot": {},
        "proof": {"proof_config": {"name": "x", "windows": {"ssbd": True}}, "proof_trial": "manual"},
    }
    tasks = [{"include_role": {"name": f"sidelab.fleet.{name}"}, "vars": given} for name, given in roles.items()]
    for playbook in (project.write_playbook(tasks), RESTORE):
        done = project.play({"win": host}, playbook=playbook, **QUICK)
        assert done.returncode == 0, done.stdout
    assert (machine.footprint(), machine.load("hardware")["boots"]) == (found, 3)
    assert machine.get(MEMORY, OVERRIDE) is None


@pytest.mark.slow
def test_a_host_that_refuses_winrm_or_psrp_is_named(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        login = {"ansible_host": "127.0.0.1", "ansible_port": closed.getsockname()[1], "ansible_user": "ann"}
        hosts = {kind: login | {"ansible_connection": kind, "ansible_password": "sesame"} for kind in ("winrm", "psrp")}
        done = project.play(hosts, "--check", matrix="on_off", **QUICK)
    refusals = [line for line in done.stdout.splitlines() if "REFUSED: it cannot be reached" in line]
    assert ["Connection refused" in line for line in refusals] == [True, True], done.stdout
    assert "sesame" not in done.stdout


@pytest.mark.slow
def test_a_task_added_to_a_role_runs_in_each_trial_that_needs_the_role(project, machine):
    playbook, log = with_added_tasks(project, "bios", "windows_mitigations", "kernel_cmdline")
    matrix = [OFF | {"bios": {"version": "A14"}}]
    done = project.play(
        {"win": machine.inventory()}, playbook=playbook, matrix=matrix, rounds=1, workloads=NOTHING, **QUICK
    )
    assert done.returncode == 0, done.stdout
    assert log.read_text().splitlines() == ["bios win Off", "windows_mitigations win Off"]


def bios_play(project, machine, config, refused=False, **settings):
    """The role to a config and back, as a run takes it. Return what it read, or what it printed if it refused."""
    role = {"name": "sidelab.fleet.bios"}
    tasks = [
        {"include_role": role, "vars": {"bios_config": config, "bios_reboot": True}},
        {"include_role": role | {"tasks_from": "read"}, "vars": {"bios_config": config}},
        {"copy": {"content": "{{ bios_reading.reading | to_json }}", "dest": str(project.path / "read.json")}}
        | {"delegate_to": "localhost"},
        {"include_role": role | {"tasks_from": "restore"}},
    ]
    done = project.play({"win": machine.inventory()}, playbook=project.write_playbook(tasks), **QUICK, **settings)
    assert bool(done.returncode) == refused, done.stdout
    return done.stdout if refused else json.loads((project.path / "read.json").read_text())


@pytest.mark.slow
def test_the_example_flashes_three_versions_through_the_vendors_updater(project, machine):
    machine.store("bitlocker", {"protectors": ["Tpm"], "suspended_for": 0})
    found, microcode = machine.footprint(), {"A13": 0x84, "A14": 0xF0, "A15": 0xF4}
    example = CHECKOUT / "examples/windows-bios-versions.yml"
    cinebench, disk, syscall = yaml.safe_load(example.read_text())["sidelab_workloads"]
    tools = [cinebench | {"program": f"{CODE}/tools/cinebench.exe"}, disk | {"size_mib": 16}, syscall]
    own = {"sidelab_workloads": tools}
    for version, revision in microcode.items():
        text = UPDATER.format(staged={"bios": version, "microcode": revision})
        write_tree(project.path, {f"files/{version.lower()}.exe": text})
        own[f"sha256_of_{version.lower()}"] = hashlib.sha256(text.encode()).hexdigest()
    shutil.copy(CODE / "tools/diskspd.exe", project.path / "files")
    done = project.play({"win": machine.inventory()}, "-e", f"@{example}", "-e", json.dumps(own), rounds=1, **QUICK)
    assert done.returncode == 0, done.stdout
    states = [trial["before"] for trial in project.parse_trials("win")]
    seen = {state["bios_version"]: int(*state["microcode"], 16) for state in states}
    assert seen == microcode
    assert {row["workload"] for row in project.report()["rows"] if row["value"]} == {
        "cinebench multi",
        "disk",
        "syscall",
    }
    assert not (machine.folder / "asks for the recovery key").exists()
    assert (machine.load("bitlocker")["suspended_for"], machine.load("hardware")["bios"]) == (0, "A14")
    assert machine.footprint() == found


@pytest.mark.slow
def test_a_run_whose_controller_is_killed_in_a_trial_resumes(project, machine):
    found, log = machine.footprint(), project.path / "log"
    workloads = [{"name": "own", "command": f"Add-Content {log} ran; Start-Sleep 3"}]
    given = {"matrix": [{"name": "Stock"}, OFF], "rounds": 1, "workloads": workloads, **QUICK}
    with project.start({"win": machine.inventory()}, **given) as controller:
        try:
            machine.wait_until(log.exists, 300)
        finally:
            controller.kill()
    done = project.play({"win": machine.inventory()}, **given)
    assert done.returncode == 0, done.stdout
    assert (len(project.parse_trials("win")), log.read_text().split()) == (2, ["ran", "ran"])
    assert machine.footprint() == found


@pytest.mark.slow
def test_bios_settings_through_the_vendors_tool(project, machine):
    setting = machine.folder / "setting"
    setting.write_text("Enabled")
    tools = {
        "read": f'"LogicProc=$(Get-Content {setting})"',
        "write": f"if ($env:SIDELAB_PASSWORD -ne 'open sesame') {{ exit 1 }}; Set-Content {setting} $env:SIDELAB_VALUE",
    }
    advice = bios_play(project, machine, {"settings": {"smt": False}}, refused=True)
    assert "as read and write in sidelab_bios_updater" in advice
    reading = bios_play(project, machine, {"settings": {"smt": False}}, bios_updater=tools, bios_password="open sesame")
    assert (reading["settings"], setting.read_text().strip()) == ({"LogicProc": "Disabled"}, "Enabled")


@pytest.mark.slow
def test_a_flash_through_redfish_with_bitlocker_suspended(project, machine):
    machine.store("bitlocker", {"protectors": ["Tpm"], "suspended_for": 0})
    with Machine(machine.folder).build().serving() as board:
        machine.boot()
        images = {image["version"]: image for image in board.images}
        config = images["A15"] | {"settings": {"smt": False}}
        reading = bios_play(project, machine, config, bmc=board.bmc, bios_images=board.images, flash_ok=True)
        assert (reading["version"], board.is_as_found) == ("A15", True)
    assert not (machine.folder / "asks for the recovery key").exists()
    assert machine.load("bitlocker")["suspended_for"] == 0


@pytest.mark.slow
def test_a_survey_goes_through_ansibles_whole_wrapper(project, install):
    machine = install(whole_wrapper=True)
    done = project.play({"win": machine.inventory()}, "--check", matrix="on_off", **QUICK)
    assert done.returncode == 0, done.stdout
    assert "Windows: spectre_v2=off meltdown=off gds=off" in done.stdout
