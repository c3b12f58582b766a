"""Pools: who is in which, and what is decided for them."""

import random

import pytest
from support.answers import OFF, SAFE, STOCK, ask, said, write_csv, write_run
from support.reports import analysed, report

from benchmarks import pools

HEADER = "host,pool,cpu,config,cmdline,workload,round,time"


def rows(host, cost, pool="db", cpu="Xeon", line="nosmt", workload="w", rounds=1, noise=0.005):
    dice = random.Random(host)
    return [
        (host, pool, cpu, config, f"root=/dev/{host} {options}", workload, number, time * dice.lognormvariate(0, noise))
        for number in range(1, rounds + 1)
        for config, options, time in (("Stock", "ro", 100), ("New", f"ro {line}", 100 + cost))
    ]


def pool_of(hosts, cost, prefix="h", **alike):
    return [row for number in range(hosts) for row in rows(f"{prefix}{number}", cost, **alike)]


def sizes(tmp_path, table):
    found = analysed(tmp_path, write_csv(tmp_path / "in.csv", table, HEADER).read_text()).pools.rows
    return dict(zip(found["pool"], found["hosts"], strict=True))


def judge(capsys, tmp_path, table, header=HEADER):
    return ask(capsys, "gate", write_csv(tmp_path / "in.csv", table, header), "--budget", 3)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"pool": "DB", "cpu": "XEON"}, {"db": 5}),
        ({"pool": "web"}, {"db": 3, "web": 2}),
        ({"pool": ""}, {"db": 3, "Xeon": 2}),
        ({"cpu": "EPYC"}, {"db (Xeon)": 3, "db (EPYC)": 2}),
        ({"line": "mitigations=off"}, {"db (h0 and 2 more)": 3, "db (x0 and x1)": 2}),
    ],
)
def test_a_name_is_split_only_by_cpu_and_by_what_a_config_stands_for(tmp_path, others, expected):
    assert sizes(tmp_path, pool_of(3, 1) + pool_of(2, 1, "x", **others)) == expected


def test_without_a_name_like_hosts_form_a_pool(tmp_path):
    table = pool_of(3, 1, pool="") + pool_of(2, 1, "x", pool="", workload="v") + rows("y", 1, pool="", cpu="EPYC")
    assert sizes(tmp_path, table) == {"Xeon (w)": 3, "Xeon (v)": 2, "EPYC": 1}


def test_workloads_with_one_name_and_different_commands_are_different_pools(tmp_path):
    write_run(tmp_path / "run", [STOCK, SAFE], names=["db1", "db2"], command="make db")
    run = write_run(tmp_path / "run", [STOCK, SAFE], names=["web1"], command="make web")
    first = report(tmp_path / "out", run)["pools"]
    assert [row["hosts"] for row in first] == [2, 1]
    assert [row["pool"] for row in report(tmp_path / "again", tmp_path / "out/samples.csv")["pools"]] == [
        row["pool"] for row in first
    ]


def test_a_column_pool_that_is_a_setting_is_refused_and_the_advice_works(capsys, tmp_path):
    table = [(size, config, time) for size in (8, 64) for config, time in (("A", 10), ("B", 11))]
    source = write_csv(tmp_path / "in.csv", table, "pool,config,time")
    assert "[different-pools]" in ask(capsys, "capacity", source, "--hosts", 100)[1]
    assert ask(capsys, "capacity", source, "--hosts", 100, "--column", "parameter=pool")[0] == 0


def test_each_pool_has_its_own_verdict_from_one_round(capsys, tmp_path):
    table = pool_of(8, 0, pool="web") + pool_of(8, 6, "d") + pool_of(8, 3, "c", pool="ci")
    status, answer = judge(capsys, tmp_path, table)
    assert (status, {each["pool"]: each["outcome"] for each in answer["pools"]}) == (
        3,
        {"web": "pass", "db": "fail", "ci": "unknown"},
    )
    found = report(tmp_path / "out", tmp_path / "in.csv")
    assert [round(row["overhead_pct"]) for row in found["pools"]] == [0, 6, 3]
    assert len({row["host"] for row in found["rows"]}) == 24
    assert not any("no interval" in text for text in found["findings"])


@pytest.mark.parametrize(("rounds", "sufferers", "status"), [(1, 1, 4), (3, 1, 3), (1, 6, 3)])
def test_a_minority_that_suffers_is_named_though_the_mean_is_within_the_budget(
    capsys, tmp_path, rounds, sufferers, status
):
    table = pool_of(200, 0, rounds=rounds) + pool_of(sufferers, 20, "odd", rounds=rounds)
    found, answer = judge(capsys, tmp_path, table)
    assert (found, answer["cases"][-1]["outcome"]) == (status, "pass")
    assert {case["host"] for case in answer["cases"] if case["minority"]} == {f"odd{n}" for n in range(sufferers)}
    assert "odd0" in said(capsys, "gate", tmp_path / "in.csv", "--budget", 3).rpartition("*")[2]


