"""The fleet's rules, without any host."""

import os
import subprocess
import time
from datetime import date, datetime

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import locks, watchdog
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import guests, services
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common import clock
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.fleet import fleet_state, jump_hosts
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import time_estimates
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import controller
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises
from support.hosts import settings, write_tree

EVENING = datetime(2030, 1, 30, 22, 0).timestamp()


@pytest.mark.parametrize(
    ("typed", "hours"),
    [("06:00", 8), ("6:00", 8), ("23:30", 1.5), ("22:00", 24), ("8h", 8), ("90 min", 1.5), ("2030-01-31 06:00", 8)],
)
def test_a_deadline_is_the_next_such_moment(typed, hours):
    assert clock.parse_deadline(typed, EVENING) == EVENING + hours * 3600


@given(st.text("0123456789:-+ TZhms.", max_size=25) | st.text(max_size=8))
def test_any_text_is_a_deadline_or_one_plain_message(typed):
    try:
        assert clock.parse_deadline(typed, EVENING) > -(10**12)
    except InputError as error:
        assert error.code == "not-a-time"  # noqa: PT017


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"deadline": 360}, ["needs-quotes", "360"]),
        ({"deadline": "0600"}, ["not-a-time", "'0600'"]),
        ({"deadline": "0h"}, ["not-a-time", "'0h'"]),
        ({"deadline": ".5h"}, ["not-a-time", "'.5h'"]),
        ({"deadline": date(2030, 1, 31)}, ["not-a-time", "'2030-01-31'"]),
        ({"at_once": 0}, ["not-an-integer", "sidelab_at_once"]),
        ({"at_once": "120%"}, ["out-of-range", "'120%'"]),
        ({"services": ["nginx", "sshd"]}, ["vital-service", "'sshd'"]),
        ({"services": "a;reboot"}, ["bad-name", "'a;reboot'"]),
        ({"drain": "absent.yml"}, ["not-a-file", "absent.yml"]),
        ({"lease": "2s"}, ["too-small", "sidelab_lease"]),
    ],
)
def test_a_bad_setting_names_its_cause(given, error):
    with raises(*error):
        settings(**given).validate()


def test_settings_as_people_type_them():
    limits = settings(services="nginx, postgresql@15-main php8.2-fpm, certbot.timer", at_once="2,5 %").limits
    assert limits.services == ["certbot.timer", "nginx.service", "php8.2-fpm.service", "postgresql@15-main.service"]
    assert [limits.at_once.count_among(hosts) for hosts in (10, 200)] == [1, 5]


def lock(folder, run="night", host="db1", reboots=True, lease_s=60):
    return locks.describe({"id": run, "run": run, "host": host, "reboots": reboots}, str(folder), lease_s)


def test_a_lock_yields_when_it_expires_or_its_holder_is_dead_and_then_stops_that_holder(tmp_path):
    first, second, third = (lock(tmp_path, run) for run in ("first", "second", "third"))
    assert locks.take(first, 0, []) == []
    assert [each["holder"] for each in locks.take(second, 0, [])] == [first["holder"]]
    os.utime(first["path"], (0, time.time() - 1))
    assert locks.take(second, 0, []) == locks.take(third, 0, ["second"]) == []
    for loser in (first, second):
        with pytest.raises(locks.LockLostError):
            locks.renew(loser)
        locks.release(loser)
    locks.renew(third, 1000)
    assert [round(each["left_s"], -1) for each in locks.held(str(tmp_path))] == [1060]


@pytest.mark.parametrize("reboots", [True, False])
def test_one_run_may_know_a_machine_by_two_names_unless_it_reboots_it(tmp_path, reboots):
    locks.take(lock(tmp_path, reboots=reboots), 0, [])
    assert bool(locks.take(lock(tmp_path, host="alias", reboots=reboots), 0, [])) == reboots


def test_what_only_has_a_locks_name_is_no_lock(tmp_path):
    write_tree(tmp_path, {"sidelab-lock-cut.json": '{"id', "sidelab-lock-list.json": "[]", "secret": "{}"})
    os.mkfifo(tmp_path / "sidelab-lock-pipe.json")
    (tmp_path / "sidelab-lock-link.json").symlink_to(tmp_path / "secret")
    assert locks.held(str(tmp_path)) == []


def test_a_controller_is_dead_only_where_that_can_be_seen():
    with subprocess.Popen(["sleep", "60"]) as process:
        described = controller.describe(process.pid)
        assert controller.is_alive(described) is True
        assert controller.is_alive({**described, "born": "earlier"}) is False
        process.kill()
    assert controller.is_alive(described) is False
    assert controller.is_alive({**described, "processes": "elsewhere"}) is None


def test_the_watchdog_is_sound_shell_whatever_its_folder_is_called(tmp_path):
    script = watchdog.script(tmp_path / "it's $odd")
    subprocess.run(["shellcheck", "--exclude=SC2016", "-"], input=script.encode(), check=True)


def test_a_unit_is_held_only_if_it_is_masked_and_off(tmp_path):
    write_tree(tmp_path, {"run/systemd/units/invocation:runs.service": "", "run/systemd/generator.early/other": ""})
    for unit in ("held.service", "runs.service"):
        (tmp_path / "run/systemd/generator.early" / unit).symlink_to("/dev/null")
    units = ["held.service", "runs.service", "unmasked.service"]
    assert services.not_held(units, tmp_path) == units[1:]


def test_guests_are_named_and_kernel_threads_are_none(tmp_path):
    processes = {1: ("qemu-system-x86", "qemu\0-name\0guest=web,debug-threads=on"), 2: ("kvm", ""), 3: ("qemu-ga", "x")}
    for pid, (program, line) in processes.items():
        write_tree(tmp_path, {f"proc/{pid}/comm": program, f"proc/{pid}/cmdline": line})
    assert guests.running(tmp_path) == ["web (qemu-system-x86)"]


def test_a_route_follows_jump_hosts_through_the_ssh_configuration(tmp_path):
    hosts = "Host db\n ProxyJump outer,me@inner:2200\nHost outer\n HostName 127.0.0.2\nHost loop\n ProxyJump pool\n"
    config = str(write_tree(tmp_path, {"config": f"{hosts}Host pool\n ProxyJump loop\n"}) / "config")
    found = jump_hosts.trace_route(("ssh", "-F", config, "db"))
    assert [(stop.name, stop.port) for stop in found] == [("127.0.0.2", 22), ("inner", 2200), ("db", 22)]
    assert len(jump_hosts.trace_route(("ssh", "-F", config, "loop"))) == jump_hosts.MAX_HOPS


def test_the_last_host_of_an_outage_knows_that_it_is_one():
    fleet = fleet_state.FleetState(
        {name: fleet_state.Place(None, [], {}, 0, silent=True, paused=True) for name in "ab"}
    )
    assert fleet.is_outage(given_up=["a"])
    fleet.places["a"].paused = False
    assert not fleet.is_outage(given_up=["a"])


def test_the_estimate_has_hosts_wait_for_a_lane_and_for_the_first_of_their_kind():
    session = {"kind": "k", "seconds": 60, "first_round_s": 10}
    assert [time_estimates.estimate_fleet([session] * 4, lanes) for lanes in (1, 2, 4)] == [(240, 1), (130, 2), (70, 4)]
    assert time_estimates.estimate_fleet([{**session, "limits": {"like": 1}}] * 4, 4) == (240, 1)
