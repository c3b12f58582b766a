"""What a report says of a screening."""

import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.screening import analyse_screenings
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reports
from support.errors import raises
from support.screenings import COSTS, measure, name_hosts, plan

from benchmarks import screening as simulated

NAMES = name_hosts(14)
TRUTH = COSTS | {"remainder": 0, "total": sum(COSTS.values())}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("screening")
    plan(path, NAMES, pool="db", budget="3%")
    measure(path, NAMES)
    return path


@pytest.fixture(scope="module")
def samples(run):
    return inputs.load([run]).samples


def read_costs(analysis, workload="build"):
    (screening,) = analysis.screenings
    (breakdown,) = (each for each in screening.breakdowns if each.workload == workload)
    return {cost.part or cost.kind: cost.cost_pct for cost in breakdown.costs}


def list_findings(content):
    return "\n".join(finding.text for finding in content.findings)


def test_seven_parts_from_24_boots_are_narrower_than_from_the_90_of_an_attribution():
    attributed = simulated.attribute(10)
    for world in (simulated.World(), simulated.World(spread=0.02, of_two=0.04)):
        figures = simulated.screen(world, 80)
        assert ({*figures["boots"]}, {*attributed["boots"]}) == ({24}, {90})
        assert all(
            simulated.measure_width(figures) < simulated.measure_width(rows) for _, rows in attributed.groupby("view")
        )
        assert 93 <= simulated.measure_coverage(figures) <= 97.5


def test_the_report_has_each_parts_cost_and_decides_nothing_from_the_mixes(run, tmp_path, capsys):
    report = reports.report(tmp_path / "first", run)
    rows = report["screening"]["rows"]
    assert {row["part"] or row["kind"]: row["cost_pct"] for row in rows} == pytest.approx(TRUTH, abs=0.4)
    assert {(row["pool"], row["hosts"], row["pairs"]) for row in rows} == {("db", 12, 12)}
    (finding,) = report["findings"]
    assert finding.startswith(f"In db, at build, Spectre v2 costs {rows[2]['cost_pct']:.1f}%")
    assert "Spectre v1" not in finding
    assert not any(report.get(key) for key in ("rows", "pools", "gaps", "gate", "capacity", "exposure", "attribution"))
    page = (tmp_path / "first/report.html").read_text()
    for text in (capsys.readouterr().out, (tmp_path / "first/report.md").read_text(), page):
        assert "GDS microcode" in text
        assert "Mix " not in text
    assert "12 hosts, 5 parts, 1 workload, 24 trials" in page
    assert list((tmp_path / "first/plots").glob("*screening*.png"))
    again = compose(inputs.load([tmp_path / "first/samples.csv"]))
    assert again.answers.sections[0].data["rows"] == [pytest.approx(row) for row in rows]
    assert list_findings(again) == finding


@pytest.mark.parametrize("command", [["gate", "--budget", "50%"], ["capacity", "--hosts", "9"], ["exposure"]])
def test_no_decision_is_made_from_a_screening(run, capsys, command):
    assert main([*command, str(run)]) == 2
    assert "[only-a-screening]" in capsys.readouterr().err


def test_a_gate_of_other_pools_names_the_screened_one(run, tmp_path, capsys):
    other = reports.write_run(tmp_path / "other", names=["web"])
    main(["gate", str(run), str(other), "--budget", "50%"])
    assert "does not judge db" in " ".join(capsys.readouterr().out.split())


def test_two_runs_are_one_screening(run, tmp_path):
    plan(tmp_path, NAMES[:3], pool="db")
    measure(tmp_path, NAMES[:3])
    analysis = compose(inputs.load([run, tmp_path])).analysis
    assert analysis.screenings[0].breakdowns[0].pairs == 24
    assert read_costs(analysis) == pytest.approx(TRUTH, abs=0.4)


