"""Parts with known costs, through the analysis and into every form of the report."""

import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from support.reports import report

# PTI adds 20 and Spectre v2 adds 10, or 13 on top of PTI. mitigations=off saves 2 more.
TIMES = {"all": 100, "PTI; Spectre v2": 102, "Spectre v2": 122, "none": 135, "PTI": 112}
TRUTH = {
    ("ladder", "PTI"): 20,
    ("ladder", "Spectre v2"): 13,
    ("ladder", "remainder"): 2,
    ("ladder", "total"): 35,
    ("alone", "PTI"): 23,
    ("alone", "Spectre v2"): 13,
    ("alone", "remainder"): -1,
    ("alone", "total"): 35,
}


def measured(hosts=1, rounds=6, noise=0.002, workloads=("build",)):
    index = pd.MultiIndex.from_product(
        [[f"h{n}" for n in range(hosts)], workloads, TIMES, range(1, rounds + 1)],
        names=["host", "workload", "parts_off", "round"],
    )
    table = index.to_frame(index=False)
    luck = np.exp(np.random.default_rng(3).normal(0, noise, len(table)))
    times = table["parts_off"].map(TIMES) * luck
    return table.assign(config="off: " + table["parts_off"], metric="time", value=times, unit="s", better="lower")


def costs(table, **options):
    found = analyse(frame.complete(table), **options).attribution
    return found.set_index(["view", found["part"].where(found["part"] != "", found["kind"])]).sort_index()


def test_both_views_find_the_costs_and_add_up():
    found = costs(measured())["cost_pct"]
    assert found.to_dict() == pytest.approx(TRUTH, abs=0.5)
    for view in ("ladder", "alone"):
        assert found[view].drop("total").sum() == pytest.approx(found[view, "total"])


def test_rates_typed_labels_and_another_baseline_give_the_same_costs():
    times = measured()
    rates = times.assign(value=1 / times["value"], unit="ops/s", better="higher")
    expected = pytest.approx(costs(times)["cost_pct"].to_dict())
    typed = times["parts_off"].str.replace("; ", ";").replace({"all": "ALL", "none": "None"})
    assert costs(times.assign(parts_off=typed))["cost_pct"].to_dict() == expected
    assert costs(rates)["cost_pct"].to_dict() == expected
    assert costs(times, baseline="off: none")["cost_pct"].to_dict() == expected


@pytest.mark.parametrize("noise", [0.01, 0.15])
def test_the_intervals_cover_the_truth(noise):
    found = costs(measured(hosts=400, rounds=4, noise=noise))
    truth = found.index.map(TRUTH).to_numpy(float)
    assert 0.93 < ((found["ci_low_pct"] <= truth) & (truth <= found["ci_high_pct"])).mean() < 0.97


def test_a_config_without_numbers_costs_only_the_figures_that_need_it():
    table = measured()
    found = costs(table.assign(value=table["value"].mask(table["parts_off"] == "PTI")))
    assert {*found.index[found["verdict"] == "missing"]} == {("alone", "PTI"), ("alone", "remainder")}
    assert costs(table[table["parts_off"] != "all"]).empty


def test_one_round_gives_figures_without_intervals():
    found = costs(measured(rounds=1))
    assert found["ci_low_pct"].isna().all()
    assert {*found["verdict"]} == {"inconclusive"}


def test_every_form_of_the_report_has_it(tmp_path, capsys):
    hostile = "<b>$x$"
    table = measured(workloads=("build", "serve"))
    table.assign(parts_off=table["parts_off"].str.replace("Spectre v2", hostile)).to_csv(tmp_path / "in.csv")
    document = report(tmp_path / "out", tmp_path / "in.csv")
    assert {row["workload"] for row in document["attribution"]} == {None, "build", "serve"}
    assert sum(", PTI costs " in finding for finding in document["findings"]) == 2
    assert not any(" took " in finding and "PTI" in finding for finding in document["findings"])
    page = (tmp_path / "out/report.html").read_text()
    for text in (capsys.readouterr().out, page, (tmp_path / "out/report.md").read_text()):
        assert "All workloads: what each mitigation costs" in text
        assert "Unexplained" in text
    assert hostile not in page
    assert "Unexplained" in (tmp_path / "out/plots/overhead-parts-1-all.svg").read_text()
    again = report(tmp_path / "again", tmp_path / "out/samples.csv")["attribution"]
    assert [row["cost_pct"] for row in again] == pytest.approx([row["cost_pct"] for row in document["attribution"]])


def test_a_large_fleet_gets_one_sentence_and_one_figure(tmp_path):
    measured(hosts=30, rounds=3).to_csv(tmp_path / "in.csv")
    findings = report(tmp_path / "out", tmp_path / "in.csv")["findings"]
    assert any(each.startswith("At build on 30 hosts, PTI costs ") for each in findings)
    assert "ladders of 30 hosts" in (tmp_path / "out/plots/overhead-parts-1-build.svg").read_text()