@pytest.mark.parametrize(("rounds", "status"), [(1, 4), (2, 3)])
def test_so_is_one_that_suffers_in_a_secondary_metric(capsys, tmp_path, rounds, status):
    table = [(*row, "time") for row in pool_of(12, 0, rounds=rounds)]
    table += [(*row, "p99") for row in pool_of(11, 0, rounds=rounds) + rows("h11", 300, rounds=rounds)]
    found, answer = judge(capsys, tmp_path, table, f"{HEADER},metric")
    assert (found, [case["host"] for case in answer["cases"] if case["minority"]]) == (status, ["h11"])


def test_a_slow_boot_of_the_baseline_is_named_and_no_other_host_is_blamed(capsys, tmp_path):
    status, answer = judge(capsys, tmp_path, pool_of(11, 5) + rows("slow", -20))
    assert (status, [case["host"] for case in answer["cases"] if case["minority"]]) == (4, ["slow"])


def test_the_hosts_of_one_kernel_are_tested_together(capsys, tmp_path):
    table = [(*row, "6.1") for row in pool_of(80, 0, noise=0.02)]
    table += [(*row, "6.12") for row in pool_of(20, 6, "new", noise=0.02)]
    status, answer = judge(capsys, tmp_path, table, f"{HEADER},kernel")
    assert (status, answer["cases"][0]["kernel"], answer["cases"][0]["hosts"]) == (3, "6.12", 20)


def test_a_config_that_few_hosts_ran_speaks_only_for_those(capsys, tmp_path):
    table = pool_of(12, 0, rounds=3)
    table += [(*row[:3], "Other", *row[4:]) for row in rows("h0", 0.1, rounds=3) if row[3] == "New"]
    source = write_csv(tmp_path / "in.csv", table, HEADER)
    for config, speaks in (("new", True), ("other", False)):
        assert (
            ask(capsys, "gate", source, "--budget", 9, "--config", config)[1]["pools"][0]["speaks_for_pool"] == speaks
        )
    assert [row["hosts_measured"] for row in ask(capsys, "capacity", source, "--hosts", 99)[1]["rows"]] == [12, 12, 1]


def test_merged_cells_of_the_pool_and_the_cpu_are_filled_down(tmp_path):
    def merge(table):
        return [table[0], *((row[0], "", "", *row[3:]) for row in table[1:])]

    assert sizes(tmp_path, merge(pool_of(3, 1)) + merge(pool_of(2, 1, "x", pool="web"))) == {"db": 3, "web": 2}


@pytest.mark.parametrize(("cost", "verdict"), [(5, "negligible"), (9, "slower")])
def test_two_runs_that_drew_different_hosts_are_compared_by_pool(capsys, tmp_path, cost, verdict):
    old = write_csv(tmp_path / "old.csv", pool_of(24, 5), HEADER)
    new = write_csv(tmp_path / "new.csv", pool_of(24, cost, "x"), HEADER)
    assert [row["shift_verdict"] for row in ask(capsys, "compare", old, new)[1]["pools"]] == [verdict]


def test_a_large_minority_is_not_averaged_away_either(capsys, tmp_path):
    assert judge(capsys, tmp_path, pool_of(60, 0, rounds=4) + pool_of(40, 5, "odd", rounds=4))[0] == 3


@pytest.mark.parametrize("hosts", [1, 4, 5])
def test_too_few_hosts_speak_only_for_themselves(capsys, tmp_path, hosts):
    status, answer = judge(capsys, tmp_path, pool_of(hosts, 0, rounds=4))
    assert (status, answer["pools"][0]["speaks_for_pool"]) == (0, hosts >= 5)
    findings = report(tmp_path / "out", tmp_path / "in.csv")["findings"]
    assert any("speaks only for the measured" in text for text in findings) == (hosts < 5)


def test_a_few_hosts_that_agree_pass_together_where_none_would_alone(capsys, tmp_path):
    def host(name, shift):
        times = enumerate((97.5, 102.5, 98.5, 101.5), 1)
        return [row for n, time in times for row in ((name, "A", n, 100), (name, "B", n, time + shift))]

    header = "host,config,round,time"
    assert judge(capsys, tmp_path, host("a", 0), header)[0] == 4
    assert judge(capsys, tmp_path, host("a", 0) + host("b", 1) + host("c", -1), header)[0] == 0


