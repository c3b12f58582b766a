"""Who may leave service and when: limits, hooks, guests, locks, deadlines, stopping and resuming."""

import itertools
import time

import pytest
from support import rack
from support.hosts import write_tree
from support.rack import OFF, ON, QUICK, RESTORE, WAITS, reasons, statuses, workload

NAMES = ("a", "b", "c", "d")
GUEST = "cp /bin/sleep /tmp/qemu-kvm && (setsid /tmp/qemu-kvm 600 </dev/null >/dev/null 2>&1 &)"


@pytest.fixture
def hosts():
    with rack.running(*NAMES) as running:
        yield running


def test_one_host_goes_first_and_no_more_than_the_limit_are_out_of_service(project, hosts):
    fleet = hosts.hosts(*NAMES)
    done = project.play(fleet, **QUICK, **rack.hooks(project), at_once="50%")
    assert done.returncode == 0, done.stdout
    assert "With 2 hosts at once that takes about" in done.stdout
    calls = rack.hook_calls(project)
    assert sorted(calls) == [f"{hook} {name}" for hook in ("drain", "undrain") for name in NAMES]
    assert max(itertools.accumulate(1 if call.startswith("drain") else -1 for call in calls)) == 2
    first, *others = sorted([float(line.split()[0]) for line in hosts.lines(n, "/var/lib/boots")[1:]] for n in NAMES)
    assert all(boots[0] > first[1] for boots in others)
    assert all(map(hosts.is_stock, NAMES))


def test_guests_and_failing_hooks_keep_a_host_from_its_reboots_or_from_service(project, hosts):
    fails = "- ansible.builtin.fail: {msg: the balancer says no}\n"
    write_tree(project.path, {"fails.yml": fails, "moves.yml": "- ansible.builtin.raw: pkill qemu-kvm\n"})
    for name in "abc":
        hosts.run(name, GUEST)
    fleet = hosts.hosts(
        a={"sidelab_drain": ""},
        b={},
        c={"sidelab_drain": "moves.yml", "sidelab_undrain": "fails.yml"},
        d={"sidelab_drain": "fails.yml"},
    )
    done = project.play(fleet, **{**QUICK, "matrix": [OFF]}, **rack.hooks(project), at_once=4)
    assert done.returncode != 0
    assert statuses(project) == {"a": "refused", "b": "stock", "c": "drained", "d": "stock"}, done.stdout
    assert "REFUSED: a reboot would take down its guests: qemu-kvm" in done.stdout
    assert "take down its guests" in reasons(project, "b")
    assert "the balancer says no" in reasons(project, "d")
    assert [len(hosts.boots(name)) for name in NAMES] == [1, 1, 3, 1]
    assert sorted(rack.hook_calls(project)) == ["drain b", "undrain b", "undrain d"]


def test_a_hook_that_cannot_be_read_stops_the_run_before_any_change(project, hosts):
    write_tree(project.path, {"undrain.yml": "- no.such.module: {}\n"})
    done = project.play(hosts.hosts("a"), **QUICK, undrain="undrain.yml")
    assert done.returncode != 0
    assert "no.such.module" in done.stdout
    assert len(hosts.boots("a")) == 1


@pytest.mark.slow
def test_a_hook_that_cannot_connect_reboots_nothing_and_holds_nobody_up(project, hosts):
    write_tree(project.path, {"away.yml": "- {ansible.builtin.raw: 'true', delegate_to: nowhere}\n"})
    fleet = hosts.hosts(a={"sidelab_drain": "away.yml"}, b={})
    done = project.play(fleet, "--forks", "1", **QUICK, at_once=1, others=hosts.host("nowhere"))
    assert done.returncode != 0
    assert statuses(project) == {"a": "lost", "b": "stock"}
    assert [len(hosts.boots(name)) for name in "ab"] == [1, 4]


def test_a_run_holds_its_hosts_stops_on_request_and_goes_on_with_more(project, hosts):
    settings = {**QUICK, "workloads": workload(WAITS)}
    hosts.run("a", "touch /var/lib/wait")
    # With more forks, either host could be the first of their kind.
    with project.start(hosts.hosts("a", "b"), "--forks", "1", **settings) as controller:
        rack.await_true(lambda: hosts.has_begun("a"))
        holder = f"(process {controller.pid}), which is running"
        assert holder in project.play(hosts.hosts("a"), "--check", **settings, run="rival").stdout
        refused = project.play(hosts.hosts("a"), playbook=RESTORE, **settings, reports_dir="elsewhere")
        assert refused.returncode != 0
        assert holder in refused.stdout
        assert project.sidelab("stop", "test").returncode == 0
        hosts.run("a", "rm /var/lib/wait")
        controller.communicate()
    assert controller.returncode != 0
    assert statuses(project) == {"a": "stock", "b": "stock"}
    assert [len(project.trials(name)) for name in "ab"] == [1, 0]
    assert all("asked to stop" in reasons(project, name) and hosts.is_stock(name) for name in "ab")

    changed = {**settings, "matrix": [OFF, {**ON, "cmdline": "nosmt"}]}
    difference = "config 'On' went from 'cmdline: mitigations=auto' to 'cmdline: nosmt'"
    assert difference in project.play(hosts.hosts("a"), "--check", **changed).stdout
    (cut,) = project.run_dir.glob("hosts/a/trials/*")
    cut.write_text(cut.read_text()[:100])
    (project.run_dir / "hosts/a/status.json").write_text('{"sta')
    (project.run_dir / ".board.json").write_text('{"out": {"b')
    done = project.play(hosts.hosts(a={"sidelab_rounds": 2}, b={}, c={}), **settings)
    assert done.returncode == 0, done.stdout
    assert "1 damaged trial set aside" in done.stdout
    assert [len(rack.tokens(project, name)) for name in "abc"] == [4, 2, 2]


def test_no_trial_runs_into_the_deadline(project, hosts):
    fleet = hosts.hosts(
        # Nothing says how long this takes, so it starts, and is cut short.
        a={"sidelab_matrix": [{"name": "A"}], "sidelab_workloads": workload("sleep 600")},
        b={"sidelab_rounds": 50, "sidelab_reboot_timeout": 10, "sidelab_deadline": "60s"},
        c={},
    )
    started = time.time()
    done = project.play(fleet, **QUICK, deadline="35s")
    assert done.returncode != 0
    assert statuses(project) == dict.fromkeys(fleet, "stock"), done.stdout
    assert all("before the deadline" in reasons(project, name) and hosts.is_stock(name) for name in fleet)
    assert not project.trials("a")
    assert 0 < len(project.trials("b")) < 100
    assert len(hosts.boots("c")) == 1
    assert float(hosts.lines("b", "/var/lib/boots")[-1].split()[0]) < started + 60
