"""A resume names what has changed since the run began, and repeats no secret."""

from contextlib import nullcontext

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline, cmdline_masking
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import prove_boot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner, resuming
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support.errors import raises
from support.hosts import settings, state, survey
from support.reports import write_host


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


@pytest.mark.parametrize(
    ("first", "second", "is_changed"),
    [
        ("U30", "U30 v2.60", False),
        ("N2HET71W  (1.54 )", "N2HET71W (1.54 )", False),
        ("U30 v2.50", "U30 v2.60", True),
        ("U32", "U30 v2.60", True),
        (None, "U30 v2.60", True),
    ],
)
def test_a_bios_that_the_first_release_spelt_otherwise_is_the_same(resume, first, second, is_changed):
    then, now = state(bios_version=first), state(bios_version=second)
    assert bool(prove_boot(Config("Stock"), now, then, None).mismatches) == is_changed
    with raises("run-changed", "BIOS") if is_changed else nullcontext():
        resume(survey(then), survey(now))


def test_a_changed_variable_is_named_without_its_values(resume):
    with raises("run-changed", "DB_PASSWORD") as refusal:
        resume(survey(), survey(), plan({"DB_PASSWORD": "hunter2"}), plan({"DB_PASSWORD": "hunter3"}))
    assert "hunter" not in str(refusal.value)


def plan_one(**entry):
    return planner.make_plan(
        "a", settings(workloads=[{"name": "build", "command": "make", **entry}]), survey(), 7, None
    )


def test_a_changed_limit_is_named_alone(resume):
    metrics = [{"name": "p99", "unit": "ms", "pattern": "(.+)"}]
    earlier, later = (plan_one(metrics=metrics, slo={"metric": "p99", "at_most": limit}) for limit in (10, 60))
    with raises("run-changed", "from 'slo: at_most: 10.0' to 'slo: at_most: 60.0'"):
        resume(survey(), survey(), earlier, later)


@pytest.mark.parametrize("failure", [None, "exited with status 1"])
def test_a_rebuilt_image_is_refused_once_it_has_given_a_result(tmp_path, failure):
    folder, planned = RunFolder(tmp_path).host("a"), plan_one(container="shop:1")

    def change(trial):
        trial["workloads"]["build"] |= {"inside": {"name": "image 04f1"}, "failure": failure}

    write_host(folder, survey(), planned, lambda *_: (state(), 1), change)
    assert resuming.resume_plan(planned, survey() | {"images": {"build": "image 04f1"}}, folder, 7)
    with nullcontext() if failure else raises("run-changed", "from image 04f1 to image 2d1c"):
        resuming.resume_plan(planned, survey() | {"images": {"build": "image 2d1c"}}, folder, 7)
