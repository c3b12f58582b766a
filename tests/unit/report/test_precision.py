"""Stein's rule, against a calculation by hand and in a small simulation."""

import math

import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import precision
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from scipy import stats
from support.reports import report

from benchmarks import precision as benchmark
from benchmarks import simulation

FIRST = [0.10, 0.12, 0.09, 0.13]
T = stats.t.ppf(0.975, len(FIRST) - 1)


def host(differences, name="db1", cap=100):
    rounds = range(1, len(differences) + 1)
    table = pd.DataFrame(
        [("Off", number, 10.0) for number in rounds]
        + [("On", number, 10 * math.exp(each)) for number, each in zip(rounds, differences, strict=True)],
        columns=["config", "round", "value"],
    )
    rule = {"precision_pct": 1, "first_rounds": len(FIRST), "max_rounds": cap}
    return table.assign(host=name, workload="build", metric="time", unit="s", better="lower", **rule)


def test_the_first_rounds_alone_set_the_number_of_rounds():
    needed = math.ceil((T * np.std(FIRST, ddof=1) / math.log(1.01)) ** 2)
    fleet = [host([*FIRST, 0.5]), host(FIRST, "capped", cap=9), host([0.1, 0.101, 0.1, 0.1], "quiet")]
    taken = precision.count_rounds(frame.complete(pd.concat(fleet)), None, {})
    assert taken["rounds"].to_dict() == {"db1": needed, "capped": 9, "quiet": 4}


def test_the_interval_has_the_first_rounds_spread_and_all_rounds_mean():
    differences = [*FIRST, 0.11, 0.14, 0.12, 0.12]
    row = analyse(frame.complete(host(differences))).rows.iloc[1]
    half_width = T * np.std(FIRST, ddof=1) / math.sqrt(8)
    assert row["test"] == "stein"
    assert row["ci_low_pct"] == pytest.approx(100 * math.expm1(np.mean(differences) - half_width))


def test_a_host_that_turned_noisy_is_not_given_its_quiet_starts_interval():
    differences = [0.1, 0.101, 0.1, 0.099, 0.3, -0.1, 0.2, 0.0]
    analysis = analyse(frame.complete(host(differences)))
    row = analysis.rows.iloc[1]
    assert row["ci_low_pct"] == pytest.approx(
        100 * math.expm1(stats.ttest_1samp(differences, 0).confidence_interval()[0])
    )
    assert "far noisier" in row["note"]
    assert analysis.precision["outcome"].tolist() == ["short"]


def test_the_report_names_the_hosts_that_hit_the_cap(tmp_path):
    fleet = [host([*FIRST, 0.11], "noisy", cap=5), host([0.1, 0.101, 0.1, 0.1], "quiet"), host(FIRST, "stopped")]
    pd.concat(fleet).to_csv(tmp_path / "in.csv")
    document = report(tmp_path / "out", tmp_path / "in.csv")
    outcomes = {each["host"]: each["outcome"] for each in document["precision"]}
    assert outcomes == {"noisy": "capped", "quiet": "reached", "stopped": "short"}
    assert any("hit the cap" in each and ": noisy." in each for each in document["findings"])
    assert "It hit the cap of 5 rounds" in (tmp_path / "out/report.html").read_text()


def test_a_small_fleet_reaches_its_precision_with_honest_intervals():
    analysis = analyse(benchmark.by_the_rule(benchmark.every_round(600)))
    rows = analysis.rows[~analysis.rows["is_baseline"]]
    assert 93 < simulation.coverage(rows) < 97
    assert benchmark.reaching(rows).mean() > 0.95
    assert analysis.precision["rounds"].mean() < 20
