"""kill -9 of the controller at seeded moments, each followed by a resume."""

import random
import subprocess
import time
from contextlib import suppress

import pytest
from support import rack
from support.project import Project
from support.rack import NOTE_THE_TRIAL, QUICK, statuses, workload

NAMES = ("one", "two")
SETTINGS = {**QUICK, "workloads": workload(f"sleep 1; {NOTE_THE_TRIAL}"), "lease": "1h"}
# One in each twentieth of a run, as shares of its length.
MOMENTS = [(part + random.Random(part).random()) / 20 for part in range(20)]


@pytest.fixture(scope="module")
def hosts():
    with rack.running(*NAMES) as running:
        yield running


@pytest.fixture(scope="module")
def length_s(hosts, tmp_path_factory):
    project, started = Project(tmp_path_factory.mktemp("whole")), time.monotonic()
    assert project.play(hosts.hosts(*NAMES), **SETTINGS, **rack.hooks(project)).returncode == 0
    return time.monotonic() - started


def resume_and_check(project, hosts, settings):
    before = {name: project.trials(name) for name in NAMES}
    done = project.play(hosts.hosts(*NAMES), **settings)
    assert done.returncode == 0, done.stdout
    assert statuses(project) == dict.fromkeys(NAMES, "stock")
    for name in NAMES:
        assert hosts.is_stock(name)
        assert before[name].items() <= project.trials(name).items()
        # What the host has run to its end is exactly what is stored.
        assert rack.tokens(project, name) == sorted(hosts.lines(name, "/var/lib/finished"))
        assert len(rack.tokens(project, name)) == 2
        assert [call for call in rack.hook_calls(project) if call.endswith(name)][-1] == f"undrain {name}"
    return done.stdout


@pytest.fixture
def settings(project, hosts):
    for name in NAMES:
        hosts.run(name, "rm -f /var/lib/finished /var/lib/began")
    return SETTINGS | rack.hooks(project)


def test_a_trial_that_the_host_finishes_alone_is_collected(project, hosts, settings):
    settings["workloads"] = workload(f"touch /var/lib/began; sleep 2; {NOTE_THE_TRIAL}")
    with project.start(hosts.hosts(*NAMES), **settings) as controller:
        rack.await_true(lambda: hosts.has_begun("one"))
        controller.kill()
    assert not project.trials("one")
    assert "collected from the interrupted session" in resume_and_check(project, hosts, settings)


@pytest.mark.slow
@pytest.mark.parametrize("moment", MOMENTS, ids="{:.2f}".format)
def test_a_kill_loses_and_repeats_no_finished_trial(project, hosts, length_s, settings, moment):
    with project.start(hosts.hosts(*NAMES), **settings) as controller:
        # The last moments of a run that happens to be quick fall after its end.
        with pytest.raises(subprocess.TimeoutExpired) if moment < 0.5 else suppress(subprocess.TimeoutExpired):
            controller.wait(moment * length_s)
        controller.kill()
    resume_and_check(project, hosts, settings)
