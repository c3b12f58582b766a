"""The split of extra time into user, kernel and waiting, on counters whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import time_split
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from support.counted import add_kernel_time, counters, explain_inputs, write_counted
from support.project import CHECKOUT
from support.reports import report

PARTS = ("user_elapsed_pct", "system_elapsed_pct", "waiting_pct")


def sample(config, number, seconds, user, system, rate=False, events=(), **columns):
    """One trial, from the seconds and the events that one unit of work took."""
    value = {"value": 1 / seconds, "unit": "req/s"} if rate else {"value": seconds, "unit": "s"}
    return {
        **dict.fromkeys(frame.COUNTERS, 0),
        "config": config,
        "round": number,
        "workload": "w",
        "metric": "speed",
        "counted_for": "workload",
        **value,
        "counted_s": 5,
        "usable_cpus": 8,
        "user_cpus": user / seconds,
        "system_cpus": system / seconds,
        **{name: amount / seconds for name, amount in dict(events).items()},
        **columns,
    }


def rounds(config, seconds, user, system, **given):
    luck = (1, 1.004, 0.997) if config == "A" else (1.001, 0.998, 1.002)
    return [sample(config, n, seconds * x, user * x, system * x, **given) for n, x in enumerate(luck, 1)]


def section_of(*sources):
    return explain_inputs(*sources)["explain"]


def explain(tmp_path, samples):
    pd.DataFrame(samples).to_csv(tmp_path / "in.csv", index=False)
    return section_of(tmp_path / "in.csv")


@pytest.mark.parametrize("rate", [False, True], ids=["time", "rate"])
@pytest.mark.parametrize(
    ("base", "own", "cpu", "parts", "cause"),
    [
        ((10, 8, 2), (12, 10, 2), (20, 0), (20, 0, 0), "user"),
        ((10, 8, 2), (12, 8, 4), (0, 20), (0, 20, 0), "system"),
        ((10, 8, 2), (12, 8, 2), (0, 0), (0, 0, 20), "waiting"),
        ((10, 8, 2), (12, 9, 3), (10, 10), (10, 10, 0), "mixed"),
        # Four threads, and then one that mostly sleeps.
        ((10, 32, 8), (12, 32, 16), (0, 20), (0, 20, 0), "system"),
        ((10, 1, 1), (12, 1, 3), (0, 100), (0, 20, 0), "system"),
    ],
)
def test_the_parts_are_for_the_same_work_and_add_up(tmp_path, rate, base, own, cpu, parts, cause):
    (row,) = explain(tmp_path, rounds("A", *base, rate=rate) + rounds("B", *own, rate=rate)).data
    assert (row["user_pct"], row["system_pct"]) == pytest.approx(cpu, abs=0.1)
    assert [row[part] for part in PARTS] == pytest.approx(parts, abs=0.1)
    assert sum(row[part] for part in PARTS) == pytest.approx(row["overhead_pct"])
    assert row["cause"] == cause


@pytest.mark.parametrize(
    ("base", "own", "words"),
    [
        ({"switches_per_s": 492e3}, {"switches_per_s": 492e3}, "41,000 context switches a second, with 4.1 µs more"),
        ({"switches_per_s": 50}, {"switches_per_s": 50}, "probably in system calls"),
        ({"faults_per_s": 1e6}, {"faults_per_s": 2e6}, "page faults a second, 100% more of them for the same work"),
    ],
)
def test_an_event_is_named_only_if_there_are_enough_of_it(tmp_path, base, own, words):
    (row,) = explain(tmp_path, rounds("A", 10, 8, 2, events=base) + rounds("B", 12, 8, 4, events=own)).data
    assert row["sentence"].startswith("Nearly all of it is kernel time")
    assert words in row["sentence"]


@pytest.mark.parametrize(("disk_bytes", "words"), [(1e9, "for its disks"), (0, "do not explain what for")])
def test_waiting_is_put_down_to_disks_only_if_the_workload_uses_them(tmp_path, disk_bytes, words):
    base, own = ({"iowait_cpus": waited, "disk_bytes_per_s": disk_bytes} for waited in (8, 10))
    (row,) = explain(tmp_path, rounds("A", 10, 1, 1, events=base) + rounds("B", 12, 1, 1, events=own)).data
    assert words in row["sentence"]


def test_a_trial_that_had_to_queue_for_its_cpu_changes_no_cpu_time(tmp_path):
    (row,) = explain(tmp_path, [sample("A", 0, 90, 8, 2), *rounds("A", 10, 8, 2), *rounds("B", 12, 8, 4)]).data
    assert (row["user_pct"], row["system_pct"]) == pytest.approx((0, 20), abs=0.1)


@pytest.mark.parametrize(("own", "cause"), [((60, 18, 2), "user"), ((60, 8, 2), "waiting")])
def test_on_a_busy_host_the_queue_for_a_cpu_is_not_taken_for_the_cause(tmp_path, own, cause):
    (row,) = explain(tmp_path, rounds("A", 30, 8, 2, other_cpus=7) + rounds("B", *own, other_cpus=7)).data
    assert row["cause"] == cause
    assert "the queue behind other work" in row["sentence"]


def test_a_sleeper_is_not_blamed_for_its_little_cpu_time_on_a_busy_host(tmp_path):
    (row,) = explain(tmp_path, rounds("A", 10, 0.1, 0, other_cpus=7) + rounds("B", 20, 0.2, 0, other_cpus=7)).data
    assert row["cause"] == "waiting"


def test_clear_cpu_time_is_the_cause_although_the_waiting_varies(tmp_path):
    slow = [sample("B", n, seconds, 9 + n / 100, 0) for n, seconds in enumerate((19, 25, 40, 22), 1)]
    (row,) = explain(tmp_path, [*rounds("A", 10, 3, 0), sample("A", 4, 10, 3, 0), *slow]).data
    assert row["waiting_low_pct"] < 0
    assert (row["cause"], "queue" in row["sentence"]) == ("user", False)


@pytest.mark.parametrize(("base", "own"), [((15, 0.2, 0), (20, 8, 0)), ((10, 10, 0), (12, 22, 0))])
def test_a_service_that_spins_on_the_side_is_not_the_cause(tmp_path, base, own):
    (row,) = explain(tmp_path, rounds("A", *base) + rounds("B", *own)).data
    assert (row["cause"], "on the side" in row["sentence"]) == ("unexplained", True)


@pytest.mark.parametrize(("before", "words"), [(1e6, "10.0 times as many bytes"), (0, "far more")])
def test_more_bytes_point_to_the_disks_even_without_iowait(tmp_path, before, words):
    base, own = ({"disk_bytes_per_s": amount} for amount in (before, 1e7))
    (row,) = explain(tmp_path, rounds("A", 1, 0.1, 0, events=base) + rounds("B", 9, 0.1, 0, events=own)).data
    assert f"probably for disks: it reads and writes {words}" in row["sentence"]


def test_user_time_that_grows_with_kernel_time_may_be_system_calls(tmp_path):
    (row,) = explain(tmp_path, rounds("A", 10, 10, 0) + rounds("B", 20, 16.2, 3.8)).data
    assert "the end of each system call counts as user time" in row["sentence"]


@pytest.mark.parametrize(("last", "overhead_pct"), [("workload", 300), ("busy host", 100 * (32**0.5 - 1))])
def test_a_pools_parts_add_up_however_its_hosts_differ(tmp_path, last, overhead_pct):
    samples = []
    for host, seconds, scope in (("a", 80, "workload"), ("b", 40, "workload"), ("c", 20, last)):
        given = {"host": host, "pool": "web", "counted_for": scope}
        samples += rounds("A", 10, 8, 2, **given) + rounds("B", seconds, 12, 3, **given)
    (pool,) = explain(tmp_path, samples).more_data["explain_pools"]
    assert pool["overhead_pct"] == pytest.approx(overhead_pct, rel=0.001)
    assert sum(pool[part] for part in PARTS) == pytest.approx(pool["overhead_pct"])


def test_without_smt_the_work_waits_for_a_cpu(tmp_path):
    (row,) = explain(tmp_path, rounds("A", 10, 72, 8) + rounds("B", 12.5, 45, 5, usable_cpus=4)).data
    assert row["sentence"] == "The work waits for a CPU: it has 4 CPUs in place of 8, and needs 37% less CPU time."


def test_nothing_is_split_that_the_counters_cannot_explain(tmp_path):
    def pair(workload, **given):
        return rounds("A", 10, 8, 2, workload=workload, **given) + rounds("B", 12, 8, 4, workload=workload, **given)

    unmoved = [each for config in "AB" for each in rounds(config, 1, 1, 0, rate=True, workload="disk", metric="write")]
    scattered = [
        sample("B", n, 12 + n / 100, user, 12 - user, workload="noisy") for n, user in ((1, 6), (2, 9), (3, 12))
    ]
    samples = [*pair("tail", metric="p99"), *pair("short", counted_s=0.005), *pair("shared", counted_for="busy host")]
    samples += [*pair("disk", rate=True), *unmoved, *rounds("A", 10, 8, 2, workload="noisy"), *scattered]
    samples += rounds("A", 10, 5, 0, workload="idles") + rounds("B", 12, 6.5, 0, workload="idles", counted_s=5.5)
    section = explain(tmp_path, samples)
    assert {row["cause"] for row in section.data} == {"unexplained"}
    assert len({row["sentence"] for row in section.data}) == 6
    assert [row["workload"] for row in section.data if row["user_pct"] is not None] == ["noisy"]
    assert not section.findings


@pytest.mark.parametrize(
    ("metric", "rate", "is_split"),
    [("response time", False, False), ("mean RTT", False, False), ("build", False, True), ("responses", True, True)],
)
def test_a_latency_is_not_split_under_any_of_its_names(tmp_path, metric, rate, is_split):
    named = {"metric": metric, "rate": rate}
    (row,) = explain(tmp_path, rounds("A", 10, 8, 2, **named) + rounds("B", 12, 8, 4, **named)).data
    assert (row["system_pct"] is not None) == is_split


def test_the_intervals_cover_the_truth():
    random, samples = np.random.default_rng(3), []
    for host, number in np.ndindex(400, 6):
        drift = random.lognormal(0, 0.05)
        for config, costs in (("A", (6, 2, 2)), ("B", (9, 3, 2.5))):
            user, system, asleep = np.array(costs) * drift * random.lognormal(0, 0.04, 3)
            samples.append(
                sample(config, number, user + system + asleep, user, system, host=f"h{host}", better="lower")
            )
    rows = time_split.split_time(analyse(frame.complete(pd.DataFrame(samples)))).hosts
    truths = {"user": 37.5, "system": 12.5, "user_elapsed": 30, "system_elapsed": 10, "waiting": 5}
    for part, truth in truths.items():
        assert 0.92 < ((rows[f"{part}_low_pct"] < truth) & (truth < rows[f"{part}_high_pct"])).mean() < 0.98, part


def test_a_pool_with_one_round_on_each_host_is_explained_as_one(tmp_path):
    samples = [
        sample(config, 1, 8 + system, 8, system, host=f"web{n}", pool="web")
        for n in range(30)
        for config, system in (("A", 2), ("B", 4 + n / 100))
    ]
    section = explain(tmp_path, samples)
    (pool,) = section.more_data["explain_pools"]
    assert pool["system_low_pct"] < 21.45 < pool["system_high_pct"]
    assert (pool["hosts"], pool["cause"], len(section.data), len(section.tables[0].lines)) == (30, "system", 30, 1)


def test_a_run_and_its_samples_give_the_same_answer(tmp_path, capsys):
    written = report(tmp_path / "out", write_counted(tmp_path / "run"))
    (row,) = written["explain"]
    assert (row["host"], row["config"], row["workload"]) == ("db1", "Stock", "build")
    assert (row["user_pct"], row["system_pct"]) == pytest.approx((0, 10), abs=0.05)
    for text in (" ".join(capsys.readouterr().out.split()), (tmp_path / "out/report.md").read_text()):
        assert row["sentence"] in text
    assert section_of(tmp_path / "out/samples.csv").data == [pytest.approx(row)]


@pytest.mark.parametrize(("busy", "counted_for", "system_pct"), [(0, "host", 10), (0.9, None, None)])
def test_work_outside_the_workload_is_read_from_the_host_unless_that_is_busy(tmp_path, busy, counted_for, system_pct):
    def serve_outside(trial):
        record = trial["workloads"]["build"]
        run, trial["settled"] = record["runs"][0], {"busy_cpus": busy}
        run["counters"] = counters({"user_s": 1}, {"user_s": 80, "system_s": 15, "interrupt_s": run["seconds"] - 95})
        record["usage"] = {
            "host_ticks": 80000,
            "wall_ticks": 10000,
            "own_ticks": 100,
            "outside_ticks": 9900,
            "connected_share": 1,
        }

    (row,) = section_of(write_counted(tmp_path / "run", serve_outside)).data
    assert (row["counted_for"], row["system_pct"]) == (counted_for, pytest.approx(system_pct, abs=0.05))


def test_with_a_load_generator_the_server_is_counted_and_not_the_generator(tmp_path):
    def load_from_elsewhere(trial):
        add_kernel_time(trial)
        record = trial["workloads"]["build"]
        run = record["runs"][0]
        record["counters"], run["counters"] = run["counters"], counters({"user_s": run["seconds"]})

    assert section_of(write_counted(tmp_path / "run", load_from_elsewhere)).data[0]["cause"] == "system"


def test_a_run_without_counters_is_reported_alone_and_beside_one_with_them(tmp_path):
    old = CHECKOUT / "tests/fixtures/run-format-1"
    assert explain_inputs(old) == {}
    lacking = write_counted(tmp_path / "lacking", change=None, names=["windows"])
    causes = {row["host"]: row["cause"] for row in section_of(lacking, write_counted(tmp_path / "new")).data}
    assert causes == {"windows": "unexplained", "db1": "system"}


def test_a_baseline_that_used_no_cpu_and_damaged_counters_leave_a_report(tmp_path):
    assert explain(tmp_path, rounds("A", 10, 0, 0) + rounds("B", 12, 0, 0)).data[0]["cause"] == "waiting"
    odd = rounds("A", 10, 8, 2, faults_per_s=1e308, switches_per_s=-1) + rounds("B", 12, 8, 4, faults_per_s=1e308)
    json.dumps(explain(tmp_path, odd).data, allow_nan=False)
