"""The preset screening: its design, and how a pool's hosts share it."""

from collections import Counter

import numpy as np
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common import foldover
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support import hosts
from support.errors import raises
from support.screenings import measure, name_hosts, plan


def read_plans(path, names):
    return {name: Plan.read(RunFolder(path).host(name)) for name in names}


def count_loads(path, names):
    return Counter(len(each.order) for each in read_plans(path, names).values())


def assert_whole_design(path, names, passes=1):
    plans = list(read_plans(path, names).values())
    assert all(each.configs == plans[0].configs for each in plans)
    assert sorted(sorted(pair) for each in plans for pair in each.order) == sorted(passes * plans[0].design.pairs)


@pytest.mark.parametrize("size", [*range(1, 18), foldover.MOST_PARTS])
def test_every_part_is_balanced_against_every_other(size):
    parts = name_hosts(size, "part")
    pairs = foldover.list_pairs(parts)
    assert pairs[0] == (parts, [])
    assert all(sorted(one + other) == sorted(parts) for one, other in pairs)
    signs = np.array([[1 if part in one else -1 for part in parts] for one, _ in pairs])
    assert (signs.T @ signs == len(pairs) * np.eye(size)).all()
    assert len(pairs) >= size + 4
    assert len(pairs) == 12 or size > 8


@pytest.mark.parametrize(("size", "loads"), [(1, {12: 1}), (5, {3: 2, 2: 3}), (15, {1: 12, 0: 3})])
def test_a_pool_of_any_size_boots_the_design_once(tmp_path, size, loads):
    names = name_hosts(size)
    dry = plan(tmp_path / "run", names, dry_run=True)
    assert not (tmp_path / "run").exists()
    assert plan(tmp_path, names) == dry
    assert "5 parts in 12 pairs of boots" in dry
    assert count_loads(tmp_path, names) == loads
    assert_whole_design(tmp_path, names)


def test_a_config_that_the_design_repeats_is_booted_every_time(tmp_path):
    plan(tmp_path, ["db"], rounds=18)
    assert len(measure(tmp_path, ["db"])["db"]) == 72


def test_auto_means_the_default(tmp_path):
    plan(tmp_path, ["db"], rounds="auto")
    assert_whole_design(tmp_path, ["db"])
    assert read_plans(tmp_path, ["db"])["db"].sampling is None


def test_hosts_with_another_name_or_workload_get_a_design_of_their_own(tmp_path):
    own = {"web": {"pool": "web"}, "odd": {"workloads": [{"name": "build", "command": "make -j2"}]}}
    plan(tmp_path, ["db0", "db1", "web", "odd"], own=own, pool="db")
    for names in (["db0", "db1"], ["web"], ["odd"]):
        assert_whole_design(tmp_path, names)


def test_a_resumed_run_boots_only_what_is_left_and_more_rounds_go_to_fresh_hosts(tmp_path):
    names = name_hosts(25)
    plan(tmp_path, names)
    first = measure(tmp_path, names[:15], most=1)
    plan(tmp_path, names)
    second = measure(tmp_path, names)
    assert sum(map(len, [*first.values(), *second.values()])) == 24
    assert_whole_design(tmp_path, names)
    plan(tmp_path, names, rounds=12)
    assert count_loads(tmp_path, names) == {1: 24, 0: 1}
    assert_whole_design(tmp_path, names, passes=2)


def test_shards_boot_one_design_between_them(tmp_path):
    one, other = name_hosts(4, "a"), name_hosts(4, "b")
    plan(tmp_path, one)
    assert "12 pairs went to hosts in an earlier start" in plan(tmp_path, other)
    assert_whole_design(tmp_path, one + other)
    plan(tmp_path, other, rounds=12)
    assert_whole_design(tmp_path, other)


def test_the_unfinished_pairs_of_a_refused_host_go_to_another(tmp_path):
    plan(tmp_path, ["gone"])
    measure(tmp_path, ["gone"], most=5)
    plan(tmp_path, ["spare"], refused=["gone"])
    gone, spare = read_plans(tmp_path, ["gone", "spare"]).values()
    assert sorted(map(sorted, spare.order)) == sorted(map(sorted, gone.order[2:]))


@pytest.mark.parametrize(
    "given",
    [
        {"matrix": ["screening", {"name": "Mine", "cmdline": "nosmt"}]},
        {"matrix": ["screening", "screening"]},
        {"matrix": [{"cross": ["screening", "on_off"]}]},
        {"kernels": ["6.1", "6.12"]},
        {"precision": "1%"},
    ],
)
def test_what_would_unbalance_the_design_is_refused(given):
    with raises("cannot-combine"):
        hosts.settings(**{"matrix": "screening"} | given).validate()
