"""The controller goes away. Each message's advice is followed as it stands, and must end in the stock state."""

import json
import os
import re
import signal
import subprocess
import time

import pytest
import yaml
from support import rack
from support.hosts import write_tree
from support.project import CHECKOUT, TWO_ALIKE, find_leaks
from support.rack import OFF, QUICK, RESTORE, WAITS, await_true, hook_calls, reasons, statuses, workload

RELEASE = "d7eddf5"
WAITING = {**QUICK, "matrix": [OFF], "workloads": workload(WAITS)}


@pytest.fixture
def hosts():
    with rack.running("a", "b") as running:
        yield running


def interrupt(project, hosts, *arguments, names="a", ending=signal.SIGKILL, **settings):
    """In a's workload, which waits. Return what the controller has printed."""
    hosts.run("a", "touch /var/lib/wait; rm -f /var/lib/began")
    with project.start(hosts.hosts(*names), *arguments, **settings) as controller:
        await_true(lambda: controller.poll() is not None or hosts.has_begun("a"))
        assert controller.poll() is None, controller.stdout.read()
        os.killpg(controller.pid, ending)
        output = controller.communicate()[0]
    hosts.run("a", "rm /var/lib/wait")
    assert "mitigations=off" in hosts.boots("a")[-1]
    return output


def restore_advised_in(output):
    return re.search(r"ansible-playbook sidelab\.fleet\.restore( -e \w+=\w+)*( --limit \w+)?", output)[0]


@pytest.mark.parametrize(
    "ending",
    [
        signal.SIGINT,
        *(pytest.param(each, marks=pytest.mark.slow) for each in (signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)),
    ],
)
def test_a_host_returns_by_itself_and_the_command_that_is_printed_continues_the_run(project, hosts, ending):
    settings = {**WAITING, **rack.hooks(project), "run": None, "lease": 10}
    # Anybody can leave such a file.
    hosts.run("a", "su tester -c 'touch -d tomorrow /var/tmp/sidelab-lock-mine.json'")
    output = interrupt(
        project, hosts, "-e", "db_password=hunter2", "--forks", "1", names="ab", ending=ending, **settings
    )
    (project.run_dir,) = project.path.glob("reports/20*")
    assert "  a: in a trial of 'Off', 0 trials stored\n  b: in service (its trials had not started)" in output
    assert output.endswith(project.sidelab("status").stdout)
    (status,) = json.loads(project.sidelab("status", "--json").stdout)
    assert (status["state"], [host["phase"] for host in status["hosts"]]) == ("interrupted", ["in trial", "in service"])
    stopping = project.sidelab("stop", project.run_dir.name)
    assert (stopping.returncode, "no host was restored" in stopping.stdout) == (2, True)

    hosts.await_stock("a")
    hosts.run("a", "rm /var/tmp/sidelab-lock-mine.json")
    assert hook_calls(project) == ["drain a"]
    command = re.search(r"To continue the run:\n  (.*)", project.sidelab("status").stdout)[1]
    done = project.follow(command.replace("AS-BEFORE", "hunter2"))
    assert done.returncode == 0, done.stdout
    assert "collected from the interrupted session" in done.stdout
    assert statuses(project) == {"a": "stock", "b": "stock"}
    assert all(map(hosts.is_stock, "ab"))
    assert "has ended" in project.sidelab("status").stdout
    assert find_leaks(project.run_dir, "hunter2") == []


def test_a_host_in_a_trial_is_never_stock_and_restore_uses_the_runs_own_hook(project, hosts):
    hooks = {f"sidelab_{name}": file for name, file in rack.hooks(project).items()}
    write_tree(project.path, {"hooks.yml": yaml.safe_dump(hooks)})
    interrupt(project, hosts, "-e", "@hooks.yml", **WAITING)
    for reports in ("elsewhere", "reports"):
        other = project.play(hosts.hosts("a"), **{**QUICK, "matrix": TWO_ALIKE}, run="other", reports_dir=reports)
        assert (other.returncode != 0, "proven" in other.stdout, "REFUSED" in other.stdout) == (True, False, True)
    assert "the run 'test' has left it out of service" in other.stdout
    without_consent = project.follow("ansible-playbook sidelab.fleet.restore -e sidelab_reboot_ok=false")
    assert "It still runs a trial's boot, with its services off" in without_consent.stdout
    assert hosts.run("a", "grep -c /var/lib/sidelab/ /etc/inittab") == b"1\n"
    done = project.follow(restore_advised_in(other.stdout))
    assert done.returncode == 0, done.stdout
    assert hosts.is_stock("a")
    assert hook_calls(project) == ["drain a", "undrain a"]


def test_the_same_command_finds_its_run_and_puts_back_a_host_that_it_must_refuse(project, hosts):
    # The interrupted host is the second, and the first would wait for its place with the only worker.
    settings = {**WAITING, **rack.hooks(project), "run": None}
    fleet = hosts.hosts(b={"sidelab_drain": "", "sidelab_rounds": 1}, a={})
    hosts.run("a", "touch /var/lib/wait")
    with project.start(fleet, "--forks", "1", **settings) as controller:
        await_true(lambda: hosts.has_begun("a"))
        twin = project.play(fleet, **settings)
        assert (twin.returncode != 0, "is running already" in twin.stdout) == (True, True)
        controller.terminate()
    hosts.run("a", "rm /var/lib/wait; sed -i 's,/boot/vmlinuz ,/boot/vmlinuz_new ,' /boot/grub/grub.cfg")
    hosts.run("a", "touch /boot/vmlinuz_new")
    fleet["b"]["sidelab_rounds"] = 2
    done = project.play(fleet, "--forks", "1", **settings)
    (project.run_dir,) = project.path.glob("reports/20*")
    assert done.returncode != 0
    assert statuses(project) == {"a": "refused", "b": "stock"}, done.stdout
    assert hosts.boots("a")[-1] == "BOOT_IMAGE=/boot/vmlinuz_new root=/dev/sda1 ro"
    assert hook_calls(project) == ["undrain b", "drain a", "undrain a", "undrain b"]
    assert len(project.trials("b")) == 2


