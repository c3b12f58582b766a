import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import statistics
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame, reading
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.errors import raises
from support.reports import CYBERUS

from benchmarks import simulation, synthetic

TIMES = st.lists(st.integers(100, 999), min_size=3, max_size=8, unique=True)
WOBBLE = np.array([1, 1.004, 0.997, 1.001, 0.995, 1.003])


def analyse_text(text, **options):
    return analyse(reading.parse(text, reading.Hints()), **options)


def samples(paired=True, workload="w", **configs):
    rows = [
        {"config": name, "value": value, "round": number if paired else np.nan, "boot": f"{name}{number}"}
        for name, values in configs.items()
        for number, value in enumerate(values, 1)
    ]
    return pd.DataFrame(rows).assign(host="h", workload=workload, metric="m", better="lower")


def analyse_tables(*tables, **options):
    return analyse(frame.complete(pd.concat(tables, ignore_index=True)), **options)


def test_the_five_cyberus_times_give_their_overheads_and_no_interval():
    rows = analyse_text(CYBERUS).rows
    assert rows["overhead_pct"].round(1).tolist() == [0, 0, 3.4, 3.4, 25.8]
    assert rows["value"].tolist() == [89, 89, 92, 92, 112]
    assert rows[["ci_low_pct", "ci_high_pct", "p_adjusted", "rounds_needed"]].isna().all(axis=None)
    assert rows["verdict"].tolist() == ["baseline", *["inconclusive"] * 4]


def test_the_iphones_scores_give_their_seven_changes():
    before = [3421, 5833, 12995, 44326, 48766, 44233, 12597]
    after = [3499, 5994, 12865, 45292, 43700, 42762, 12550]
    lines = [f"before,t{n},{old}\nafter,t{n},{new}" for n, (old, new) in enumerate(zip(before, after, strict=True))]
    rows = analyse_text("\n".join(["config,workload,score", *lines])).rows
    assert rows.loc[~rows["is_baseline"], "change_pct"].round(1).tolist() == [
        2.3,
        2.8,
        -1,
        2.2,
        -10.4,
        -3.3,
        -0.4,
    ]


def test_thirty_percent_less_throughput_is_43_percent_more_time():
    row = analyse_text("config,value,unit\nA,100,IOPS\nB,70,IOPS").rows.iloc[1]
    assert (row["change_pct"], row["overhead_pct"]) == pytest.approx((-30, 42.857), abs=1e-3)


@settings(max_examples=25)
@given(TIMES, TIMES, st.booleans())
def test_intervals_and_p_values_are_scipys(base, other, paired):
    if paired:
        base, other = base[: len(other)], other[: len(base)]
    if base == other:
        return
    test = (
        stats.ttest_rel(np.log(other), np.log(base))
        if paired
        else stats.ttest_ind(np.log(other), np.log(base), equal_var=False)
    )
    row = analyse_tables(samples(paired, a=base, b=other)).rows.iloc[1]
    assert row["test"] == ("paired" if paired else "welch")
    assert row["p_adjusted"] == pytest.approx(min(test.pvalue * (4 if min(len(base), len(other)) > 6 else 1), 1))
    assert [row["ci_low_pct"], row["ci_high_pct"]] == pytest.approx(100 * np.expm1(test.confidence_interval()))
    assert row["overhead_pct"] == pytest.approx(100 * (stats.gmean(other) / stats.gmean(base) - 1))


def test_holm_steps_down_within_each_family():
    p = np.array([0.01, 0.04, 0.03, np.nan, 0.02, 0.9, 0.8])
    np.testing.assert_allclose(
        statistics.adjust_holm(p, np.array([0, 0, 0, 0, 1, 2, 2])), [0.03, 0.06, 0.06, np.nan, 0.02, 1, 1]
    )


