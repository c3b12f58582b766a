"""What the run folder knows of hosts and starts, and the limits that follow from it."""

import json
import os
import time
from dataclasses import replace
from datetime import datetime

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.lifecycle import Event, Phase
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common import clock
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.fleet import concurrency, fleet_state, invocations
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import closing, queueing, recalling
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session.host_session import HostSession
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import controller
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.host_state import HostState
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from hypothesis import given
from hypothesis import strategies as st
from support.hosts import settings, write_tree

LIVING = controller.describe(os.getpid())
DEAD, ELSEWHERE = {**LIVING, "born": "earlier"}, {**LIVING, "processes": "elsewhere"}


class WouldWaitError(Exception):
    pass


@pytest.fixture
def run(tmp_path):
    RunFolder(tmp_path / "night").create(7)
    return RunFolder(tmp_path / "night")


def take_out(run, host, by=LIVING, likes=("db",)):
    session = HostSession(host, by, str(run.path), likes=[*likes])
    queueing.record_locked(session, settings().limits)
    return session


def ask_for_place(run, sizes, likes=("db",), **given):
    def say(line):
        raise WouldWaitError(line)

    limits, session = settings(**given).limits, HostSession("next", LIVING, str(run.path), likes=[*likes])
    try:
        return queueing.await_place(
            session, limits, concurrency.compute_limits(likes, sizes, limits, 30), ["a", "b", "next"], say
        )
    except WouldWaitError as line:
        return str(line)


@pytest.mark.parametrize(
    ("size", "answer"), [(3, "next: waits, as a is out of service"), (19, "next: waits"), (20, None)]
)
def test_a_tenth_of_like_hosts_and_at_least_one_may_be_out(run, size, answer):
    take_out(run, "a")
    take_out(run, "b", likes=["web"])
    found = ask_for_place(run, {"db": size})
    assert found.startswith(answer) if answer else found is None


def test_a_small_group_is_not_hidden_among_many_like_machines():
    likes = [["xeon", "group db"]] * 2 + [["xeon", "group web"]] * 98
    sizes = concurrency.count_like_hosts(likes, {"db": "abc", "web": range(300)})
    assert concurrency.compute_limits(likes[0], sizes, settings().limits, 100) == {"xeon": 10, "group db": 1}


def test_the_limit_holds_when_the_clock_jumps_and_when_the_fleet_state_is_damaged(run, monkeypatch):
    take_out(run, "a")
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert "waits" in ask_for_place(run, {}, at_once=1)
    (run.path / fleet_state.FILE).write_text('{"pla')
    assert "a did not come back" in ask_for_place(run, {}, at_once=1)


def test_a_host_that_nobody_works_on_keeps_its_place_until_it_is_restored(run):
    session = take_out(run, "a", by=DEAD)
    assert "no more hosts like it may be out" in ask_for_place(run, {"db": 3})
    closing.record_failure(session, {"msg": "no answer", "lost": True})
    assert "no more hosts like it may be out" in ask_for_place(run, {"db": 3})
    closing.record_restored(replace(session, controller=LIVING))
    assert ask_for_place(run, {"db": 3}) is None


@pytest.mark.parametrize(("owner", "phase"), [(LIVING, Phase.DRAINED), (ELSEWHERE, Phase.DRAINED), (DEAD, Phase.LOST)])
def test_a_second_controller_writes_nothing_unless_the_first_is_dead(run, owner, phase):
    session = take_out(run, "a", by=owner)
    closing.record_not_begun(replace(session, controller={**LIVING, "id": "second"}), "it is locked", unreachable=True)
    assert session.state.phase is phase


@pytest.mark.parametrize(
    ("word", "has_session", "phase"),
    [
        ("running", True, Phase.IN_TRIAL),
        ("lost", True, Phase.LOST),
        ("drained", True, Phase.PROVEN_STOCK),
        ("not_stock", True, Phase.RESTORING),
        ("stock", False, Phase.IN_SERVICE),
        ("refused", False, Phase.IN_SERVICE),
    ],
)
def test_a_record_of_the_first_release_keeps_its_meaning(run, word, has_session, phase):
    detail, folder = "" if word == "running" else "why", run.host("a")
    files = {"status.json": {"state": word, "detail": detail, "at": "2030-01-01T00:00:00Z"}}
    if has_session:
        files["turn.json"] = {"drains": True, "turn": {"host": "a", "controller": DEAD, "hold": [], "kind": "k"}}
    write_tree(folder.path, {name: json.dumps(content) for name, content in files.items()})
    state = HostState.read(folder)
    assert (state.phase, state.word, state.detail) == (phase, word, detail)
    sessions = list(recalling.find_open_sessions(run.path.parent, "a"))
    assert [(session.kind, session.owes_undrain) for session in sessions] == ([("k", True)] if has_session else [])
    state.after(Event.RESTORE).write(folder)
    assert not folder.has("turn")


@pytest.mark.parametrize("text", ["", "[]", '{"phase": "flying"}', "[" * 100_000])
def test_a_host_with_a_damaged_record_counts_as_out_of_service(run, text):
    write_tree(run.host("a").path, {"status.json": text})
    assert HostState.read(run.host("a")).is_out


def at(day, hour, minute=0):
    return datetime(2030, 1, day, hour, minute).timestamp()


@pytest.mark.parametrize("typed", ["06:00", "8h"])
@pytest.mark.parametrize(
    ("now", "closes"),
    [
        (at(2, 3), at(2, 6)),
        (at(2, 6, 1), at(2, 6)),
        (at(2, 21), at(2, 6)),
        (at(2, 21, 58), at(3, 6)),
        (at(9, 1), at(9, 6)),
    ],
)
def test_a_resume_keeps_to_the_hours_of_the_first_start(typed, now, closes):
    assert clock.find_window(typed, now, clock.find_window(typed, at(1, 22)))[1] == closes


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("-e @smt.yml --limit db* -K", "-e @smt.yml --limit 'db*' -K"),
        ("-e sidelab_rounds=9 -esidelab_workloads=redis", "-e sidelab_rounds=9 -esidelab_workloads=redis"),
        ("-e sidelab_bios_password=abc", "-e sidelab_bios_password=AS-BEFORE"),
        ('--extra-vars={"sidelab_bmc":{"password":"abc"}}', "--extra-vars=AS-BEFORE"),
    ],
)
def test_the_command_to_go_on_is_the_one_that_was_typed(typed, shown):
    command = invocations.build_resume_command(["/bin/ansible-playbook", "run-matrix.yml", *typed.split()], "r 1", None)
    assert command == f"ansible-playbook run-matrix.yml {shown} -e 'sidelab_run=r 1'"


@given(
    st.sampled_from(["-e ", "-e", "-e=", "-ve ", "-Kve", "--extra-vars ", "--extra=", "--ex ", "--ssh-extra-args="]),
    st.sampled_from(["key={}", '{{"key":"{}"}}', "{{key:{}}}", "sidelab_bios_password={}", "sidelab_workloads=[{}]"]),
)
def test_no_way_to_pass_a_secret_shows_it(option, variable):
    words = ["ansible-playbook", *(option + variable.format("hunter2")).split()]
    assert "hunter2" not in invocations.build_resume_command(words, "night", "night")
