"""Workloads that are added to a run that has begun."""

import time
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import admission
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning.time_estimates import TimeEstimate
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session import recording, trials
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.session.host_session import HostSession
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder, Slot
from hypothesis import given, settings
from hypothesis import strategies as st
from support import hosts
from support.errors import raises
from support.reports import measured

OFF, STOCK = {"name": "Off", "cmdline": "mitigations=off"}, {"name": "Stock"}


class Run:
    """A host on which mitigations cost 10%, and which is slower at each start of the run."""

    def __init__(self, path, matrix=(OFF, STOCK)):
        self.run, self.matrix, self.starts = RunFolder(path), list(matrix), 0
        self.run.create(7)
        self.folder = self.run.host("db1")

    def start(self, *entries, rounds=3, most=1000):
        """Return each trial's round, config and workloads."""
        workloads = [{"name": each.partition("=")[0], "command": each} for each in entries]
        chosen = hosts.settings(matrix=self.matrix, rounds=rounds, workloads=workloads)
        plan, found = admission.plan_or_resume(self.folder, chosen, hosts.survey(), 7, None)
        self.planned, self.starts, ran = admission.admit(plan, chosen, found, self.folder, False), self.starts + 1, []
        hosts.mark_drained(self.folder)
        while len(ran) < most and (trial := recording.begin_trial(self.folder, self.planned["earlier_failures"])):
            due = Plan.read(self.folder).list_workloads(Slot(**trial["slot"]))
            recording.store_trial(
                self.folder, trial, {"armed_in_boot": "earlier", "measured": self.measure(trial, due)}
            )
            ran.append((trial["slot"]["round"], trial["config"]["name"], *(each.name for each in due)))
        hosts.mark_stock(self.folder)
        return ran

    def measure(self, trial, workloads):
        off, token = trial["config"]["name"] == "Off", trial["token"]
        line = " ".join([*(trial["config"]["cmdline"] or []), f"sidelab.trial={token}"])
        noise = trial["slot"]["round"] * trial["slot"]["config"] % 3 / 100
        found = measured(hosts.state(line, hosts.UNMITIGATED if off else None, boot_id=token), 0)
        record = found["workloads"].pop("build")
        record["runs"][0]["seconds"] = self.starts * ((100 if off else 110) + noise)
        for each in workloads:
            found["workloads"][each.name] = record | {"failure": "failed" if "typo" in each.job.steps["run"] else None}
        return found

    def files(self):
        return {path.name: path.read_bytes() for _, _, path in self.folder.trial_files()}

    def read(self):
        dataset = inputs.load([self.run.path])
        rows = compose(dataset).analysis.rows.set_index(["workload", "config"])
        return rows[["value", "overhead_pct", "ci_low_pct", "ci_high_pct", "trials", "test"]], dataset.open_gaps()


def test_a_finished_run_measures_only_the_new_workload_and_keeps_every_figure(tmp_path):
    run = Run(tmp_path)
    first = run.start("old")
    files, (before, _) = run.files(), run.read()
    assert run.start("new", "old") == [(number, config, "new") for number, config, _ in first]
    assert (
        "6 trials done. Still to run: 6 trials (6 with only the added workloads), 7 reboots"
        in run.planned["printout"]["lines"][0]
    )
    after, gaps = run.read()
    assert (files.items() < run.files().items(), gaps) == (True, [])
    assert after.loc["old"].equals(before.loc["old"])
    assert after.loc[("new", "Stock")].tolist()[1:] == pytest.approx(before.loc[("old", "Stock")].tolist()[1:])
    assert run.start("new", "old") == []


def test_what_is_still_to_run_is_a_gap_of_the_new_workload_alone(tmp_path):
    run = Run(tmp_path)
    run.start("old")
    run.start("old", "new", most=2)
    assert {(gap.workload, gap.rounds) for gap in run.read()[1]} == {("new", (2, 3))}


@pytest.mark.parametrize(
    ("entries", "named"),
    [(["a=other", "b", "new"], "'a' went"), (["a", "new"], "'b' is gone"), (["b", "new", "a"], "order")],
)
def test_a_change_is_refused_also_beside_an_addition(tmp_path, entries, named):
    run = Run(tmp_path)
    run.start("a", "b")
    with raises("run-changed", named):
        run.start(*entries)


def test_an_addition_may_be_corrected_or_removed_until_it_has_given_a_number(tmp_path):
    run = Run(tmp_path)
    run.start("old")
    assert len(run.start("old", "new=typo")) == 4
    assert any("an added workload failed twice" in gap.reason for gap in run.read()[1])
    assert (run.start("old"), run.read()[1]) == ([], [])
    run.start("old", "new=typo")
    assert (len(run.start("old", "new")), run.read()[1]) == (6, [])
    with raises("run-changed", "'new'"):
        run.start("old", "new=other")


def test_a_config_that_reuses_anothers_trials_does_so_for_the_new_workload_too(tmp_path):
    run = Run(tmp_path, [OFF, STOCK, {"name": "Auto", "cmdline": "mitigations=auto"}])
    first = run.start("old", rounds=4)
    assert [trial[:2] for trial in run.start("old", "new", rounds=4)] == [trial[:2] for trial in first]
    rows, gaps = run.read()
    assert (len(first), gaps) == (10, [])
    assert rows.loc[("new", "Auto"), "overhead_pct"] == pytest.approx(10, abs=0.1)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 7)), min_size=1, max_size=4))
def test_however_a_run_grows_each_workload_runs_once_in_each_round_and_config(tmp_path_factory, starts):
    run, names, rounds, ran = Run(tmp_path_factory.mktemp("run")), ["w0"], 2, []
    for adds, grows, most in [*starts, (False, False, 1000)]:
        names, rounds = [f"w{len(names)}", *names] if adds else names, rounds + grows
        ran += run.start(*names, rounds=rounds, most=most)
    for name in names:
        own = [(number, config, company) for number, config, *company in ran if name in company]
        assert sorted(each[:2] for each in own) == [(n, c) for n in range(1, rounds + 1) for c in ("Off", "Stock")]
        # The two trials of a round are next to each other, and have the same other workloads.
        assert all(a[0] == b[0] and {*a[2]} == {*b[2]} for a, b in zip(own[::2], own[1::2], strict=True))


def test_the_time_left_follows_a_trial_in_which_one_workload_failed(tmp_path):
    run = Run(tmp_path / "run")
    run.start("good", "bad=typo", most=0)
    hosts.mark_drained(run.folder)
    plan = Plan.read(run.folder)
    session = HostSession(
        "db1", {}, str(run.run.path), pace=asdict(TimeEstimate.estimate(plan, hosts.survey(), tmp_path, 1))
    )
    trial = recording.begin_trial(run.folder, []) | {"clock": time.monotonic() - 600}
    line, _ = trials.end_trial(
        session, trial, {"armed_in_boot": "earlier", "measured": run.measure(trial, plan.workloads)}
    )
    assert "about 50 min left" in line
