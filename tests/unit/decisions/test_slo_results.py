"""From the stored steps of searches to the intervals, the gate and the count of hosts."""

import json
import random

import numpy as np
import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import rate_search
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from support.reports import analysed, report, write_run

P99 = {"name": "p99", "unit": "ms", "pattern": r"p99 (\S+)"}
SLO = {"metric": "p99", "unit": "ms", "at_most": 10, "start": 100, "min_rate": 1, "max_rate": 20_000_000}


def search(true, jitter=1, errors=False, **slo):
    steps, failure = [], None
    try:
        for rate in rate_search.choose_rates(SLO | slo, None, jitter, steps):
            value, outcome = (5, "met") if rate <= true else (5 if errors else 50, "missed")
            steps.append({"rate": rate, "value": value, "outcome": outcome, "problem": None})
    except rate_search.HostError as error:
        failure = str(error)
    return {"failure": failure, "runs": [{"warmup": False, "seconds": 1, "stdout": "", "stderr": "", "steps": steps}]}


def write(path, rates, errors=False, **slo):
    """`rates` has each workload's true rates under Off, Stock and Auto: one for both rounds, or one for each."""

    def change(trial):
        record, config = trial["workloads"].pop("build"), ("Off", "Stock", "Auto").index(trial["config"])
        true = {name: np.broadcast_to(own[config], 2)[trial["round"] - 1] for name, own in rates.items()}
        trial["workloads"] = {name: record | search(rate, 1, errors, **slo) for name, rate in true.items()}

    entry = {"command": "load", "metrics": [P99], "slo": {"metric": "p99", "at_most": 10, **slo}}
    return write_run(path, rounds=2, change=change, workloads=[{"name": name, **entry} for name in rates])


def test_a_config_that_meets_the_slo_at_no_rate_fails_and_gets_no_mean_and_no_hosts(tmp_path, capsys):
    run = write(tmp_path / "run", {"web": (8000, 6400, 6400), "api": (8000, 8000, 0)})
    report(tmp_path / "out", run)
    for source in (run, tmp_path / "out/samples.csv"):
        assert main(["gate", str(source), "--budget", "40"]) == 3
        content = compose(inputs.load([source]))
        assert content.analysis.summaries[["config", "workloads"]].to_numpy().tolist() == [["Off", 2], ["Stock", 2]]
        (cost,) = [each.text for each in content.findings if "'Auto' needed" in each.text]
        assert "leaves out api, where it meets the SLO at no rate" in cost
        capsys.readouterr()
        assert main(["capacity", str(source), "--hosts", "100", "--baseline", "Off", "--json"]) == 0
        counts = [row["extra_hosts"] for row in json.loads(capsys.readouterr().out)["rows"]]
        assert counts == [0, pytest.approx(13, abs=1), None]


def test_a_config_that_meets_the_slo_in_only_some_trials_is_not_counted_from_those(tmp_path, capsys):
    run = write(tmp_path / "run", {"api": (8000, 6400, (8000, 0))})
    assert report(tmp_path / "out", run)["rows"][2]["overhead_pct"] is None
    for source in (run, tmp_path / "out/samples.csv"):
        assert main(["gate", str(source), "--budget", "40"]) == 4
        capsys.readouterr()
        assert main(["capacity", str(source), "--hosts", "100", "--baseline", "Off", "--json"]) == 0
        counts = [row["extra_hosts"] for row in json.loads(capsys.readouterr().out)["rows"]]
        assert counts == [0, pytest.approx(25, abs=1), None]


@pytest.mark.parametrize(("rates", "slo"), [((0, 0, 0), {}), ((8000, 8000, 7800), {"min_rate": 7900})])
def test_a_miss_at_every_rate_is_no_failure_if_the_baseline_does_little_better(tmp_path, rates, slo):
    assert main(["gate", str(write(tmp_path, {"api": rates}, **slo)), "--budget", "40"]) == 4


def test_searches_that_agree_still_have_the_error_of_their_gaps_also_in_the_samples(tmp_path):
    run = write(tmp_path / "run", {"api": (8000, 6400, 6400), "web": (4000, 3200, 3200)}, errors=True)
    first = report(tmp_path / "out", run)
    for row in (first["rows"][1], first["summaries"][1]):
        assert row["ci_low_pct"] < 24.5 < 25.5 < row["ci_high_pct"]
    again = compose(inputs.load([tmp_path / "out/samples.csv"])).analysis
    assert again.rows["ci_high_pct"][1] == pytest.approx(first["rows"][1]["ci_high_pct"])
    assert all(curve.ended_by_errors for each in again.load_curves for curve in each.curves)
    assert "higher rates gave errors" in (tmp_path / "out/report.md").read_text()


def test_more_searches_shrink_the_noise_of_the_gaps_but_not_their_bias(tmp_path):
    chance, lines = random.Random(1), ["workload,config,metric,value,unit,better,round,missed_rate,host,boot"]
    for workload, gaps in (("alike", (0.01, 0.01)), ("unlike", (0.01, 0.03))):
        for config, true, gap in zip("AB", (8000, 6400), gaps, strict=True):
            for number in range(200):
                found = true / (1 + gap * chance.random())
                trial = f"{number},{found * (1 + gap)},h,{config}{number}"
                lines.append(f"{workload},{config},rate at SLO,{found},req/s,higher,{trial}")
    alike, unlike = analysed(tmp_path, "\n".join(lines)).rows.query("config == 'B'").to_dict("records")
    assert 24.8 < alike["ci_low_pct"] < 25 < alike["ci_high_pct"] < 25.2
    assert unlike["ci_low_pct"] < 25 < 26 < unlike["overhead_pct"]


def test_low_rates_are_not_blamed_on_the_printed_digits(tmp_path):
    note = compose(inputs.load([write(tmp_path, {"api": (8, 6, 6)})])).analysis.rows["note"][1]
    assert "whole numbers" in note


def test_a_workload_that_fails_in_each_round_is_one_test_of_the_gate(tmp_path, capsys):
    def change(trial):
        trial["workloads"]["build"]["failure"] = f"failed after {trial['round']} s"

    assert main(["gate", str(write_run(tmp_path, change=change)), "--budget", "40", "--config", "Auto", "--json"]) == 4
    (reason,) = [case["reason"] for case in json.loads(capsys.readouterr().out)["cases"] if case["kind"] == "run"]
    assert reason.startswith("no number in 3 rounds")
