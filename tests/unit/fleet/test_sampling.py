"""`sidelab_rounds: auto`, on made-up hosts."""

from collections import Counter

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import gate
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import sampling
from support import hosts
from support.answers import ask
from support.errors import raises
from support.reports import report
from support.simulated_fleet import SEED, Shard, fleet

HOSTS = fleet(40)
ORDER = sampling.order_hosts(HOSTS, SEED)


def study(path):
    return Study.ask(inputs.load([path]))


def test_a_harmless_update_takes_twelve_random_hosts_and_the_rest_are_no_gap(capsys, tmp_path):
    shard = Shard(tmp_path / "run", HOSTS, capacity={"price": 1000}).finish()
    assert sorted(shard.sessions) == sorted(ORDER[:12]) != sorted([*HOSTS][:12])
    assert "36 reboots" in shard.plan
    assert "at most 544 " in shard.plan  # 40 hosts in 5 rounds, and 12 + 12 + 3 x 40 returns to stock
    found = report(tmp_path / "out", tmp_path / "run")
    assert (found["gate"]["outcome"], found["gaps"]) == ("pass", [])
    assert [(row["pool"], row["hosts"]) for row in found["pools"]] == [("db", 12)]
    assert sorted(found["by_pool"]["members"][0]["not_needed"]) == sorted(ORDER[12:])
    assert {(row["hosts"], row["hosts_from"]) for row in found["capacity"]["rows"]} == {(40, "inventory")}
    assert any("12 of 40 hosts" in text and "7 hosts or fewer" in text for text in found["findings"])
    assert ask(capsys, "gate", tmp_path / "out/samples.csv", "--budget", 3)[0] == 0


def test_a_cost_at_the_budget_goes_on_to_the_limit_and_every_look_counts(tmp_path):
    shard = Shard(tmp_path / "run", fleet(14, cost=lambda number: 3), max_rounds=4).finish()
    assert Counter(Counter(shard.sessions).values()) == {3: 12, 2: 2}
    assert "takes no more trials" in shard.said[-1]
    report(tmp_path / "out", tmp_path / "run")
    for source in ("run", "out/samples.csv"):
        assert {*study(tmp_path / source).analysis.pools.rows["looks"]} == {3}
    assert gate.judge(study(tmp_path / "run")).outcome == "unknown"
    assert Shard(tmp_path / "run", fleet(14, cost=3), max_rounds=4).finish().sessions == []
    assert len(Shard(tmp_path / "run", fleet(14, cost=3), max_rounds=5).finish().sessions) == 14


def test_a_host_that_seems_to_suffer_is_measured_again_and_named(tmp_path):
    shard = Shard(tmp_path, HOSTS | {ORDER[3]: 20}).finish()
    assert shard.sessions.count(ORDER[3]) == 2
    judged = gate.judge(study(tmp_path))
    assert (judged.outcome, [case.host for case in judged.cases if case.minority]) == ("fail", [ORDER[3]])


def test_one_slow_boot_is_cleared_by_more_rounds(tmp_path):
    shard = Shard(tmp_path, HOSTS | {ORDER[3]: lambda number: 20 * (number == 1)}).finish()
    assert shard.sessions.count(ORDER[3]) > 1
    assert gate.judge(study(tmp_path)).outcome == "pass"


def test_a_host_with_another_kernel_is_always_in_the_sample(tmp_path):
    assert {*Shard(tmp_path, HOSTS, kernels={ORDER[-1]: "6.1.0"}).finish().sessions} == {*ORDER[:12], ORDER[-1]}


def test_without_a_budget_it_stops_at_the_precision(tmp_path):
    shard = Shard(tmp_path, fleet(60, cost=10), noise=0.02, budget=None, precision="1.5%").finish()
    (row,) = study(tmp_path).analysis.pools.rows.query("not is_baseline").to_dict("records")
    assert len(shard.sessions) == row["hosts"] == 24
    assert (100 + row["ci_high_pct"]) / (100 + row["overhead_pct"]) <= 1.015


def test_an_interrupted_pool_never_passes_and_a_resume_measures_nothing_twice(tmp_path):
    first = Shard(tmp_path, HOSTS)
    for host in ORDER[:8]:
        first.measure(host)
    assert gate.judge(study(tmp_path)).outcome == "unknown"
    first.measure(ORDER[8], stop_after=1)
    assert (first.look(), first.due) == ([], [])
    resumed = Shard(tmp_path, HOSTS).finish()
    assert sorted(resumed.sessions) == sorted(ORDER[8:12])
    assert "1 round on 4 hosts" in resumed.plan
    assert gate.judge(study(tmp_path)).outcome == "pass"


def test_a_damaged_roster_costs_no_trial(tmp_path):
    Shard(tmp_path, HOSTS).finish()
    (tmp_path / "pools.json").write_text("{")
    assert gate.judge(study(tmp_path)).outcome == "unknown"
    assert Shard(tmp_path, HOSTS).finish().sessions == []
    assert gate.judge(study(tmp_path)).outcome == "pass"


def test_shards_share_one_sample_and_wait_for_each_other(tmp_path):
    costs = [*fleet(40, cost=2.7).items()]
    one, two = (Shard(tmp_path, dict(part)) for part in (costs[:20], costs[20:]))
    assert {*one.take_pass()} == {*ORDER[:12]} - one.costs.keys()
    assert one.said == []
    while two.take_pass() + one.take_pass():
        pass
    alone = Shard(tmp_path / "alone", dict(costs)).finish()
    assert sorted(one.sessions + two.sessions) == sorted(alone.sessions)
    assert len(alone.sessions) > 12


def test_a_later_shard_adds_only_the_hosts_that_would_have_been_drawn(tmp_path):
    Shard(tmp_path, dict.fromkeys(ORDER[::2], 0)).finish()
    assert sorted(Shard(tmp_path, dict.fromkeys(ORDER[1::2], 0)).finish().sessions) == sorted(ORDER[1:12:2])
    assert {*study(tmp_path).analysis.pools.rows["looks"]} == {2}


@pytest.mark.parametrize(("cost", "outcome"), [(0, "pass"), (10, "fail")])
def test_a_shard_whose_hosts_were_not_needed_gets_its_pools_verdict(tmp_path, cost, outcome):
    Shard(tmp_path, dict.fromkeys(ORDER[:20], cost)).finish()
    assert Shard(tmp_path, dict.fromkeys(ORDER[20:], cost)).finish().sessions == []
    assert gate.judge(study(tmp_path), hosts=ORDER[20:]).outcome == outcome


def test_capacity_counts_the_hosts_that_a_limit_left_out(capsys, tmp_path):
    Shard(tmp_path, fleet(5, cost=10), noise=0.0001, rounds=1, inventory=fleet(205)).finish()
    _, answer = ask(capsys, "capacity", tmp_path)
    assert [(row["group"], row["hosts"], row["extra_hosts"]) for row in answer["rows"]] == [
        ("db", 205, 0),
        ("db", 205, 21),
    ]


def test_rounds_are_a_number_or_auto():
    assert hosts.settings(rounds=" Auto").auto_rounds
    with raises("not-an-integer", "auto"):
        hosts.settings(rounds="automatic").validate()
