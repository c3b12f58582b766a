"""Do the intervals and verdicts mean what they say? 20,000 seeded tables of five configs."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis import layout, verdicts
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import comparison, gate
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.cases import COST, PASS, Case
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions.study import Study
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.questions import Budget, Questions
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.table import MAX_ROUNDS

from . import synthetic
from .result import Result

TABLES = 20_000
TRUTHS = (0, 0, 3.4, 3.4, 25.8)
IDENTICAL = (0,) * 5
LOOKS = (6, 12, 18, 24, 30)
BUDGET_PCT = 3


def compared(samples: pd.DataFrame, without: Sequence[str] = ()) -> pd.DataFrame:
    """The report's own rows. Without rounds they are Welch's; without boots too, each repeat counts as a trial."""
    rows = verdicts.judge_rows(layout.arrange(frame.complete(samples.drop(columns=list(without))), None, {}), 1.0)
    return rows[~rows["is_baseline"]]


def coverage(rows: pd.DataFrame) -> float:
    truth = rows["config"].map({f"config{number}": truth for number, truth in enumerate(TRUTHS)})
    return float(100 * ((rows["ci_low_pct"] <= truth) & (truth <= rows["ci_high_pct"])).mean())


def false_claims(rows: pd.DataFrame) -> float:
    return float(100 * rows["verdict"].isin(["slower", "faster"]).groupby(rows["table"]).any().mean())


def at_rounds(rounds: int, tables: int = TABLES) -> Iterator[Result]:
    """The rounds are planned at once, and looked at once."""
    differing = synthetic.fleet(tables, TRUTHS, rounds, seed=rounds)
    identical = synthetic.fleet(tables, IDENTICAL, rounds, seed=100 + rounds)
    identical["look"] = frame.repeat_label("first", len(identical))
    covers, claims = "intervals that cover the truth", "tables of equal configs with a claim"
    yield Result(f"{rounds} rounds, paired: {covers}", coverage(compared(differing)), "%", 94, 96)
    yield Result(f"{rounds} rounds, Welch: {covers}", coverage(compared(differing, ["round"])), "%", 94, 97.5)
    yield Result(f"{rounds} rounds, repeats pooled: {covers}", coverage(compared(differing, ["round", "boot"])), "%")
    yield Result(f"{rounds} rounds, paired: {claims}", false_claims(compared(identical)), "%", None, 5.5)
    yield Result(f"{rounds} rounds, Welch: {claims}", false_claims(compared(identical, ["round"])), "%", None, 5.5)
    yield Result(
        f"{rounds} rounds, repeats pooled: {claims}",
        false_claims(compared(identical, ["round", "boot"])),
        "%",
    )


def power(tables: int = TABLES) -> Iterator[Result]:
    """The targets are the power with no correction for repeated looks, which the first look must keep."""
    for truths, table, target in (
        ((0, 3.4), "alone", 99),
        (TRUTHS, "in Cyberus's table", 95),
        ((0, 3.4, 0, 0, 0), "beside three of 0%", 89),
    ):
        rows = compared(synthetic.fleet(tables, truths, 6, between=0.01, seed=7))
        found = rows.loc[rows["config"] == f"config{truths.index(3.4)}", "verdict"] == "slower"
        yield Result(f"6 rounds, 1% noise: a true 3.4% is found, {table}", 100 * found.mean(), "%", target)


def study(samples: pd.DataFrame) -> Study:
    return Study.ask(Dataset("", frame.complete(samples)), Questions(budget=Budget(BUDGET_PCT)))


def gate_cases(samples: pd.DataFrame) -> list[Case]:
    """Each host is a pool with one candidate and one metric, and so stands for a gate of its own."""
    return [case for case in gate.judge(study(samples.assign(pool=samples["host"]))).cases if case.kind == COST]


def repeated_looks(tables: int = TABLES) -> Iterator[Result]:
    """Someone adds six rounds and looks again, up to 30. The samples do not say so."""

    def at_each_look(truths: Sequence[float], seed: int) -> list[pd.DataFrame]:
        samples = synthetic.fleet(tables, truths, LOOKS[-1], repeats=1, within=0, seed=seed)
        return [samples[samples["round"] <= rounds] for rounds in LOOKS]

    def ever_pass(truth: float) -> float:
        cases = (case for seen in at_each_look((0, truth), 12) for case in gate_cases(seen))
        return 100 * len({case.host for case in cases if case.outcome == PASS}) / tables

    claims = false_claims(pd.concat(map(compared, at_each_look(IDENTICAL, 11))))
    yield Result("five looks: tables of equal configs that ever have a claim", claims, "%", None, 7.5)
    yield Result("five looks: a cost at the budget ever passes", ever_pass(BUDGET_PCT), "%", None, 5)
    yield Result("five looks: a harmless update passes a budget of 3%", ever_pass(0), "%", 95)


def advised_rounds(tables: int = TABLES // 10, first: int = 6) -> Iterator[Result]:
    """Someone whose true cost is 0 takes the rounds that the report, or the gate, asks for, up to a run's limit."""
    samples = synthetic.fleet(tables, (0, 0), first, repeats=1, within=0, seed=13)

    def continued(rounds: "pd.Series[float]") -> pd.DataFrame:
        later = synthetic.fleet(tables, (0, 0), min(int(rounds.max()), MAX_ROUNDS), repeats=1, within=0, seed=14)
        whole = pd.concat([samples, later[later["round"] > first]])
        return whole[whole["round"] <= whole["host"].astype(str).map(rounds)]

    asked = compared(samples).set_index("host")["rounds_needed"].dropna()
    settled = compared(continued(asked)).set_index("host")["verdict"] == "negligible"
    yield Result(f"after {first} rounds: rows that the advised rounds settle", 100 * settled.mean(), "%", 80)
    in_reach = settled[asked.index[asked <= MAX_ROUNDS]]
    yield Result(f"after {first} rounds: of those advised at most {MAX_ROUNDS}", 100 * in_reach.mean(), "%")
    yield Result(f"after {first} rounds: the median of the advised rounds", asked.median(), "")
    advice = {case.host: case.rounds_needed for case in gate_cases(samples)}
    asked = pd.Series(advice, dtype=float).dropna()
    passed = [case.outcome == PASS for case in gate_cases(continued(asked))]
    yield Result(f"after {first} rounds: gates that the advised rounds pass", 100 * float(np.mean(passed)), "%", 80)
    yield Result(f"after {first} rounds: the median of the gate's advised rounds", asked.median(), "")