@pytest.mark.parametrize(("unit", "usual", "stalled"), [("s", 10, 20), ("req/s", 100, 50)])
def test_repeats_count_once_by_their_mean_time_so_that_stalls_count(unit, usual, stalled):
    lines = [
        f"{config},{value},{unit},1" for config, value in [("A", usual), *[("B", usual)] * 3, *[("B", stalled)] * 2]
    ]
    row = analyse_text("\n".join(["config,value,unit,boot", *lines])).rows.iloc[1]
    assert (row["trials"], row["overhead_pct"], row["note"]) == (1, pytest.approx(40), "one trial gives no interval")


def test_each_verdict():
    steady = np.full(6, 100.0)
    noisy = 100 * WOBBLE**20
    chancy = 103 * WOBBLE**7
    found = analyse_tables(
        samples(
            base=steady,
            same=100 * WOBBLE,
            slow=110 * WOBBLE,
            fast=90 * WOBBLE,
            noisy=noisy,
            chancy=chancy,
            gone=[np.nan],
        )
    )
    rows = found.rows.set_index("config")
    assert rows["verdict"].tolist() == [
        "baseline",
        "negligible",
        "slower",
        "faster",
        "inconclusive",
        "inconclusive",
        "missing",
    ]
    assert rows.loc["chancy", "ci_low_pct"] > 0
    assert "could be chance" in rows.loc["chancy", "note"]
    assert f"about {rows.loc['noisy', 'rounds_needed']:,.0f} rounds" in rows.loc["noisy", "note"]


def test_the_negligible_margin_can_be_set():
    table = samples(a=[100] * 6, b=102 * WOBBLE)
    assert [analyse_tables(table, negligible_pct=margin).rows["verdict"][1] for margin in (1, 3)] == [
        "slower",
        "negligible",
    ]


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("old", "new", "step"), [(20, 30, 1), (20, 20, 1), (0.21, 0.32, 0.01), (4.5, 4.6, 0.1)])
def test_the_interval_of_values_too_coarse_to_vary_spans_their_rounding(paired, old, new, step):
    row = analyse_tables(samples(paired, a=[old] * 6, b=[new] * 6)).rows.iloc[1]
    extremes = [100 * ((new + side * step / 2) / (old - side * step / 2) - 1) for side in (-1, 1)]
    assert [row["ci_low_pct"], row["ci_high_pct"]] == pytest.approx(extremes, abs=0.2)
    assert (row["test"], row["verdict"]) == ("rounded", "slower" if new > 1.1 * old else "inconclusive")
    assert np.isnan(row["rounds_needed"])


def test_whole_numbers_whose_differences_agree_by_chance_get_no_narrow_interval():
    row = analyse_tables(samples(True, a=[100, 102], b=[101, 103])).rows.iloc[1]
    assert (row["ci_low_pct"], row["ci_high_pct"]) == pytest.approx((-2.6, 4.7), abs=0.1)
    assert row["verdict"] == "inconclusive"


def test_many_rounds_do_not_average_rounding_away():
    row = analyse_tables(samples(a=[20] * 60, b=[20] * 59 + [21])).rows.iloc[1]
    assert row["ci_high_pct"] > 5


@pytest.mark.parametrize("bad", [0, -1, np.inf])
def test_an_impossible_value_costs_its_own_row_and_no_other(bad):
    good = {"a": [100] * 6, "b": 110 * WOBBLE}
    rows = analyse_tables(samples(**good, c=[100, bad, 101])).rows
    assert np.isnan(rows["overhead_pct"][2])
    assert rows["note"][2].startswith("no overhead")
    shown = ["overhead_pct", "ci_low_pct", "p_adjusted", "verdict"]
    pd.testing.assert_frame_equal(rows[shown][:2], analyse_tables(samples(**good)).rows[shown])


def test_an_unpaired_round_is_left_out_and_noted():
    row = analyse_tables(samples(a=[100, 100, 100, np.nan], b=[110, 111, 109, 500])).rows.iloc[1]
    assert round(row["overhead_pct"]) == 10
    assert "1 round without a partner" in row["note"]


