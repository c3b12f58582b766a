"""Cost beside exposure, and the cheapest measured config that leaves nothing open under a threat model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from scipy import special

from ...mitigations import threats
from ...mitigations.threats import Opening, ThreatModel
from ..analysis.statistics import ALPHA
from .exposure import Exposure
from .study import Study

_COSTS, _LOGS = ("overhead_pct", "ci_low_pct", "ci_high_pct"), ("difference", "error", "df")


@dataclass(frozen=True)
class Option:
    """A config that was proven on a host. Its cost is over all workloads, and NaN where it has none."""

    config: str
    overhead_pct: float
    ci_low_pct: float
    ci_high_pct: float
    exposure: Exposure
    # Against the host as it was found.
    opens: tuple[Opening, ...]
    closes: tuple[Opening, ...]
    same_state_as: str = ""
    is_stock: bool = False
    # The log of its time against the baseline's, with the standard error and its degrees of freedom.
    difference: float = math.nan
    error: float = math.nan
    df: float = math.nan


@dataclass(frozen=True)
class Choice:
    model: ThreatModel
    # Where none is clean, this is the one that leaves least open.
    option: Option
    left_open: tuple[Opening, ...]
    # What it opens against the host as found, and what other measured configs close besides.
    opens: tuple[Opening, ...]
    forgoes: tuple[Opening, ...]
    # Others that leave as little open, and whose cost cannot be told from its own.
    ties: tuple[str, ...]

    @property
    def clean(self) -> bool:
        return not self.left_open


@dataclass(frozen=True)
class Machine:
    host: str
    kernel: str
    cpu: str
    baseline: str
    options: list[Option]
    # By threat model. Empty where no config has a cost.
    choices: dict[str, Choice]
    # The host's own.
    model: ThreatModel


def machines(study: Study) -> list[Machine]:
    rows = study.analysis.rows
    rows = rows[rows["host"].isin(list(study.exposures))].drop_duplicates("member")
    costs = study.analysis.summaries.set_index("member")[[*_COSTS, *_LOGS, "is_baseline"]]
    costs = costs.assign(error=costs["error"].mask(costs["is_baseline"], 0.0))
    margin = math.log1p(study.analysis.negligible_pct / 100)
    labels = rows[["member", "host", "kernel", "cpu", "baseline", "config", "same_state_as"]]
    table = labels.join(costs, on="member").to_dict("records")
    found = []
    for (host, kernel, cpu, baseline), members in groupby(
        table, lambda row: (row["host"], row["kernel"], row["cpu"], row["baseline"])
    ):
        options = list(_options(study, host, list(members)))
        measured = [option for option in options if not math.isnan(option.overhead_pct)]
        choices = (
            {name: _choose(measured, model, margin) for name, model in threats.models().items()} if measured else {}
        )
        if options:
            found.append(Machine(host, kernel, cpu, baseline, options, choices, study.inquiry.for_host(host).model))
    return found


def _options(study: Study, host: str, rows: list[dict[Any, Any]]) -> Iterator[Option]:
    for row in rows:
        if exposure := study.exposure_at(host, row["kernel"], row["config"]):
            opens, closes = study.exposures[host].against_stock(exposure)
            yield Option(
                config=row["config"],
                exposure=exposure,
                opens=(*opens,),
                closes=(*closes,),
                same_state_as=row["same_state_as"],
                is_stock=study.stock_configs.get(host) == row["config"],
                **{name: row[name] for name in (*_COSTS, *_LOGS)},
            )


def _choose(options: list[Option], model: ThreatModel, margin: float) -> Choice:
    least = min(_openness(option, model) for option in options)
    fit = [option for option in options if _openness(option, model) == least]
    cheapest = min(fit, key=lambda option: option.overhead_pct)
    pairs = math.comb(len(fit), 2)
    tied = [
        option for option in fit if _same_state(option, cheapest) or not _is_dearer(option, cheapest, margin, pairs)
    ]
    # Between equal costs the difference is noise. Take the safer config, then stock, then the first of the matrix.
    strictest = threats.model(threats.STRICTEST)
    best = min(tied, key=lambda each: (_openness(each, strictest), -len(each.exposure.asked_for), not each.is_stock))
    left = best.exposure.open_to(model)
    elsewhere = (each for other in options for each in best.exposure.opens(other.exposure))
    forgoes = [each for each in elsewhere if each not in (*best.opens, *left) and not each.unsure]
    ties = (option.config for option in tied if not _same_state(option, best))
    return Choice(model, best, (*left,), best.opens, (*dict.fromkeys(forgoes),), (*ties,))


def _openness(option: Option, model: ThreatModel) -> tuple[int, int, int]:
    left = option.exposure.open_to(model)
    sure = [each for each in left if not each.unsure]
    return sum(not each.part for each in sure), len(sure), len(left)


def _same_state(one: Option, other: Option) -> bool:
    return (one.same_state_as or one.config) == (other.same_state_as or other.config)


def _is_dearer(option: Option, cheapest: Option, margin: float, pairs: int) -> bool:
    """By more than the margin and, where there are intervals, by more than chance among so many pairs."""
    gap, error = option.difference - cheapest.difference, math.hypot(option.error, cheapest.error)
    if gap <= margin or not error > 0:
        return gap > margin
    df = min(each.df for each in (option, cheapest) if each.error > 0)
    return bool(2 * special.stdtr(df, -gap / error) * pairs < ALPHA)
