"""A resume names what has changed since the run began, and repeats no secret."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline, cmdline_masking
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner, resuming
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support.errors import raises
from support.hosts import settings, state, survey


def today(options):
    found = state(options)
    return survey(found | cmdline_masking.describe(cmdline.split(found["cmdline"]), b"key"))


def plan(env=None):
    workloads = [{"name": "w", "command": "true", "env": env or {}}]
    return planner.make_plan(
        "a", settings(matrix=[{"name": "A"}, {"name": "B"}], workloads=workloads), survey(), 7, None
    )


@pytest.fixture
def resume(tmp_path):
    def resume(first, second, earlier=None, later=None):
        folder = RunFolder(tmp_path).host("a")
        folder.write("plan", (earlier or plan()).stored())
        folder.write("survey", first)
        return resuming.resume_plan(later or plan(), second, folder, 7)

    return resume


@pytest.mark.parametrize(
    ("first", "second", "change"),
    [
        (today(""), today("isolcpus=1"), "gained isolcpus=1"),
        (today("rootpw=hunter2"), today("rootpw=hunter3"), r"gained rootpw=\[hidden:\w+\] and lost rootpw="),
        (survey(state("rootpw=hunter2")), today(""), r"lost rootpw=\[hidden\]"),
    ],
)
def test_a_changed_command_line_refuses_the_host(resume, first, second, change):
    with raises("run-changed") as refusal:
        resume(first, second)
    refusal.match(change)
    assert "hunter" not in str(refusal.value)


def test_a_run_of_the_first_release_goes_on_though_it_stored_more(resume):
    first = survey(state("rootpw=hunter2 vt.handoff=7")) | {"bios": {"settings": {"SgxEpoch0": 77, "MemTest": True}}}
    second = today("rootpw=hunter2") | {"bios": {"settings": {"MemTest": True}, "left_alone": ["SgxEpoch0"]}}
    assert resume(first, second) == plan()


def test_a_changed_variable_is_named_without_its_values(resume):
    with raises("run-changed", "DB_PASSWORD") as refusal:
        resume(survey(), survey(), plan({"DB_PASSWORD": "hunter2"}), plan({"DB_PASSWORD": "hunter3"}))
    assert "hunter" not in str(refusal.value)
