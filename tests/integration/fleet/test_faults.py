"""Faults of single hosts, each injected for real."""

import json
import os
import subprocess

import pytest
from support import ipmi_bmc, rack
from support.rack import HANGS, OFF, ON, PANICS, QUICK, RESTORE, reasons, statuses, workload

from lab import containers, ssh
from lab import rack as hardware

# Long enough for a simulated boot on a busy machine.
IMPATIENT = {**QUICK, "reboot_timeout": 10}


def test_a_panic_a_reset_a_hung_workload_and_a_full_disk_cost_only_their_own_trials(project):
    once = "if [ ! -e /var/lib/was-reset ]; then touch /var/lib/was-reset; /sbin/reboot; sleep 60; fi"
    daemon = "setsid sleep 600 & sleep 601"
    with rack.running("panics", "resets", "stuck", "full") as hosts:
        hosts.run("full", "mkdir /var/lib/small && mount -t tmpfs -o size=2m none /var/lib/small")
        alike = [{"name": "A"}]
        fleet = hosts.hosts(
            panics={"sidelab_matrix": [ON, PANICS], "sidelab_rounds": 3},
            resets={"sidelab_matrix": [OFF], "sidelab_workloads": workload(once)},
            stuck={"sidelab_matrix": alike, "sidelab_workloads": workload(daemon, timeout=1)},
            full={
                "sidelab_matrix": alike,
                "sidelab_work_dir": "/var/lib/small",
                "sidelab_lock_dir": "/var/lib/small",
                "sidelab_workloads": workload("head -c 3M /dev/zero >$SIDELAB_DIR/ballast || true"),
            },
        )
        done = project.play(fleet, **QUICK)
        assert done.returncode != 0
        assert statuses(project) == dict.fromkeys(fleet, "stock"), done.stdout
        assert all(map(hosts.is_stock, fleet))
        assert sum("rack.panic" in line for line in hosts.boots("panics")) == 2
        assert hosts.run("stuck", "pgrep -af 'sleep 60[01]$'; true") == hosts.run("full", "ls /var/lib/small") == b""
    trials = {(row["host"], row["config"]): row["trials"] for row in project.report()["rows"]}
    assert trials == {
        ("panics", "On"): 3,
        ("panics", "Panics"): 0,
        ("resets", "Off"): 1,
        ("stuck", "A"): 0,
        ("full", "A"): 0,
    }
    assert "lacks rack.panic" in reasons(project, "panics")
    assert "given up after failing twice" in reasons(project, "panics")
    assert reasons(project, "resets") == "the host rebooted by itself before the workloads had ended"
    assert reasons(project, "stuck") == "timed out after 1 s"
    assert "the disk that holds /var/lib/small" in reasons(project, "full")


def test_a_hung_host_is_power_cycled_by_its_own_bmc_only_and_lost_hosts_stop_the_rest(project):
    with rack.running("hangs", "gone", "later", bmcs=["hangs", "gone:foreign"]) as hosts:
        fleet = hosts.hosts(
            hangs={"sidelab_bmc": hosts.bmc("hangs"), "sidelab_matrix": [ON, HANGS]},
            gone={"sidelab_bmc": hosts.bmc("gone"), "sidelab_matrix": [HANGS]},
            later={},
        )
        settings = {**IMPATIENT, **rack.hooks(project), "max_lost": 1}
        done = project.play(fleet, "--forks", "1", **settings)
        assert done.returncode != 0
        assert statuses(project) == {"hangs": "stock", "gone": "lost", "later": "stock"}, done.stdout
        assert "belongs to another machine" in done.stdout
        assert hosts.bmc("hangs")["password"] not in done.stdout
        assert "was power-cycled" in reasons(project, "hangs")
        assert sum("rack.hang" in line for line in hosts.boots("hangs")) == 2
        assert "gone did not come back" in reasons(project, "later")
        assert len(hosts.boots("later")) == 1
        assert rack.hook_calls(project) == ["drain hangs", "undrain hangs", "drain gone"]

        # Somebody presses its button.
        hardware.power_off("gone", hosts.config.parent)
        hardware.power_on("gone", hosts.config.parent)
        ssh.wait_until_up(hosts.config, "gone")
        for _ in range(2):
            done = project.play(fleet, playbook=RESTORE, **settings)
            assert done.returncode == 0, done.stdout
            assert all(map(hosts.is_stock, fleet))
            assert rack.hook_calls(project)[3:] == ["undrain gone"]
    assert json.loads((project.run_dir / "hosts/gone/status.json").read_text())["state"] == "stock"


