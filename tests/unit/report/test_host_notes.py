"""What the plan and the report say of a host's profiles, artifacts and noise."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.hosts import build_host_sections
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import admission
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import attachments
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder, Slot
from support import hosts
from support.counted import MATRIX, add_profiles, write_counted


def read_notes(run):
    return " ".join(inputs.load([run]).hosts["db1"].notes)


def test_a_finished_run_promises_no_profile_and_one_more_round_gives_it(tmp_path):
    run = write_counted(tmp_path / "run")

    def resume(rounds):
        folder, workloads = RunFolder(run).host("db1"), [{"name": "build", "command": "make"}]
        settings = hosts.settings(matrix=MATRIX, rounds=rounds, workloads=workloads, explain=True)
        survey = folder.read_survey() | {"perf": {"installed": True, "whole_host": True, "problem": None}}
        plan, found = admission.plan_or_resume(folder, settings, survey, 7, None)
        return " ".join(admission.admit(plan, settings, found, folder, False)["printout"]["lines"])

    for text in (resume(3), read_notes(run)):
        assert "no profile of 'Off' and 'Stock'" in text
        assert "raise sidelab_rounds by 1" in text
        assert attachments.PROFILED_NOTE not in text
    assert attachments.PROFILED_NOTE in resume(4)
    add_profiles(run, {"make;a": 9}, {"make;a": 9})
    assert attachments.PROFILED_NOTE in resume(3)


def test_the_report_says_where_the_artifacts_are_and_that_some_are_not(tmp_path):
    run = write_counted(tmp_path / "run")
    assert "artifacts" not in read_notes(run)
    sent = {"files": {}, "left_out": {"big.log": "too large"}, "masked": []}
    attachments.move_out({"build": {"artifacts": sent}}, RunFolder(run).host("db1"), Slot(1, 1))
    notes = read_notes(run)
    assert ("hosts/db1/artifacts" in notes, "left out" in notes, "changed" in notes) == (True, True, False)


@pytest.mark.parametrize("reboots", [True, False])
def test_a_longer_wait_is_advised_only_where_a_boot_is_waited_for(tmp_path, reboots):
    dataset = inputs.load([write_counted(tmp_path / "run", lambda trial: trial["settled"].update(busy_cpus=3))])
    assert dataset.hosts["db1"].reboots
    dataset.hosts["db1"].reboots = reboots
    (section,) = build_host_sections(dataset, analyse(dataset.samples))
    (busy,) = (each for each in section.suspicions if each.kind == "busy")
    assert ("sidelab_settle" in busy.remedy) == reboots