def test_a_config_that_fails_is_a_gap_until_a_resume_makes_it_good(tmp_path):
    plan(tmp_path, ["db"])
    measure(tmp_path, ["db"], broken=["Stock"])
    content = compose(inputs.load([tmp_path]))
    assert read_costs(content.analysis) == pytest.approx(
        COSTS | {"remainder": np.nan, "total": np.nan}, abs=0.4, nan_ok=True
    )
    assert {gap.config for gap in content.dataset.open_gaps()} == {"Stock"}
    assert "build (11 of 12)" in list_findings(content)
    assert "only for the measured host, db" in list_findings(content)
    plan(tmp_path, ["db"])
    assert measure(tmp_path, ["db"]) == {"db": ["Stock"]}
    assert read_costs(compose(inputs.load([tmp_path])).analysis) == pytest.approx(TRUTH, abs=0.4)


def test_figures_without_noise_are_given_without_a_verdict(samples):
    times = [121 - sum(COSTS.get(part, 0) for part in label.split("; ")) for label in samples["parts_off"]]
    content = compose(Dataset("", samples.assign(value=np.array(times, float))))
    assert {cost.verdict for cost in content.analysis.screenings[0].breakdowns[0].costs} == {"inconclusive"}
    assert "Spectre v2 costs 10.0%, PTI costs 6.0%" in list_findings(content)


def test_half_pairs_give_no_number(tmp_path):
    plan(tmp_path, NAMES)
    measure(tmp_path, NAMES, most=1)
    content = compose(inputs.load([tmp_path]))
    assert content.analysis.screenings[0].breakdowns == []
    assert "too few whole pairs" in list_findings(content)


@settings(max_examples=15)
@given(st.sets(st.integers(0, 23), min_size=1, max_size=14))
def test_whichever_trials_are_lost_a_figure_is_right_or_missing(samples, lost):
    (screening,), _ = analyse_screenings(samples.assign(value=samples["value"].mask(samples.index.isin(lost))), 1)
    for cost in (cost for each in screening.breakdowns for cost in each.costs):
        assert cost.verdict == "missing" or cost.cost_pct == pytest.approx(TRUTH[cost.part or cost.kind], abs=1.5)


def test_what_two_parts_cost_together_is_shared_between_them_and_reported(tmp_path):
    plan(tmp_path, NAMES[:2])
    measure(tmp_path, NAMES[:2], together=8)
    content = compose(inputs.load([tmp_path]))
    assert read_costs(content.analysis) == pytest.approx(TRUTH | {"PTI": 10, "Spectre v2": 14, "total": 29}, abs=0.7)
    # Once each part has half of the 8 points, every mix is 2 points off, one way or the other.
    assert content.analysis.screenings[0].breakdowns[0].interaction_pct == pytest.approx(2, abs=0.5)
    assert "do not add up at build" in list_findings(content)


def test_what_only_all_parts_together_cost_is_unexplained(samples):
    slowed = samples.assign(value=samples["value"] * np.where(samples["config"] == "Stock", 1.1, 1))
    (breakdown,) = analyse(slowed).screenings[0].breakdowns
    *parts, rest, total = breakdown.costs
    assert rest.verdict == "slower"
    assert total.cost_pct == pytest.approx(33.1, abs=0.4)
    assert sum(cost.cost_pct for cost in (*parts, rest)) == pytest.approx(total.cost_pct)


def test_rates_count_as_times_and_controls_stay_out_of_the_summary(samples):
    rate = samples.assign(workload="serve", value=1 / samples["value"], unit="ops/s", better="higher")
    control = samples.assign(workload="compute", value=1.0, control="yes")
    analysis = analyse(frame.complete(pd.concat([samples, rate, control]).astype({"workload": str})))
    for workload in ("serve", ""):
        assert read_costs(analysis, workload) == pytest.approx(read_costs(analysis))


def test_unlike_hosts_with_one_name_are_kept_apart(samples):
    others = samples.assign(host="x" + samples["host"].astype(str), likeness="other")
    screenings = analyse(frame.complete(pd.concat([samples, others]))).screenings
    assert [len(each.hosts) for each in screenings] == [12, 12]
    assert screenings[0].pool != screenings[1].pool


@pytest.mark.parametrize("change", [{"parts_off": "PTI; Other"}, {"parts_off": ""}, {"screened_parts": ";"}])
def test_labels_that_do_not_fit_are_refused(samples, change):
    with raises("bad-screening"):
        analyse(frame.complete(samples.assign(**change)))
