"""Do the intervals and verdicts mean what they say? 20,000 seeded tables of five configs."""

from collections.abc import Iterator, Sequence

import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.analysis import layout, verdicts
from ansible_collections.sidelab.fleet.plugins.plugin_utils.samples import frame

from . import synthetic
from .result import Result

TABLES = 20_000
TRUTHS = (0, 0, 3.4, 3.4, 25.8)
IDENTICAL = (0,) * 5


def compared(samples: pd.DataFrame, without: Sequence[str] = ()) -> pd.DataFrame:
    """The report's own rows. Without rounds they are Welch's; without boots too, each repeat counts as a trial."""
    rows = verdicts.of_rows(layout.arrange(frame.complete(samples.drop(columns=list(without))), None, {}), 1.0)
    return rows[~rows["is_baseline"]]


def coverage(rows: pd.DataFrame) -> float:
    truth = rows["config"].map({f"config{number}": truth for number, truth in enumerate(TRUTHS)})
    return float(100 * ((rows["ci_low_pct"] <= truth) & (truth <= rows["ci_high_pct"])).mean())


def false_claims(rows: pd.DataFrame) -> float:
    return float(100 * rows["verdict"].isin(["slower", "faster"]).groupby(rows["table"]).any().mean())


def at_rounds(rounds: int, tables: int = TABLES) -> Iterator[Result]:
    differing = synthetic.fleet(tables, TRUTHS, rounds, seed=rounds)
    identical = synthetic.fleet(tables, IDENTICAL, rounds, seed=100 + rounds)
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
    for truths, table, target in (
        ((0, 3.4), "alone", 85),
        (TRUTHS, "in Cyberus's table", 85),
        ((0, 3.4, 0, 0, 0), "beside three of 0%", 85),
    ):
        rows = compared(synthetic.fleet(tables, truths, 6, between=0.01, seed=7))
        found = rows.loc[rows["config"] == f"config{truths.index(3.4)}", "verdict"] == "slower"
        yield Result(f"6 rounds, 1% noise: a true 3.4% is found, {table}", 100 * found.mean(), "%", target)


def run() -> Iterator[Result]:
    for rounds in (3, 6, 12):
        yield from at_rounds(rounds)
    yield from power()
