"""Does a screening of 24 boots beat an attribution of 90, with honest intervals? Seeded pools with seven parts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common import foldover, ladder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.presets.ladder import build_ladder
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.attribution import PART, REMAINDER, TOTAL
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.statistics import Floats
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning.screening import ROUNDS_PER_PASS, deal_pairs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Design

from .result import Result

POOLS = 1000
PARTS = ["PTI", "Spectre v1", "Spectre v2", "Buffer clearing", "GDS microcode", "L1D flush", "VMSCAPE"]
COSTS = np.array([6, 0.5, 8, 3, 2, 0, 1]) / 100
WORKLOADS = ("build", "serve")
NOISE, SPEEDS = 0.02, 0.2
_EVERY_MIX = np.array(list(itertools.product((0, 1), repeat=len(PARTS))))


@dataclass(frozen=True)
class World:
    hosts: int = 200
    # The standard deviation of the hosts' total costs. Half of its variance is in PTI, and half scales all parts.
    spread: float = 0.005
    # What PTI and Spectre v2 cost only together, and what they cost only together with Buffer clearing.
    of_two: float = 0
    of_three: float = 0

    def draw_costs(self, random: np.random.Generator) -> Floats:
        own, common = random.normal(0, self.spread / 2**0.5, (2, self.hosts, 1))
        return np.asarray(COSTS * (1 + common / COSTS.sum()) + own * (np.arange(len(PARTS)) == 0))

    def compute_time(self, on: Floats, costs: Floats) -> Floats:
        both = on[..., 0] * on[..., 2]
        return np.asarray(1 + (on * costs).sum(axis=-1) + both * (self.of_two + self.of_three * on[..., 3]))

    def list_truths(self, costs: Floats) -> Floats:
        """Return each part's cost as the mean over all mixes and hosts, then the rest and the total."""
        times = self.compute_time(_EVERY_MIX, costs.mean(axis=0))
        parts = [times[on == 1].mean() - times[on == 0].mean() for on in _EVERY_MIX.T]
        return np.asarray(100 * np.array([*parts, times[-1] - times[0] - sum(parts), times[-1] - times[0]]))


def boot_pool(
    world: World, name: str, boots: list[tuple[int, int, str]], costs: Floats, random: np.random.Generator
) -> Iterator[tuple[object, ...]]:
    """Yield the samples of each boot, which is a host's number, a round and the parts that are off."""
    speeds = random.lognormal(0, SPEEDS, world.hosts)
    for host, number, label in boots:
        off = PARTS if label == ladder.ALL else ladder.list_parts_off(label)
        time = speeds[host] * world.compute_time(np.array([part not in off for part in PARTS]), costs[host])
        for workload in WORKLOADS:
            yield name, f"{name}-{host}", number, label, label, workload, float(time * random.lognormal(0, NOISE))


def tabulate(rows: list[tuple[object, ...]], **more: str) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["pool", "host", "round", "config", "parts_off", "workload", "value"])
    return frame.complete(table.assign(metric="time", unit="s", better="lower", **more))


def screen(world: World, pools: int) -> pd.DataFrame:
    """Return the report's figures for each pool and workload, each beside its truth."""
    labels = [ladder.write_label(off) for pair in foldover.list_pairs(PARTS) for off in pair]
    design = Design(PARTS, [[at, at + 1] for at in range(0, len(labels), 2)], 1)
    random, truths = np.random.default_rng(22), {}
    rows: list[tuple[object, ...]] = []
    for seed in range(pools):
        dealt = deal_pairs(design, dict.fromkeys(map(str, range(world.hosts)), 0), [], seed)
        boots = [(int(host), n, labels[at]) for host in dealt for n, pair in enumerate(dealt[host], 1) for at in pair]
        costs = world.draw_costs(random)
        rows += boot_pool(world, f"p{seed}", boots, costs, random)
        truths[f"p{seed}"] = world.list_truths(costs)
    return pd.DataFrame(
        {**vars(cost), "truth": truth, "boots": screening.trials, "interacts": each.interaction_pct > 0}
        for screening in analyse(tabulate(rows, screened_parts=ladder.write_label(PARTS))).screenings
        for each in screening.breakdowns
        for cost, truth in zip(each.costs, truths[screening.pool], strict=True)
        if each.workload
    )


def attribute(hosts: int) -> pd.DataFrame:
    """Return the parts' costs on hosts that each run the preset attribution, with the default rounds."""
    labels = build_ladder(Config("Off"), PARTS, Config("Stock"), lambda name, _: Config(name), []).parts_off.values()
    boots = [(0, number, label) for number in range(1, ROUNDS_PER_PASS + 1) for label in labels]
    world, random = World(1), np.random.default_rng(23)
    rows = [row for at in range(hosts) for row in boot_pool(world, f"p{at}", boots, world.draw_costs(random), random)]
    found = analyse(tabulate(rows)).attribution
    return found[(found["kind"] == PART) & (found["workload"] != "")].assign(boots=len(boots))


def measure_width(figures: pd.DataFrame) -> float:
    parts = figures[figures["kind"] == PART]
    return float((parts["ci_high_pct"] - parts["ci_low_pct"]).mean() / 2)


def measure_coverage(figures: pd.DataFrame, kind: str = PART) -> float:
    own = figures[figures["kind"] == kind]
    return float(100 * own["truth"].between(own["ci_low_pct"], own["ci_high_pct"]).mean())


def run() -> Iterator[Result]:
    attributed = attribute(POOLS // 4)
    by_view = {str(view): measure_width(rows) for view, rows in attributed.groupby("view")}
    yield Result("attribution: boots", attributed["boots"].max(), "", 90, 90)
    yield from (Result(f"attribution: a part's half-width, {view}", width, "pts") for view, width in by_view.items())
    for name, world in {
        "200 hosts": World(),
        "one host": World(1),
        "5 hosts": World(5),
        "200 hosts, costs 3% apart": World(spread=0.03),
        "5 hosts, costs 3% apart": World(5, 0.03),
        "200 hosts, two parts interact by 8%": World(of_two=0.08),
        "one host, two parts interact by 8%": World(1, of_two=0.08),
        "200 hosts, three parts interact by 4%": World(of_three=0.04),
    }.items():
        figures = screen(world, POOLS)
        yield Result(f"{name}: boots", figures["boots"].max(), "", 24, 24)
        yield Result(f"{name}: a part's half-width", measure_width(figures), "pts", None, min(by_view.values()))
        yield Result(f"{name}: parts covered", measure_coverage(figures), "%", 94, 96.5)
        yield Result(f"{name}: rests covered", measure_coverage(figures, REMAINDER), "%", 93)
        yield Result(f"{name}: totals covered", measure_coverage(figures, TOTAL), "%", 93)
        if world.hosts < foldover.count_pairs(len(PARTS)):
            claims = 100 * figures["interacts"].mean()
            yield Result(f"{name}: interactions reported", claims, "%", None, None if world.of_two else 2)
