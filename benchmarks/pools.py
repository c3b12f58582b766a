"""Are verdicts for pools right, and how few reboots do they take? Seeded pools with two workloads and a 3% budget."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import gate, stopping
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.cases import FAIL, PASS
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import sampling
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.pools import Member, Pool, Sampling

from . import simulation, synthetic
from .result import Result

# The report takes at most 2,000,000 rows, and larger batches are no quicker.
HOSTS_PER_BATCH = 20_000
# The default of sidelab_max_rounds.
CAP = 30


@dataclass(frozen=True)
class Truth:
    hosts: int
    # The candidate's cost to each workload, and the standard deviation of its logarithm between hosts.
    costs_pct: Sequence[float] = (0, 0)
    between: float = 0.005
    # How many hosts of each pool pay 20% more.
    sufferers: int = 0


def measure(truth: Truth, pools: int, rounds: int, seed: int) -> pd.DataFrame:
    """Return the samples of many pools. Boots vary by 2%, and the hosts' own speeds by 10%."""
    hosts, random = pools * truth.hosts, np.random.default_rng([seed, 1])
    samples = synthetic.fleet(hosts, (0, 0), rounds, len(truth.costs_pct), repeats=1, within=0, seed=seed)
    host, workload = (samples[name].cat.codes.to_numpy(int) for name in ("host", "workload"))
    cost = np.log1p(np.array(truth.costs_pct) / 100) + random.normal(0, truth.between, (hosts, len(truth.costs_pct)))
    cost[np.arange(hosts) % truth.hosts < truth.sufferers] += np.log(1.2)
    samples["value"] *= np.exp(
        random.normal(0, 0.1, hosts)[host] + cost[host, workload] * (samples["config"] == "config1")
    )
    return samples.assign(pool=pd.Categorical.from_codes(host // truth.hosts, pd.Index(map(str, range(pools)))))


def in_batches(truth: Truth, pools: int, rounds: int, seed: int) -> Iterator[pd.DataFrame]:
    size = HOSTS_PER_BATCH // truth.hosts
    return (measure(truth, min(size, pools - done), rounds, 10**6 * seed + done) for done in range(0, pools, size))


def measure_coverage(rows: pd.DataFrame, truth_pct: float) -> float:
    return float(100 * ((rows["ci_low_pct"] <= truth_pct) & (rows["ci_high_pct"] >= truth_pct)).mean())


def coverage(hosts: int, between: float, pools: int, rounds: int = 1) -> Result:
    truth = Truth(hosts, (5, 5), between)
    batches = in_batches(truth, pools, rounds, seed=hosts + round(1000 * between))
    rows = pd.concat(analyse(frame.complete(samples)).pools.rows for samples in batches).query("not is_baseline")
    covered = measure_coverage(rows, 5)
    return Result(f"{hosts} hosts that differ by {between:.1%}: intervals that cover the truth", covered, "%", 94, 96)


def judge(truth: Truth, pools: int, rounds: int, seed: int) -> tuple[dict[str, float], float]:
    """Return the share of each outcome in percent, and the mean number of hosts that are named."""
    gates = [gate.judge(simulation.study(samples)) for samples in in_batches(truth, pools, rounds, seed)]
    outcomes = Counter(outcome for each in gates for outcome in each.by_pool.values())
    named = sum(len({case.host for case in each.cases if case.minority}) for each in gates)
    return {outcome: 100 * outcomes[outcome] / pools for outcome in (PASS, FAIL)}, named / pools


def verdicts(pools: int = 1000) -> Iterator[Result]:
    for hosts, rounds, cost, share in ((24, 1, 6, 1), (200, 6, 4, 4)):
        what = f"{hosts} hosts, {rounds} round{'s' if rounds > 1 else ''}"
        harmless, costly = (judge(Truth(hosts, (pct, pct)), pools // share, rounds, pct + 1)[0] for pct in (0, cost))
        yield Result(f"{what}: a harmless update passes", harmless[PASS], "%", 95)
        yield Result(f"{what}: +{cost}% fails", costly[FAIL], "%", 99)
    outcomes, named = judge(Truth(50, sufferers=5), pools, 1, 9)
    yield Result("5 of 50 hosts at +20%, 1 round: passes", outcomes[PASS], "%", None, 1)
    yield Result("5 of 50 hosts at +20%, 1 round: hosts named", named, "", 4.5, 5.1)
    yield Result("1 of 24 hosts at +20%, 1 round: passes", judge(Truth(24, sufferers=1), pools, 1, 10)[0][PASS], "%")


def follow_auto(truth: Truth, pools: int, seed: int, precision_pct: float | None = None) -> tuple[Study, float]:
    """Draw and stop as a run does. Return the study at the end, and the mean number of reboots for a pool."""
    most = min(CAP, max(sampling.TARGETS[-1] // truth.hosts + 1, 2 * sampling.DOUBTED_ROUNDS))
    every = measure(truth, pools, most, seed)
    host, names = every["host"].cat.codes.to_numpy(int), every["host"].cat.categories
    rule = Sampling(most, precision_pct)
    going = {
        str(at): Pool("", {name: Member("", 0, rule) for name in names[at * truth.hosts : (at + 1) * truth.hosts]})
        for at in range(pools)
    }
    # For each host and round, the look that it was measured for.
    looks, reboots = np.zeros((len(names), most + 1), int), 0

    def study(chosen: "pd.Series[bool] | bool" = True) -> Study:
        look = looks[host, every["round"]]
        labels = pd.Categorical.from_codes(look, pd.Index(f"{frame.POOL_LOOK} {n}" for n in range(look.max() + 1)))
        samples = every.assign(look=labels)[(look > 0) & chosen]
        return Study.ask(Dataset("", frame.complete(samples))) if precision_pct else simulation.study(samples)

    while going:
        for pool in going.values():
            for name, rounds in sampling.draw_hosts(pool, seed).items():
                member = pool.members[name]
                looks[names.get_loc(name), member.rounds + 1 : rounds + 1] = pool.look
                reboots += 2 * (rounds - member.rounds) + 1
                member.rounds = rounds
        decided = stopping.decide_by_pool(study(every["pool"].isin(list(going))), precision_pct)
        going = {
            label: replace(pool, look=pool.look + 1)
            for label, pool in going.items()
            if sampling.follow_decision(pool, seed, decided[label].is_open, decided[label].doubted)
        }
    return study(), reboots / pools


def auto(truth: Truth, pools: int, seed: int) -> tuple[float, float, float]:
    """Return the percentages of pools that pass and fail, and the mean number of reboots."""
    size = HOSTS_PER_BATCH // truth.hosts
    runs = [follow_auto(truth, min(size, pools - done), 10**6 * seed + done) for done in range(0, pools, size)]
    outcomes = Counter(outcome for study, _ in runs for outcome in gate.judge(study).by_pool.values())
    reboots = sum(mean * len(study.scopes) for study, mean in runs) / pools
    return 100 * outcomes[PASS] / pools, 100 * outcomes[FAIL] / pools, reboots


def stop_early(pools: int = 1000) -> Iterator[Result]:
    passed, _, reboots = auto(Truth(200), pools, 1)
    yield Result("auto, 200 hosts: reboots to decide a harmless update", reboots, "", None, 60)
    yield Result("auto, 200 hosts: a harmless update passes", passed, "%", 95)
    _, failed, reboots = auto(Truth(200, (6, 6)), pools // 4, 2)
    yield Result("auto, 200 hosts: +6% fails", failed, "%", 99)
    yield Result("auto, 200 hosts: reboots to decide +6%", reboots, "")
    # With the other workload harmless, nothing else keeps the gate from passing.
    passed, _, reboots = auto(Truth(200, (3, 0)), pools, 3)
    yield Result("auto, 200 hosts: a cost at the budget passes", passed, "%", None, 5)
    yield Result("auto, 200 hosts: reboots for a cost at the budget", reboots, "")
    yield Result("auto, 200 hosts: 20 at +20% pass", auto(Truth(200, sufferers=20), pools // 4, 4)[0], "%")
    passed, _, reboots = auto(Truth(3), pools, 5)
    yield Result("auto, 3 hosts: a harmless update passes", passed, "%", 95)
    yield Result("auto, 3 hosts: reboots to decide a harmless update", reboots, "")
    yield Result(
        "auto, 3 hosts: a cost at the budget passes", auto(Truth(3, (3, 0), between=0), pools, 6)[0], "%", None, 5
    )


def reach_precision(pools: int = 500) -> Iterator[Result]:
    study, reboots = follow_auto(Truth(200, (5, 5)), pools, 7, precision_pct=1)
    rows = study.analysis.pools.rows.query("not is_baseline")
    covered = measure_coverage(rows, 5)
    yield Result("auto to ±1%, 200 hosts: intervals that cover the truth", covered, "%", 93)
    yield Result("auto to ±1%, 200 hosts: reboots", reboots, "")


def run() -> Iterator[Result]:
    for hosts in (5, 24, 200):
        for between in (0.005, 0.03):
            yield coverage(hosts, between, pools=2000)
    yield from verdicts()
    yield from stop_early()
    yield from reach_precision()