def test_each_kernel_has_its_own_baseline_and_hosts_share_one():
    text = "host,kernel,config,seconds\nx,5,A,10\nx,5,B,11\nx,6,B,30\nx,6,A,20\ny,6,B,4\ny,6,A,2"
    rows = analyse_text(text).rows
    assert rows.loc[rows["config"] == "B", "overhead_pct"].round().tolist() == [10, 50, 100]
    assert set(analyse_text(text, baseline="b").rows["baseline"]) == {"B"}
    with raises("unknown-config", "'C'", "A, B"):
        analyse_text(text, baseline="C")


def test_unlike_units_are_not_compared():
    with raises("different-units", "'s'", "'ms'"):
        analyse_text("config,value,unit\nA,1,s\nB,1100,ms")


def test_the_summary_is_the_geometric_mean_of_common_primary_metrics():
    secondary = samples(workload="one", a=[1] * 6, b=[9] * 6, c=[9] * 6).assign(metric="tail")
    found = analyse_tables(
        samples(workload="one", a=[100] * 6, b=121 * WOBBLE, c=100 * WOBBLE),
        secondary,
        samples(workload="two", a=[100] * 6, b=100 / WOBBLE**0.5, c=400 * WOBBLE),
        samples(workload="not in c", a=[1] * 6, b=[50] * 6),
    ).summaries
    assert found["overhead_pct"].round().tolist() == [0, 10, 100]
    assert found["workloads"].tolist() == [2, 2, 2]
    per_round = np.log(1.21 * WOBBLE**0.5) / 2
    assert found["ci_low_pct"][1] == pytest.approx(
        100 * np.expm1(stats.ttest_1samp(per_round, 0).confidence_interval().low)
    )


def kinds(*tables):
    return [suspicion.kind for suspicion in analyse_tables(*tables).suspicions]


def test_each_cause_for_suspicion_is_found_alone():
    calm = samples(a=100 * WOBBLE, b=110 / WOBBLE)
    assert kinds(calm.assign(steal_pct=0.5, throttle_events=0, busy_cpus=0.1)) == []
    assert kinds(calm.assign(value=calm["value"] * 1.02 ** calm["round"])) == ["drift"]
    assert kinds(calm.assign(value=calm["value"] * np.where(calm.index == 8, 1.2, 1))) == ["outlier"]
    assert kinds(calm.assign(steal_pct=9)) == ["steal"]
    assert kinds(calm.assign(throttle_events=3)) == ["throttling"]
    assert kinds(calm.assign(busy_cpus=2)) == ["busy"]
    assert kinds(calm.assign(control="yes")) == ["control"]
    assert kinds(calm.assign(state="same")) == ["noise_floor"]


def test_a_warning_names_the_host_that_it_is_about():
    calm = samples(a=100 * WOBBLE, b=110 / WOBBLE)
    found = analyse_tables(calm.assign(host="z", steal_pct=9), calm.assign(host="a", steal_pct=30)).suspicions
    assert [(each.host, "30%" in each.cause) for each in found] == [("z", False), ("a", True)]


def test_a_uniform_fleet_has_no_standout_and_no_warning_but_one_odd_host_is_named():
    fleet = synthetic.fleet(300, (0, 5, 20), rounds=6, workloads=2).assign(cpu="Xeon")
    uniform = analyse(frame.complete(fleet))
    assert (len(uniform.standouts), uniform.suspicions) == (0, [])
    fleet.loc[(fleet["host"] == "host17") & (fleet["config"] == "config2"), "value"] *= 1.15
    odd = analyse(frame.complete(fleet)).standouts
    assert odd[["kind", "name", "config"]].to_numpy().tolist() == [["host", "host17", "config2"]]


def test_a_cpu_that_pays_far_more_than_the_others_is_named():
    lines = [f"{n},cpu{n},off,100\n{n},cpu{n},on,{time}" for n, time in enumerate((104, 700, 100, 119))]
    found = analyse_text("\n".join(["host,cpu,config,seconds", *lines])).standouts
    assert found[["kind", "name"]].to_numpy().tolist() == [["cpu", "cpu1"]]


@pytest.mark.parametrize("rounds", [3, 6])
def test_intervals_cover_and_verdicts_hold_in_a_small_simulation(rounds):
    assert [str(result) for result in simulation.at_rounds(rounds, tables=4000) if not result.met] == []


