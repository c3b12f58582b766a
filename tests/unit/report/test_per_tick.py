"""Factorio's two estimators, from imported logs, run folders and typed tables."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from support.errors import raises
from support.outputs import factorio, phoronix
from support.reports import analysed, imported, report, write_run

MS = 1_000_000
RUNS = [1 * MS, 10 * MS], [3 * MS, 10 * MS]
# By minimum the ticks' ratios are 1.5 and 1, by sum 1.25 and 1.1. A ratio of totals would be 1.05 or 1.125.
SLOWER = [3 * MS // 2, 10 * MS], [7 * MS // 2, 12 * MS]


def compared(tmp_path, capsys, before, after):
    texts = [imported(capsys, tmp_path, name, *logs).out for name, logs in (("off", before), ("on", after))]
    return analysed(tmp_path, *texts)


def typed(runs, maps):
    """For each map, the baseline's sum of a tick whose minimum is 100, and whose other sum is 10,100 of 100 runs."""
    lines = ["config,workload,metric,value,unit,tick,runs"]
    for name, total in maps.items():
        for config, each, count in (("off", total, runs), ("on", 10_100, 100)):
            lines.append(f'{config},{name},"wholeUpdate, minimum of runs",100,ns,0,{count}')
            lines.append(f'{config},{name},"wholeUpdate, sum of runs",{each},ns,0,{count}')
    return "\n".join(lines)


def write_run_with_output(path, parser, stdout):
    def change(trial):
        trial["workloads"]["build"]["runs"][0]["stdout"] = stdout(trial)

    write_run(path, change=change)
    plan = path / "hosts/db1/plan.json"
    stored = json.loads(plan.read_text())
    stored["workloads"][0]["parser"] = parser
    stored["workloads"][0]["metrics"][0].update(name="tick time, mean of runs", unit="ms")
    plan.write_text(json.dumps(stored))
    return path


def test_each_estimator_is_the_mean_of_the_ticks_ratios(tmp_path, capsys):
    analysis = compared(tmp_path, capsys, [factorio(*RUNS)], [factorio(*SLOWER)])
    (found,) = analysis.per_tick
    assert (found.minimum_pct, found.sum_pct) == pytest.approx((25, 17.5))
    assert not analysis.rows["metric"].str.contains("wholeUpdate").any()
    assert analysis.rows["ci_low_pct"].isna().all()


def test_more_runs_are_no_overhead(tmp_path, capsys):
    analysis = compared(
        tmp_path, capsys, [factorio(*RUNS)], [factorio(*RUNS, [MS // 2, 10 * MS], [7 * MS // 2, 10 * MS])]
    )
    (found,) = analysis.per_tick
    assert (found.minimum_pct, found.sum_pct) == (None, 0)
    overheads = analysis.rows[~analysis.rows["is_baseline"]].set_index("metric")["overhead_pct"]
    assert overheads["tick time, mean of runs"] == pytest.approx(0)
    assert overheads.isna()["tick time, fastest run"]


def test_more_trials_do_not_lower_the_minimum(tmp_path, capsys):
    lucky = factorio([MS // 2, 10 * MS], [7 * MS // 2, 10 * MS])
    (found,) = compared(tmp_path, capsys, [factorio(*RUNS)], [factorio(*RUNS), lucky]).per_tick
    assert (found.minimum_pct, found.sum_pct, found.runs, found.baseline_runs) == (0, 0, 4, 2)
    assert "first 2 runs" in found.notes[0]


def test_a_log_imported_twice_has_no_more_runs(tmp_path, capsys):
    off, on = (imported(capsys, tmp_path, name, factorio(*RUNS)).out for name in ("off", "on"))
    assert analysed(tmp_path, off + on + on).per_tick[0].runs == 2


@pytest.mark.parametrize(
    "other", [factorio(*RUNS, checksum=78), factorio([MS] * 3, [MS] * 3)], ids=["checksum", "ticks"]
)
def test_different_work_is_not_compared(tmp_path, capsys, other):
    analysis = compared(tmp_path, capsys, [factorio(*RUNS)], [other])
    (found,) = analysis.per_tick
    assert (found.minimum_pct, found.sum_pct) == (None, None)
    assert "different work" in found.notes[0]
    assert analysis.rows.loc[~analysis.rows["is_baseline"], "overhead_pct"].isna().all()


def test_sums_that_are_a_run_short_give_no_overhead_on_any_map(tmp_path):
    maps = {"steady": 9_999, "noisy": 10_049}
    found = analysed(tmp_path, typed(100, maps)).per_tick
    assert [(each.workload, each.minimum_pct, each.sum_pct) for each in found] == [(n, 0, None) for n in (*maps, "")]
    assert found[0].sum_as_stated_pct == pytest.approx(100 / 99)
    assert "1 sum of 'off' cannot come from 100 runs (there is room for 99)" in found[0].notes[0]
    assert found[0].notes[0].endswith("would give 0.76%, and the most runs that the sums allow -0.25%")
    assert analysed(tmp_path, typed(99, maps)).per_tick[0].sum_pct == pytest.approx(0)


def test_typed_ticks_need_their_count_of_runs(tmp_path):
    with raises("not-whole-number", "'runs'"):
        analysed(tmp_path, typed("", {"a": 10_000}))


def test_a_run_has_both_figures_in_every_format_and_again_from_its_samples(tmp_path, capsys):
    run = write_run_with_output(
        tmp_path / "run", "factorio", lambda trial: factorio(*(RUNS if trial["config"] == "Off" else SLOWER))
    )
    found = report(run, run)["per_tick"]
    assert [(each["config"], each["runs"], each["minimum_pct"]) for each in found] == [
        ("Stock", 6, 25),
        ("Auto", 6, 25),
    ]
    page = (run / "report.html").read_text()
    for text in (capsys.readouterr().out, (run / "report.md").read_text(), page):
        assert "25.00" in text
        assert "17.50" in text
    assert 'alt="build on db1' in page
    assert (run / "plots/overhead-ticks-1-build.png").stat().st_size
    again = analysed(tmp_path, (run / "samples.csv").read_text()).per_tick
    assert [each.sum_pct for each in again] == [each["sum_pct"] for each in found]


def test_a_config_without_results_is_missing_under_the_metrics_that_the_tool_named(tmp_path):
    def stdout(trial):
        return phoronix(("AES", "MB/s", {"a": None if trial["config"] == "Off" else 5}))

    rows = compose(inputs.load([write_run_with_output(tmp_path / "run", "phoronix", stdout)])).analysis.rows
    assert rows[["metric", "trials"]].to_numpy().tolist() == [["AES", 0], ["AES", 3], ["AES", 3]]
