"""Curves of latency and CPU use against load, from samples to the report and the count of hosts."""

import json

import numpy as np
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support.reports import report

HEADER = "host,config,workload,metric,value,unit,better,boot,round,offered_rate,slo_limit,cpu_used_pct,own_cpu_pct"
# With SMT, half the CPUs do 80% of the work. Without it, CPU use is in line with the load.
CPU_USE = {"Stock": ([0, 800, 1000], [0, 50, 90]), "No SMT": ([0, 800], [0, 90])}


def write_samples(folder, scale=1, floor=0, steps=True, more=""):
    lines = [HEADER]
    for config, (rates, used) in CPU_USE.items():
        for number in (1, 2, 3):
            trial = f"{config}{number},{number}"
            lines.append(f"db1,{config},api,rate at SLO,{rates[-1]},req/s,higher,{trial},,,40,40")
            for rate in np.array([0.25, 0.5, 0.8, 1, 1.1]) * rates[-1] if steps else ():
                latency, cpu = 2 / (1.2 - rate / rates[-1]), max(floor, scale * np.interp(rate, rates, used))
                lines.append(f"db1,{config},api,p99 by offered rate,{latency:.9g},ms,lower,{trial},{rate},10,{cpu},40")
    (folder / "api.csv").write_text("\n".join(lines) + f"\n{more}")
    return folder / "api.csv"


def count(capsys, path, *options):
    assert main(["capacity", str(path), "--hosts", "100", "--json", *options]) == 0
    found = json.loads(capsys.readouterr().out)
    return [(row["extra_hosts"], row["spare_hosts"]) for row in found["rows"]], json.dumps(found)


def test_hosts_are_counted_from_the_rate_at_slo_although_the_search_leaves_cpus_idle(tmp_path, capsys):
    assert count(capsys, write_samples(tmp_path))[0] == [(0, 0), (25, -25)]


def test_todays_cpu_use_is_turned_into_load_by_the_curve(tmp_path, capsys):
    # Hosts at 50% CPU carry 800 a second, which is all that they can without SMT. A straight line would say 556.
    figures, text = count(capsys, write_samples(tmp_path), "--utilisation", "50", "--target", "100")
    assert figures == [(0, 20), (20, 0)]
    assert "50% CPU is 80% of its rate at SLO" in text
    # 70% CPU is 900 a second.
    assert count(capsys, write_samples(tmp_path), "--utilisation", "50", "--target", "70")[0] == [(0, 11), (23, -12)]


def test_hosts_that_are_busier_than_at_the_limit_get_no_headroom(tmp_path, capsys):
    figures, text = count(capsys, write_samples(tmp_path, scale=0.2), "--utilisation", "50", "--target", "70")
    assert figures == [(0, 0), (25, -25)]
    assert "only 18% of the CPUs" in text


@pytest.mark.parametrize("lacking", [{"steps": False}, {"floor": 100}])
def test_without_a_curve_that_rises_a_change_of_smt_gets_no_headroom(tmp_path, capsys, lacking):
    figures, text = count(capsys, write_samples(tmp_path, **lacking), "--utilisation", "50", "--target", "100")
    assert "cannot be turned into load" in text
    assert figures == [(0, 50), (25, None)]


def test_the_summary_says_how_much_load_is_lost(tmp_path):
    report(tmp_path / "out", write_samples(tmp_path))
    assert "20.0% less load within the latency limit" in (tmp_path / "out/summary.html").read_text()


def test_each_workload_of_a_mix_has_its_own_load(tmp_path, capsys):
    batch = "".join(f"db1,{config},build,time,60,s,lower,{config}1,1,,,99,99\n" for config in CPU_USE)
    path = write_samples(tmp_path, more=batch)
    path.write_text(path.read_text().replace("No SMT", "Slower"))
    # Half the hosts are at 80% and need 25% more. The other half are at 50%, and need no more.
    assert count(capsys, path, "--utilisation", "50", "--target", "100")[0] == [(0, 35), (10, 25)]


def test_the_report_has_the_curves_and_its_samples_give_them_again(tmp_path):
    first = report(
        tmp_path / "first", write_samples(tmp_path, more="db1,Stock,api,p99 by offered rate,1,ms,lower,,,0,10,,")
    )
    assert [row["metric"] for row in first["rows"]] == ["rate at SLO"] * 2
    stock, other = first["load_curves"]["rows"]
    assert (stock["limit"], stock["cpu_pct_at_slo"], other["rate_at_slo"]) == pytest.approx((10, 90, 800))
    assert stock["points"][2] == pytest.approx({"rate": 800, "latency": 5, "cpu_pct": 50})
    assert "| Stock | 1,000 | 90 | 2.86 |" in (tmp_path / "first/report.md").read_text()
    assert "| No SMT | 800 | 90 | 3.48 | 7.62 | misses the SLO |" in (tmp_path / "first/report.md").read_text()
    assert "No SMT: 800" in (tmp_path / "first/plots/overhead-load-1-api.svg").read_text()
    again = report(tmp_path / "again", tmp_path / "first/samples.csv")
    assert (again["load_curves"], again["capacity"]) == (first["load_curves"], first["capacity"])