def test_looking_again_and_following_the_advice_hold_in_a_small_simulation():
    results = [*simulation.repeated_looks(2000), *simulation.advised_rounds(300), *simulation.two_days(1500)]
    assert [str(result) for result in results if not result.met] == []


def test_rounds_that_were_planned_at_once_are_one_look():
    table = samples(a=[100.0] * 18, b=100.1 * np.tile(WOBBLE, 3))
    stated = (table, table.assign(look="first"), table.assign(look=np.where(table["round"] > 15, "second", "first")))
    rows = [analyse_tables(each).rows.iloc[1] for each in stated]
    assert [row["looks"] for row in rows] == [3, 1, 2]
    assert len({row["ci_low_pct"] for row in rows}) == 1


def test_rounds_that_hardly_overlap_are_all_used():
    old, new = np.tile(100 * WOBBLE, 2), np.tile(108 / WOBBLE, 2)
    row = analyse_tables(samples(a=old, b=[*[np.nan] * 10, *new])).rows.iloc[1]
    expected = stats.ttest_ind(np.log(new), np.log(old), equal_var=False).confidence_interval()
    assert (row["test"], row["verdict"], row["note"]) == ("welch", "slower", "")
    assert [row["ci_low_pct"], row["ci_high_pct"]] == pytest.approx(100 * np.expm1(expected))


@pytest.mark.parametrize("slowed_by_design", [False, True])
def test_a_control_stays_out_of_the_summary_and_the_opening_finding(slowed_by_design):
    work = [samples(workload=name, a=100 * WOBBLE, b=107 / WOBBLE).assign(control="no") for name in ("one", "two")]
    control = samples(workload="compute", a=100 * WOBBLE, b=226 / WOBBLE)
    control["control"] = np.where((control["config"] == "b") & slowed_by_design, "no", "yes")
    content = compose(Dataset("", frame.complete(pd.concat([*work, control]))))
    assert content.analysis.summaries["overhead_pct"].round().tolist() == [0, 7]
    assert "took 7.0% more time than 'a', over 2 workloads" in content.findings[0].text
    assert "compute" not in content.findings[0].text
    assert ("also slows the control workload compute (+126.0%)" in content.findings[1].text) == slowed_by_design
    assert analyse_tables(control).summaries["overhead_pct"].round().tolist() == [0, 126]


@pytest.mark.parametrize("hosts", [["h"], ["h", "i"]], ids=["host", "pool"])
def test_a_mean_that_is_slower_is_not_called_chance_although_no_workload_is_clear(hosts):
    # Each workload has its slow round at another time, so their mean is steady.
    tables = [
        samples(workload=f"w{n}", a=100 * WOBBLE, b=103 * WOBBLE**2 * np.roll([1.2, 1, 1, 1, 1, 0.9], n))
        for n in range(6)
    ]
    content = compose(Dataset("", frame.complete(pd.concat(t.assign(host=host) for host in hosts for t in tables))))
    assert {*content.analysis.pools.rows["verdict"]} == {"baseline", "inconclusive"}
    assert content.analysis.pools.summaries["verdict"].tolist() == ["baseline", "slower"]
    assert content.findings[0].text.endswith("It is slower overall.")


@pytest.mark.parametrize(
    ("time", "verdict", "words"),
    [(103, "slower", "Where the tables say 'slower', the evidence is weak"), (101, "inconclusive", "could be chance")],
)
def test_a_finding_that_is_not_clear_agrees_with_the_tables(time, verdict, words):
    noisy = [samples(workload=f"w{n}", a=100 * WOBBLE, b=100 / WOBBLE**20) for n in range(5)]
    content = compose(Dataset("", frame.complete(pd.concat([samples(a=[100] * 6, b=time * WOBBLE**7), *noisy]))))
    assert content.analysis.rows["verdict"][1] == verdict
    assert words in content.findings[0].text


def test_one_host_with_two_cpus_is_refused():
    with raises("different-cpus", "Xeon", "Epyc"):
        analyse_text("host,cpu,config,seconds\nx,Xeon,A,1\nx,Epyc,B,2")