def simulate_bmc(hosts, name):
    folder, uuid = hosts.config.parent, hosts.lines(name, "/sys/class/dmi/id/product_uuid")[0]
    switch = f"{containers.engine()} exec {(folder / 'rack.cid').read_text().strip()} rack-host power {name}"
    return ipmi_bmc.simulated(folder / "ipmi", uuid, switch)


@pytest.mark.slow
def test_ipmi_power_cycles_its_own_host_and_restore_does_so_after_a_kill(project):
    with rack.running("hangs", "other") as hosts, simulate_bmc(hosts, "hangs") as bmc:
        fleet = hosts.hosts(hangs={}, other={})
        settings = {**IMPATIENT, "bmc": bmc, "matrix": [HANGS]}
        plan = project.play(fleet, "--check", "-vvv", **settings).stdout
        assert plan.count("a power cycle through its BMC") == plan.count("belongs to another machine") > 0
        assert bmc["password"] not in plan
        with project.start(fleet, "--limit", "hangs", **settings) as controller:
            rack.await_true(lambda: project.trials("hangs"))
            rack.await_true(lambda: '"silent": true' in (project.run_dir / ".board.json").read_text())
            controller.kill()
        assert "power_cycled" in next(iter(project.trials("hangs").values()))
        done = project.play(fleet, playbook=RESTORE, **settings)
        assert done.returncode == 0, done.stdout
        assert "power-cycling it" in done.stdout
        assert hosts.is_stock("hangs")
        assert len(hosts.boots("other")) == 1


@pytest.mark.slow
def test_the_report_is_written_when_every_host_of_a_limit_is_lost(project):
    with rack.running("gone", "spared") as hosts:
        done = project.play(hosts.hosts("gone", "spared"), "--limit", "gone", **{**IMPATIENT, "matrix": [HANGS]})
    assert done.returncode != 0
    assert statuses(project) == {"gone": "lost"}
    assert project.report()["findings"][0].startswith("Lost")


@pytest.mark.slow
def test_a_full_disk_on_the_controller_loses_no_trial_and_strands_no_host(project):
    sudo, reports = [] if os.geteuid() == 0 else ["sudo"], project.path / "reports"
    reports.mkdir()
    subprocess.run([*sudo, "mount", "-t", "tmpfs", "-o", "size=64m", "none", reports], check=True)
    try:
        with rack.running("one", "two") as hosts:
            fleet = hosts.hosts("one", "two")
            waits = f"touch /var/lib/began; until [ -e /var/lib/go ]; do sleep 0.1; done; {rack.NOTE_THE_TRIAL}"
            settings = {**QUICK, "workloads": workload(waits)}
            with project.start(fleet, **settings) as controller:
                rack.await_true(lambda: any(map(hosts.has_begun, fleet)))
                subprocess.run(
                    f"head -c 70M /dev/zero >{reports}/ballast", shell=True, check=False, stderr=subprocess.DEVNULL
                )
                for name in fleet:
                    hosts.run(name, "touch /var/lib/go")
                output = controller.communicate()[0]
            assert controller.returncode != 0
            assert "the controller's disk" in output
            assert all(map(hosts.is_stock, fleet))
            assert sum(len(rack.tokens(project, name)) for name in fleet) == 1
            assert "is full. Make room" in project.play(fleet, **settings).stdout
            (reports / "ballast").unlink()
            assert project.play(fleet, **settings).returncode == 0
            assert all(rack.tokens(project, name) == sorted(hosts.lines(name, "/var/lib/finished")) for name in fleet)
    finally:
        subprocess.run([*sudo, "umount", "--lazy", reports], check=True)