def test_two_hosts_that_differ_do_not_pass_on_their_mean(capsys, tmp_path):
    table = rows("a", -2, rounds=4, noise=0.02) + rows("b", 5, rounds=4, noise=0.02)
    assert judge(capsys, tmp_path, table)[0] != 0


def test_a_host_that_lost_its_result_keeps_the_pool_from_passing(capsys, tmp_path):
    table = pool_of(10, 0)
    assert judge(capsys, tmp_path, [*table[:-1], (*table[-1][:-1], "")])[0] == 4


def test_coarse_values_do_not_average_out(capsys, tmp_path):
    table = [(f"h{n}", config, 20) for n in range(50) for config in "AB"]
    assert judge(capsys, tmp_path, table, "host,config,time")[0] == 4


@pytest.mark.parametrize(("errors", "status"), [({}, 0), ({(30, "B"): 500}, 3)])
def test_errors_are_counted_over_the_pool(capsys, tmp_path, errors, status):
    errors = {(1, "A"): 1, (2, "A"): 2, (3, "B"): 1, (4, "B"): 2} | errors
    table = [
        (f"h{n}", config, *metric, "lower")
        for n in range(40)
        for config in "AB"
        for metric in (("time", 100 + random.Random(f"{n}{config}").random()), ("errors", errors.get((n, config), 0)))
    ]
    assert judge(capsys, tmp_path, table, "host,config,metric,value,better")[0] == status


def test_the_cheapest_safe_config_is_one_for_the_whole_pool(capsys, tmp_path):
    def vary(trial):
        trial["workloads"]["build"]["runs"][0]["seconds"] *= dice.lognormvariate(0, 0.1)

    dice = random.Random(1)
    run = write_run(tmp_path / "run", [STOCK, OFF, SAFE], names=[f"db{n}" for n in range(12)], change=vary)
    cheapest = ask(capsys, "exposure", run)[1]["cheapest"]
    chosen = {
        (row["config"], row["overhead_pct"]) for row in cheapest if row["threat_model"] == "trusted_single_tenant"
    }
    assert [config for config, _ in chosen] == ["Off"]


def test_each_pool_has_its_own_count_mix_utilisation_and_price(capsys, tmp_path):
    exact = {"noise": 0, "line": "pti=on"}
    table = pool_of(2, 10, **exact) + pool_of(2, 50, workload="v", **exact) + pool_of(2, 20, "w", pool="web", **exact)
    options = ["--hosts", "DB=100,web=50", "--mix", "db=w=3,v=1", "--utilisation", "db=50", "--target", 100]
    options += ["--price", "EUR 1000", "--price", "web=EUR 100"]
    _, answer = ask(capsys, "capacity", write_csv(tmp_path / "in.csv", table, HEADER), *options)
    found = {row["group"]: (row["extra_hosts"], row["cost"]) for row in answer["rows"] if row["config"] == "New"}
    assert found == {"DB": (10, 10_000), "web": (10, 1000)}
    assert (answer["totals"][1]["extra_hosts"], answer["totals"][1]["cost"], answer["price"]) == (20, 11_000, None)
    assert "[unknown-group]" in ask(capsys, "capacity", tmp_path / "in.csv", "--hosts", 9, "--price", "dv=1")[1]


def test_a_group_in_which_a_config_has_two_meanings_is_refused_and_the_advice_works(capsys, tmp_path):
    source = write_csv(tmp_path / "in.csv", pool_of(1, 10) + pool_of(1, 10, "x", line="pti=off"), HEADER)
    assert "[mixed-configs]" in ask(capsys, "capacity", source, "--hosts", "db=10")[1]
    assert ask(capsys, "capacity", source, "--hosts", "db (h0)=10", "--hosts", "db (x0)=10")[0] == 0


def test_intervals_cover_and_auto_stops_early_in_a_small_simulation():
    assert 93 <= pools.coverage(5, 0.03, pools=1000).value <= 97
    passed, failed, reboots = pools.auto(pools.Truth(50), 60, seed=1)
    assert (passed >= 95, failed, reboots <= 60) == (True, 0, True)


def test_named_pools_of_one_host_each_get_their_own_finding(capsys, tmp_path):
    rows = [
        (pool, f"{pool}1", name, number, 100 + cost * (name == "New") + number % 2 * (name == "New") / 10, "s")
        for pool, cost in (("db", 10), ("web", -4))
        for name in ("Stock", "New")
        for number in range(4)
    ]
    source = write_csv(tmp_path / "in.csv", rows, "pool,host,config,round,value,unit")
    printed = said(capsys, "report", source, "--out", tmp_path / "out")
    assert "% more time than 'Stock' on db1" in printed
    assert "% less time than 'Stock' on web1" in printed
