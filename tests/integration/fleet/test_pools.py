"""`sidelab_rounds: auto` through run-matrix.yml, on racked hosts."""

import pytest
from support import rack
from support.project import LOCAL, TWO_ALIKE
from support.rack import OFF, ON, QUICK, hook_calls, hooks, timed_workload


def timed(cost_ms):
    """A workload that prints about 1000 ms, and so much more with mitigations. Its noise comes from the boot's id."""
    noise = "$(cksum </proc/sys/kernel/random/boot_id | cut -c2)"
    command = f"grep -q mitigations=off /proc/cmdline && c=0 || c={cost_ms}; echo took $((1000 + c + {noise})).5"
    return timed_workload(command)


AUTO = {**QUICK, "matrix": [OFF, ON], "rounds": "auto", "budget": "3%", "at_once": 4}


@pytest.mark.slow
def test_one_pool_passes_and_one_fails_and_the_hosts_that_are_not_needed_are_never_touched(project):
    costs = {"web": 0, "db": 100}
    names = {f"{pool}{number}": pool for pool in costs for number in range(15)}
    with rack.running(*names) as racked:
        own = {name: {"sidelab_pool": pool, "sidelab_workloads": timed(costs[pool])} for name, pool in names.items()}
        done = project.play(racked.hosts(**own), **AUTO, **hooks(project))
        print(done.stdout)
        assert done.returncode != 0
        report = project.report()
        assert {each["pool"]: each["outcome"] for each in report["gate"]["pools"]} == {"web": "pass", "db": "fail"}
        assert {(row["pool"], row["hosts"]) for row in report["pools"]} == {("web", 12), ("db", 12)}
        assert report["gaps"] == []
        spared = {host for pool in report["by_pool"]["members"] for host in pool["not_needed"]}
        assert len(spared) == 6
        assert {line.split()[1] for line in hook_calls(project)} == names.keys() - spared
        for name in names:
            assert racked.is_stock(name)
            assert len(racked.boots(name)) == (1 if name in spared else 4)


def test_a_small_pool_takes_more_rounds_in_another_pass(project):
    """Its cost is at the budget, so the first look cannot decide it."""
    command = 'echo took $((1000 + (SIDELAB_ROUND % 2) * $([ "$SIDELAB_CONFIG" = B ] && echo 60 || echo 0))).5'
    workloads = timed_workload(command)
    done = project.play(LOCAL, matrix=TWO_ALIKE, workloads=workloads, rounds="auto", max_rounds=7, budget="3%")
    assert done.returncode != 0
    assert len(project.trials()) == 14, done.stdout
    assert done.stdout.count("proven to be in its stock state") == 2
    (row,) = [row for row in project.report()["rows"] if row["config"] == "B"]
    assert (row["looks"], project.report()["gate"]["outcome"], project.report()["gaps"]) == (2, "unknown", [])