def two_days(tables: int = TABLES // 4) -> Iterator[Result]:
    """Two runs of six rounds with no real change, on hosts that vary by 0.5% between boots."""
    random = np.random.default_rng(15)
    for percent, target in ((1, 95), (2, 94), (3, None)):
        days = [synthetic.fleet(tables, (0, 10), 6, repeats=1, between=0.005, within=0, seed=seed) for seed in (16, 17)]
        for day in days:
            day["value"] *= np.exp(random.normal(0, percent / 100, tables))[day["host"].cat.codes]
        rows = comparison.compare(*map(study, days)).rows
        covered = (rows["ci_low_pct"] <= 0) & (rows["ci_high_pct"] >= 0)
        yield Result(f"compare, {percent}% between days: intervals that cover 0", 100 * covered.mean(), "%", target)
    shifts = rows.dropna(subset="shift_verdict")
    covered = (shifts["shift_ci_low_pct"] <= 0) & (shifts["shift_ci_high_pct"] >= 0)
    yield Result("compare: intervals of an overhead's shift that cover 0", 100 * covered.mean(), "%", 94)


def run() -> Iterator[Result]:
    for rounds in (3, 6, 12):
        yield from at_rounds(rounds)
    yield from power()
    yield from repeated_looks()
    for first in (3, 6, 12):
        yield from advised_rounds(first=first)
    yield from two_days()
