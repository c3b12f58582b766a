"""`sidelab capacity`."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import capacity
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.questions import Sizing, parse_sizing
from support.answers import OFF, SAFE, STOCK, ask, config, said, write_csv, write_run
from support.reports import CYBERUS, report

from benchmarks import synthetic


def extra(capsys, source, *options, field="extra_hosts"):
    status, answer = ask(capsys, "capacity", source, *options)
    assert status == 0, answer
    return {row["config"]: row[field] for row in answer["rows"]}


@pytest.fixture
def two_cpus(tmp_path):
    costs = {("web1", "Intel(R) Xeon(R) Gold 6130"): (10, 50), ("db1", "AMD EPYC 7451"): (2, 4)}
    rows = [
        (*host, config, workload, 100 + cost * (config == "On"), "s")
        for host, pair in costs.items()
        for workload, cost in zip(("nginx", "postgres"), pair, strict=True)
        for config in ("Off", "On")
    ]
    return write_csv(tmp_path / "in.csv", rows, "host,cpu,config,workload,value,unit")


@pytest.mark.parametrize(
    ("unit", "value", "hosts"), [("s", 125.8, 26), ("req/s", 70, 43), ("s", 125, 25), ("s", 110, 10), ("s", 80, -20)]
)
def test_a_hundred_full_hosts(capsys, tmp_path, unit, value, hosts):
    source = write_csv(tmp_path / "in.csv", [("A", 100, unit), ("B", value, unit)])
    assert extra(capsys, source, "--hosts", 100) == {"A": 0, "B": hosts}
    assert extra(capsys, source, "--hosts", 100, field="extra_hosts_high")["B"] is None


def test_the_report_counts_a_hundred_hosts_by_default(tmp_path):
    (tmp_path / "in.csv").write_text(CYBERUS)
    assert report(tmp_path / "out", tmp_path / "in.csv")["capacity"]["rows"][-1]["extra_hosts"] == 26
    for name in ("report.md", "report.html"):
        assert "100 hosts, counted from the baseline" in (tmp_path / "out" / name).read_text()


def test_it_counts_from_stock_unless_told_and_says_what_a_saving_opens(capsys, tmp_path):
    run = write_run(tmp_path / "run", [OFF, STOCK, SAFE])
    assert extra(capsys, run, "--hosts", 100) == {"Stock": 0, "Off": -20, "No SMT": 26}
    assert "Meltdown" in extra(capsys, run, "--hosts", 100, field="opens")["Off"]
    assert "counted from the stock config, 'Stock'" in said(capsys, "capacity", run, "--hosts", 100)
    assert extra(capsys, run, "--hosts", 100, "--baseline", "off") == {"Off": 0, "Stock": 25, "No SMT": 58}
    assert "counted from the baseline, 'Off'" in said(capsys, "capacity", run, "--hosts", 100, "--baseline", "off")
    report(tmp_path / "out", run)
    assert extra(capsys, tmp_path / "out/samples.csv", "--hosts", 100) == {"Stock": 0, "Off": -20, "No SMT": 26}


def test_headroom_and_price(capsys, tmp_path):
    run = write_run(tmp_path / "run", [STOCK, config("Slow", 125.8)])
    _, answer = ask(capsys, "capacity", run, "--hosts", "1,000", "--utilisation=60", "--target=70 %", "--price=€8000")
    row = answer["rows"][1]
    assert row["extra_hosts_low"] < row["extra_hosts"] == 221 < row["extra_hosts_high"]  # 1,079 against 858
    assert [each["spare_hosts"] for each in answer["rows"]] == [142, -79]
    assert (row["cost"], row["cost_high"], answer["currency"]) == (221 * 8000, row["extra_hosts_high"] * 8000, "€")


@pytest.mark.parametrize(("now", "target"), [(55, 70), (5, 100), (90, 60)])
def test_a_slower_config_never_frees_hosts(capsys, tmp_path, now, target):
    source = write_csv(tmp_path / "in.csv", [("Stock", 100, "s"), ("Slow", 100.1, "s"), ("Slower", 150, "s")])
    options = ["--hosts", 100, "--utilisation", now, "--target", target]
    found = extra(capsys, source, *options)
    assert 0 == found["Stock"] <= found["Slow"] < found["Slower"]
    assert "frees" not in said(capsys, "report", source, "--out", tmp_path / "out", *options)


def test_no_headroom_is_claimed_across_a_change_of_smt(capsys, tmp_path):
    hardened = (replace(SAFE[0], name="Hardened"), *SAFE[1:])
    run = write_run(tmp_path / "run", [STOCK, hardened])
    report(tmp_path / "out", run)
    by_name = write_csv(tmp_path / "in.csv", [("Stock", 100, "s"), ("HT off", 125.8, "s")])
    for source in (run, tmp_path / "out/samples.csv", by_name):
        _, answer = ask(capsys, "capacity", source, "--hosts", 100, "--utilisation", 55, "--target", 70)
        assert [(row["extra_hosts"], row["spare_hosts"]) for row in answer["rows"]] == [(0, 21), (26, None)]


@pytest.mark.parametrize(
    ("workload", "metric", "unit"),
    [
        ("api", "p99", "ms"),
        ("api", "Mean latency", "us"),
        ("api", "99.9th", "ms"),
        ("api", "response time", "s"),
        ("api at 500 req/s", "median", "ms"),
        ("api", "power", "W"),
    ],
)
def test_what_is_not_work_counts_no_hosts(capsys, tmp_path, workload, metric, unit):
    header = "workload,metric,unit,better,config,value"
    rows = [(workload, metric, unit, "lower", *each) for each in (("A", 4), ("B", 12))]
    status, message = ask(capsys, "capacity", write_csv(tmp_path / "alone.csv", rows, header), "--hosts", 100)
    assert status == 2
    assert "[cannot-count]" in message
    assert f"{metric} of {workload} is not work" in message
    rows += [("build", "time", "s", "lower", *each) for each in (("A", 100), ("B", 105))]
    both = write_csv(tmp_path / "both.csv", rows, header)
    assert extra(capsys, both, "--hosts", 100)["B"] == 5
    assert "[not-work]" in ask(capsys, "capacity", both, "--hosts", 100, "--mix", f"{workload}=1")[1]


def test_each_group_has_its_own_cpus_overhead_in_the_mix(capsys, two_cpus):
    options = ["--hosts", "xeon 6130=200", "--hosts", "db*=100", "--mix", "NGINX=3, postgres=1"]
    _, answer = ask(capsys, "capacity", two_cpus, *options)
    assert [row["extra_hosts"] for row in answer["rows"] if row["config"] == "On"] == [40, 3]
    assert answer["totals"][1]["extra_hosts"] == 43


def test_cpus_are_never_averaged(capsys, two_cpus):
    _, answer = ask(capsys, "capacity", two_cpus, "--hosts", 100)
    assert [row["extra_hosts"] for row in answer["rows"] if row["config"] == "On"] == [30, 3]
    assert answer["totals"] == []


@pytest.mark.parametrize(
    ("options", "code", "quoted"),
    [
        (["--hosts", "EPYC 9654=10"], "unknown-group", "'EPYC 9654'"),
        (["--hosts", "*=10"], "mixed-cpus", "AMD EPYC 7451"),
        (["--hosts", "0"], "not-an-integer", "--hosts: '0'"),
        (["--hosts", "5", "--hosts", "db1=5"], "missing-group", "--hosts"),
        (["--hosts", "5", "--mix", "ngnix=1"], "unknown-workload", "'nginx'"),
        (["--hosts", "5", "--mix", "nginx=0"], "no-shares", "--mix"),
        (["--hosts", "5", "--target", "0.8"], "ambiguous-percentage", "80%"),
        (["--hosts", "5", "--utilisation", "120"], "out-of-range", "'120'"),
        (["--hosts", "5", "--price", "8.000"], "ambiguous-number", "'8.000'"),
        (["--hosts", "5", "--price", "8k"], "not-a-price", "'8k'"),
    ],
)
def test_what_cannot_be_counted_is_refused(capsys, two_cpus, options, code, quoted):
    status, message = ask(capsys, "capacity", two_cpus, *options)
    assert status == 2
    assert f"[{code}]" in message
    assert quoted in message


def test_settings_as_people_type_them():
    typed = {"hosts": "web=1 200; db, old=3", "mix": "a=0,5,b=1,5", "utilization": "62,5%", "price": "1.250,50 EUR"}
    assert parse_sizing(typed) == Sizing({"web": 1200, "db, old": 3}, {"a": 0.25, "b": 0.75}, 62.5, 62.5, 1250.5, "EUR")
    assert parse_sizing('{"hosts": {"web": 2}, "mix": ["a", "b"]}') == Sizing({"web": 2}, {"a": 0.5, "b": 0.5})


def test_a_workload_that_was_seen_to_leave_cpus_idle_is_not_counted(capsys, tmp_path):
    def one_cpu_of_eight(trial):
        ticks = trial["workloads"]["build"]
        ticks["noise_before"] = ticks["noise_before"] | {"idle_ticks": 0}
        ticks["noise_after"] = ticks["noise_after"] | {"busy_ticks": 100, "idle_ticks": 700}

    run = write_run(tmp_path / "run", [STOCK, SAFE], change=one_cpu_of_eight)
    assert report(tmp_path / "out", run)["capacity"]["rows"][1]["extra_hosts"] is None
    for source in (run, tmp_path / "out/samples.csv"):
        status, message = ask(capsys, "capacity", source, "--hosts", 100)
        assert status == 2
        assert "only 12% of the CPUs were busy" in message


@pytest.mark.parametrize(("own", "hosts"), [(0, None), (95, 10), ("", 10)])
def test_other_processes_do_not_make_a_workload_a_busy_one(tmp_path, own, hosts):
    rows = [("A", 100, "s", 99, own), ("B", 110, "s", 99, own)]
    source = write_csv(tmp_path / "in.csv", rows, "config,value,unit,cpu_used_pct,own_cpu_pct")
    assert capacity.count(Study.ask(inputs.load([source])), Sizing()).needs[1].extra_hosts == hosts


def test_a_workload_that_leaves_cpus_idle_by_design_is_not_counted(capsys, tmp_path):
    rows = [("syscall", "time per call", "A", 100), ("syscall", "time per call", "B", 300)]
    rows += [("build", "time", "A", 100), ("build", "time", "B", 105)]
    source = write_csv(tmp_path / "in.csv", rows, "workload,metric,config,value")
    assert extra(capsys, source, "--hosts", 100)["B"] == 5
    assert "[idle-workload]" in ask(capsys, "capacity", source, "--hosts", 100, "--mix", "syscall=1,build=9")[1]


@pytest.mark.parametrize(("hosts", "difference"), [(1, 0), (4, 0), (4, 0.03)])
def test_the_interval_covers_the_truth_also_where_hosts_differ(hosts, difference):
    groups = 200
    samples = synthetic.fleet(groups * hosts, (0, 20), rounds=6, repeats=1)
    host = samples["host"].cat.codes.to_numpy()
    own = np.random.default_rng(2).normal(-(difference**2) / 2, difference, groups * hosts)
    samples["value"] *= np.exp(own[host] * (samples["config"] == "config1"))
    samples["cpu"] = (host // hosts).astype(str)
    needs = capacity.count(Study.ask(Dataset("", frame.complete(samples))), parse_sizing(100_000)).needs
    covered = [need.extra_hosts_low <= 20_000 <= need.extra_hosts_high for need in needs if need.config == "config1"]
    assert len(covered) == groups
    assert 0.9 <= np.mean(covered) < 1


def test_a_saving_across_a_change_of_smt_is_not_enlarged(capsys, tmp_path):
    source = write_csv(tmp_path / "in.csv", [("Stock", 100, "s"), ("SMT on", 80, "s"), ("Tuned", 80, "s")])
    found = extra(capsys, source, "--hosts", 100, "--utilisation", 55, "--target", 70)
    assert found == {"Stock": 0, "SMT on": -16, "Tuned": -16}


def test_a_csv_counts_from_the_config_named_today(capsys, tmp_path):
    source = write_csv(tmp_path / "in.csv", [("Off", 80, "s"), ("Today", 100, "s"), ("Safe", 110, "s")])
    assert extra(capsys, source, "--hosts", 100) == {"Today": 0, "Off": -20, "Safe": 10}


def test_what_was_not_measured_everywhere_is_named(capsys, tmp_path):
    rows = [("db1", "api", "A", 100), ("db1", "api", "B", 110), ("db1", "batch", "A", 100), ("db2", "api", "A", 100)]
    rows += [("web1", "nginx", "A", 100), ("web1", "nginx", "B", 120)]
    source = write_csv(tmp_path / "in.csv", rows, "host,workload,config,time")
    _, answer = ask(capsys, "capacity", source, "--hosts", "db*=100")
    assert (answer["rows"][1]["extra_hosts"], answer["rows"][1]["hosts_measured"]) == (10, 1)
    assert "Left out where a config has no overhead for it: batch." in answer["notes"]
    _, message = ask(capsys, "capacity", source, "--hosts", "db*=100", "--mix", "api=1,nginx=1")
    assert "the mix names nginx, which db1 and db2 did not run" in message


@pytest.mark.parametrize("shared_noise", [0, 0.02])
def test_the_count_of_a_mix_covers_the_truth_and_no_more_however_its_workloads_are_correlated(tmp_path, shared_noise):
    random, costs, pools = np.random.default_rng(3), {"a": 0.01, "b": 0.04, "c": 0.1, "d": 0.25}, 200
    rows = []
    for pool, host, name in product(range(pools), range(6), ("Stock", "New")):
        luck = random.normal(0, shared_noise)
        for workload, cost in costs.items():
            value = 100 * (1 + cost * (name == "New")) * np.exp(luck + random.normal(0, 0.02))
            rows.append((f"p{pool}", f"p{pool}-{host}", name, workload, value, "s"))
    source = write_csv(tmp_path / "in.csv", rows, "pool,host,config,workload,value,unit")
    counted = capacity.count(Study.ask(inputs.load([source])), parse_sizing({"hosts": 10_000}))
    covered = [need.extra_hosts_low <= 1000 <= need.extra_hosts_high for need in counted.needs if need.config == "New"]
    assert len(covered) == pools
    assert 0.91 <= np.mean(covered) <= 0.985
