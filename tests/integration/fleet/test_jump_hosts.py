"""A jump host is never rebooted, and its failure is no reason to touch the hosts behind it."""

from contextlib import contextmanager

import pytest
from support import rack
from support.rack import OFF, QUICK, statuses, workload

from lab import rack as hardware

WAITS = workload("touch /var/lib/began; while [ -e /var/lib/wait ]; do sleep 0.1; done")


@pytest.fixture
def hosts():
    with rack.running("bastion", "a", "b", bmcs=["a", "b"]) as running:
        yield running


def behind(hosts, name, way="-J bastion"):
    return {"ansible_ssh_common_args": f"-F {hosts.config} {way}", "sidelab_bmc": hosts.bmc(name)}


def test_a_host_that_others_are_reached_through_is_refused_under_any_name_and_limit(project, hosts):
    proxy = f"-o ProxyCommand='ssh -F {hosts.config} -q -W %h:%p bastion'"
    alias = {"alias": {**hosts.host("bastion")["bastion"], "ansible_host": "bastion"}}
    for way, limit in (("-J bastion", "fleet"), (proxy, "alias")):
        done = project.play(alias | hosts.hosts(a=behind(hosts, "a", way)), "--check", "--limit", limit, **QUICK)
        assert "alias:\n  REFUSED: a is reached through it" in done.stdout


@contextmanager
def outage(project, hosts, settings, cut):
    """Start a run, and cut the way while every host is in its workload."""
    fleet = hosts.hosts(**settings.pop("fleet"))
    for name in fleet:
        hosts.run(name, "touch /var/lib/wait")
    with project.start(fleet, **{**QUICK, "workloads": WAITS, "reboot_timeout": 10, **settings}) as controller:
        rack.await_true(lambda: all(hosts.has_begun(name) for name in fleet))
        cut()
        yield controller


def await_line(controller, text):
    assert any(text in line for line in controller.stdout)


def test_the_run_pauses_while_its_jump_host_is_down_and_then_goes_on(project, hosts):
    folder = hosts.config.parent
    settings = {"fleet": {"a": behind(hosts, "a")}, "matrix": [OFF]}
    with outage(project, hosts, settings, lambda: hardware.power_off("bastion", folder)) as controller:
        await_line(controller, "PAUSED for up to 1 h: its jump host")
        hosts.run("a", "rm /var/lib/wait")
        hardware.power_on("bastion", folder)
        output = controller.communicate()[0]
    assert controller.returncode == 0, output
    assert list(project.trials("a")) == ["r001-c01.json"]
    assert len(hosts.boots("a")) == 3


@pytest.mark.slow
def test_hosts_that_fall_silent_together_are_never_power_cycled(project, hosts):
    # Of two kinds, so that neither waits for the other.
    fleet = {name: {"sidelab_bmc": hosts.bmc(name), "sidelab_matrix": [{**OFF, "name": name}]} for name in "ab"}

    def cut():
        for name in fleet:
            hardware.power_off(name, hosts.config.parent)

    with outage(project, hosts, {"fleet": fleet, "pause": 5, "at_once": 2}, cut) as controller:
        output = controller.communicate()[0]
    assert statuses(project) == {"a": "lost", "b": "lost"}, output
    assert output.count("PAUSED") == 2
    assert not any(hardware.is_on(name, hosts.config.parent) for name in fleet)
