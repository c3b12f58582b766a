"""`sidelab history` on run folders as users have them, and its statistics."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import change_points
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.history import runs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import host_state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from hypothesis import given, settings
from hypothesis import strategies as st
from support import hosts
from support.histories import read_history, write_month
from support.pool_runs import FOUR, write_pools
from support.project import CHECKOUT

from benchmarks import history as benchmark

NEWER = {"kernel": "6.8.12"}


def list_differences(differences):
    return [(each["what"], each["old"], each["new"]) for each in differences]


def record_no_candidate(path, stock):
    folder = RunFolder(path).host("db1")
    shutil.rmtree(folder.path)
    folder.write("survey", hosts.survey(hosts.state(**stock)))
    host_state.update(folder, lambda state: state.stopping(f"{host_state.NO_CANDIDATE}: it runs the newest"))


def test_each_change_in_cost_is_beside_its_change_in_state(tmp_path, capsys):
    for month in range(9):
        stock = NEWER if month >= 3 else {}
        if month >= 6:
            stock = stock | {"microcode": ["0xf4"], "lines": hosts.MITIGATED | {"meltdown": "Vulnerable"}}
        path = write_month(
            tmp_path, month, {"db1": 115 if month >= 3 else 100}, 12 if month >= 6 else 0, stock, budget="5%", rounds=4
        )
        if month == 3:
            record_no_candidate(path, stock)
    found = read_history(capsys, tmp_path)
    assert [run["pools"]["db"] for run in found["runs"]] == [
        *["pass"] * 3,
        "no_candidate",
        "pass",
        "pass",
        *["fail"] * 3,
    ]
    assert (found["runs"][0]["run"], found["runs"][0]["date"]) == ("2020-01", "2020-01-03T22:00:00Z")
    adopted, slower, dearer = found["changes"]
    kernel = [("Kernel", "6.8.0", "6.8.12")]
    assert (adopted["run"], adopted["cost"], list_differences(adopted["state"])) == ("2020-04", [], kernel)
    (cost,) = slower["cost"]
    assert (slower["run"], cost["config"], list_differences(cost["came_with"])) == ("2020-05", "Stock", kernel)
    assert cost["ci_low_pct"] < 15 < cost["ci_high_pct"]
    (cost,) = dearer["cost"]
    assert (dearer["run"], dearer["opens"], cost["baseline"]) == ("2020-07", ["Meltdown"], "Stock")
    assert (cost["old"], cost["new"]) == pytest.approx((0, 12), abs=0.6)
    assert list_differences(cost["came_with"]) == [("Microcode", "0xf0", "0xf4")]


def test_a_pools_row_names_the_tried_kernel_and_counts_a_host_that_never_answered(tmp_path, capsys):
    run = write_pools(tmp_path / "run", [replace(FOUR[0], size=6)])
    hosts.mark_refused(RunFolder(run).host("web06"), "it does not answer")
    assert read_history(capsys, tmp_path)["runs"][0]["pools"] == {"web": "broken"}
    assert main(["history", str(tmp_path)]) == 0
    assert all(text in (tmp_path / "history.html").read_text() for text in ("6.12.0", "5 of 6"))


def test_a_folder_of_reports_with_all_that_collects_there(tmp_path, capsys):
    reports = tmp_path / "reports"
    first, unfinished, refused, damaged, future = (write_month(reports, month, budget="5%") for month in range(5))
    shutil.copytree(CHECKOUT / "tests/fixtures/run-format-1", reports / "released")
    shutil.copytree(first, reports / "backup")
    hosts.write_tree(reports, dict.fromkeys(("survey/survey.json", "audit/audit.json", "result.json"), "{}"))
    hosts.mark_drained(RunFolder(unfinished).host("db1"))
    shutil.rmtree(refused / "hosts")
    hosts.mark_refused(RunFolder(refused).host("db1"), "it does not answer")
    (damaged / "hosts/db1/survey.json").write_text(json.dumps(hosts.survey(cpu=None)))
    (future / "run.json").write_text('{"format": 99}')
    found = read_history(capsys, *sorted(reports.iterdir()), first / "run.json")
    assert [(run["run"], run["outcome"], [*run["pools"].values()]) for run in found["runs"]] == [
        ("2020-01", "pass", ["pass"]),
        *((name, "broken", ["broken"]) for name in ("2020-02", "2020-03")),
        ("2020-04", "broken", []),
        ("released", "measured", ["measured"]),
    ]
    assert "has not ended on db1" in found["runs"][1]["problem"]
    assert [("Upgrade Sidelab" in note, "is a copy of" in note) for note in found["notes"]] == [(1, 0), (0, 1)]
    assert found["changes"] == []


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"workloads": [{"name": "build", "command": "make all"}]}, "the workload changed"),
        ({"matrix": [{"name": "Stock", "cmdline": "loglevel=7"}, {"name": "Quiet"}]}, "a config's settings changed"),
        ({"seconds": {"db2": 200}}, "other hosts were measured, and too few to speak for the pool"),
    ],
)
def test_unlike_results_are_not_compared(tmp_path, capsys, changed, reason):
    write_month(tmp_path, 0)
    write_month(tmp_path, 1, **{"seconds": {"db1": 200}} | changed)
    found = read_history(capsys, tmp_path)
    assert (found["changes"], [(each["run"], each["reason"]) for each in found["not_compared"]]) == (
        [],
        [("2020-02", reason)],
    )


def test_a_pool_keeps_its_past_when_it_gets_a_name_but_not_when_it_gets_another_cpu(tmp_path, capsys):
    write_month(tmp_path, 0, pool=None)
    write_month(tmp_path, 1, {"db1": 200})
    write_month(tmp_path, 2, {"db1": 50}, cpu="Other CPU")
    found = read_history(capsys, tmp_path)
    assert [[*run["pools"]] for run in found["runs"]] == [["db (Example CPU)"]] * 2 + [["db (Other CPU)"]]
    assert [(each["run"], len(each["cost"]), len(each["state"])) for each in found["changes"]] == [
        ("2020-02", 1, 0),
        ("2020-03", 0, 1),
    ]


def test_a_candidate_is_followed_from_kernel_to_kernel(tmp_path, capsys):
    for month, (kernel, overhead) in enumerate([("6.12.0", 0), ("6.12.0", 0), ("7.0.0", 30)]):
        write_month(tmp_path, month, overhead=overhead, matrix="update", candidate={"kernel": kernel})
    ((cost,),) = [change["cost"] for change in read_history(capsys, tmp_path)["changes"]]
    assert (cost["runs_after"], list_differences(cost["came_with"])) == (1, [("Kernel", "6.12.0", "7.0.0")])


def test_pools_have_their_own_verdicts_and_new_hosts_show_their_kernel(tmp_path, capsys):
    for month, stock in enumerate([{}, NEWER]):
        write_month(tmp_path, month, {f"db{month}{n}": 100 + n + 60 * month for n in range(5)}, 0, stock, budget="5%")
        write_month(tmp_path, month, {"web1": 100}, 20, budget="5%", pool="web")
    found = read_history(capsys, tmp_path)
    assert (found["runs"][1]["outcome"], found["runs"][1]["pools"]) == ("fail", {"db": "pass", "web": "fail"})
    (change,) = found["changes"]
    assert (change["cost"][0]["shares_hosts"], list_differences(change["state"])) == (
        0,
        [("Kernel", "6.8.0", "6.8.12")],
    )


def test_the_page_has_a_chart_and_keeps_names_as_text(tmp_path, capsys):
    for month in range(2):
        write_month(tmp_path, month, {"db1": 100 + 100 * month}, pool="<i>$db$", stock=NEWER if month else {})
    assert main(["history", str(tmp_path)]) == 0
    printed, page = " ".join(capsys.readouterr().out.split()), (tmp_path / "history.html").read_text()
    for words in ("Only this run shows it.", "It came with: Kernel 6.8.0 → 6.8.12 on db1.", "only a large change"):
        assert (words in printed, words in page) == (True, True)
    assert (page.count("data:image/svg+xml"), "<i>" in page, "&lt;i&gt;$db$" in page) == (1, False, True)
    assert main(["history", str(tmp_path / "2020-01")]) == 0
    assert "no costs were compared" in (tmp_path / "history.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["nowhere"], "not-a-run"),
        (["mine.csv"], "not-a-run"),
        (["empty"], "no-run"),
        (["reports", "--out", "mine.csv"], "file-exists"),
        (["reports", "--out", "empty"], "not-a-file"),
        (["reports", "--out", "mine.csv/page.html"], "unwritable-file"),
        (["many"], "too-many-runs"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, monkeypatch, capsys, arguments, code):
    monkeypatch.chdir(tmp_path)
    header = json.dumps({"format": 1, "created": "2020-01-01T00:00:00Z"})
    many = {f"many/{number}/run.json": header for number in range((runs.MAX_RUNS + 1) * (code == "too-many-runs"))}
    hosts.write_tree(tmp_path, {"mine.csv": "mine", "empty/.keep": "", "reports/one/run.json": header, **many})
    assert main(["history", *arguments]) == 2
    assert (capsys.readouterr().err.endswith(f"[{code}]\n"), (tmp_path / "mine.csv").read_text()) == (True, "mine")


def test_a_step_of_five_percent_is_found_in_its_month_and_flat_histories_stay_flat():
    right, false = benchmark.measure(benchmark.Scenario(), histories=92)
    assert right >= 90
    assert false <= 5


def find_positions(table):
    levels = change_points.estimate_levels(table)
    return [step.at for step in change_points.find_steps(levels, np.full(len(table), 0.02**2), 0.05)]


@settings(max_examples=40)
@given(st.sets(st.integers(1, 23), max_size=4), st.integers(0, 1000))
def test_large_steps_and_their_rollbacks_are_all_found(positions, seed):
    truth = np.cumsum([at in positions for at in range(24)]) % 2 * 0.3
    assert find_positions((truth + np.random.default_rng(seed).normal(0, 0.003, 24))[:, None]) == sorted(positions)


@settings(max_examples=40)
@given(st.integers(2, 12), st.integers(1, 23), st.integers(0, 1000))
def test_a_slow_host_that_joins_or_leaves_is_no_change(size, month, seed):
    random = np.random.default_rng(seed)
    table = random.normal(0, 0.003, (24, size)) + np.eye(size)[0]
    table[slice(month) if seed % 2 else slice(month, None), 0] = np.nan
    assert find_positions(table) == []