@pytest.mark.slow
def test_another_controller_takes_a_lock_only_when_told_and_says_that_the_host_is_still_drained(project, hosts):
    interrupt(project, hosts, **WAITING, **rack.hooks(project))
    abroad = "f=$(ls /var/tmp/sidelab-lock-*.json); sed -i 's/\"processes\": \"/&elsewhere /' $f; touch -d '1 hour' $f"
    await_true(lambda: hosts.lines("a", "/var/lib/finished"))
    time.sleep(1)
    hosts.run("a", abroad)
    refused = project.play(hosts.hosts("a"), playbook=RESTORE, **WAITING, reports_dir="elsewhere")
    assert (refused.returncode != 0, len(hosts.boots("a"))) == (True, 2)
    drained = project.follow(restore_advised_in(refused.stdout))
    assert (drained.returncode != 0, "a: STILL DRAINED" in drained.stdout) == (True, True), drained.stdout
    assert "sidelab" not in hosts.boots("a")[-1]
    done = project.follow("ansible-playbook sidelab.fleet.restore -e sidelab_undrain=undrain.yml")
    assert done.returncode == 0, done.stdout
    assert (hosts.is_stock("a"), hook_calls(project)) == (True, ["drain a", "undrain a"])


@pytest.mark.slow
def test_a_resume_after_its_deadline_only_restores(project, hosts):
    settings = {
        **WAITING,
        "run": None,
        "rounds": 3,
        "reboot_timeout": 10,
        "deadline": time.strftime("%H:%M:%S", time.localtime(closes := time.time() + 70)),
    }
    interrupt(project, hosts, "--forks", "1", names="ab", **settings)
    (project.run_dir,) = project.path.glob("reports/20*")
    time.sleep(closes - time.time() + 1)
    late = project.play(hosts.hosts("a", "b"), **settings | {"deadline": None})
    assert "has passed. No trial starts" in late.stdout
    assert statuses(project) == {"a": "stock", "b": "stock"}, late.stdout
    assert [len(hosts.boots(name)) for name in "ab"] == [3, 1]
    assert "before the deadline" in reasons(project, "b")
    refused = project.play(hosts.hosts("a", "b"), **settings)
    option = re.search(r"a resume does not move it.* such as -e (\S+)", refused.stdout)[1]
    assert [len(hosts.boots(name)) for name in "ab"] == [3, 1]
    project.play(hosts.hosts("a", "b"), "-e", option, **settings)
    assert (len(project.trials("a")), hosts.is_stock("a")) == (3, True)


@pytest.mark.slow
def test_the_lease_runs_while_a_host_waits_for_a_load_that_nobody_sends(project, hosts):
    load = {"service": "sleep 600", "ready": "true", "load_from": "b", "command": WAITS}
    settings = {**WAITING, "lease": 10, "workloads": workload(**load), "others": hosts.hosts("b")}
    hosts.run("b", "touch /var/lib/wait")
    with project.start(hosts.hosts("a"), **settings) as controller:
        await_true(lambda: controller.poll() is not None or hosts.has_begun("b"))
        time.sleep(25)
        assert len(hosts.boots("a")) == 2, "a living controller keeps the lock"
        os.killpg(controller.pid, signal.SIGHUP)
    hosts.await_stock("a", limit_s=40)


@pytest.mark.slow
def test_the_watchdog_works_when_the_module_stood_in_for_the_launcher(project, hosts):
    # The launcher will not run code from a folder that others can read.
    write_tree(project.path, {"drain.yml": "- ansible.builtin.raw: mkdir -p -m 755 /var/lib/sidelab/code\n"})
    interrupt(project, hosts, **WAITING, drain="drain.yml", lease=10)
    assert hosts.run("a", "ls /var/lib/sidelab/code") == b"module\n"
    hosts.await_stock("a")


@pytest.mark.slow
@pytest.mark.parametrize("playbook", ["run-matrix.yml", RESTORE])
def test_a_host_that_the_first_release_left_in_a_trial_comes_back(project, hosts, tmp_path_factory, playbook):
    old = tmp_path_factory.mktemp("release")
    subprocess.run(f"git archive {RELEASE} | tar -xC {old}", shell=True, cwd=CHECKOUT, check=True)
    settings = {**WAITING, **rack.hooks(project), "rounds": 2}
    interrupt(project, hosts, **settings, playbook=old / "run-matrix.yml", config=old / "ansible.cfg")
    assert (project.run_dir / "hosts/a/turn.json").exists()
    assert "a: in a trial of 'Off'" in project.sidelab("status").stdout
    done = project.play(hosts.hosts("a"), **settings, playbook=playbook)
    assert done.returncode == 0, done.stdout
    assert (hosts.is_stock("a"), hook_calls(project)[-1]) == (True, "undrain a")
    assert len(project.trials("a")) == (0 if playbook == RESTORE else 2)
