"""Cost beside exposure, and the cheapest measured config that leaves nothing open under a threat model."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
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
    # The log of its time over the baseline's time, with the standard error and its degrees of freedom.
    difference: float = math.nan
    error: float = math.nan
    df: float = math.nan


@dataclass(frozen=True)
class Choice:
    model: ThreatModel
    # If every config leaves something open, this is the one that leaves least open.
    option: Option
    left_open: tuple[Opening, ...]
    # What it opens against the host as found, and what other measured configs close but it does not.
    opens: tuple[Opening, ...]
    others_close: tuple[Opening, ...]
    # Other configs that leave as little open, and whose cost is not clearly different.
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
    pool: str
    # The same options with their costs in the pool, and the number of hosts that those costs are from.
    pooled: list[Option]
    hosts: int
    # By threat model, from the pool's costs. Empty where no config has a cost.
    choices: dict[str, Choice]
    # The threat model that is set for this host.
    model: ThreatModel
    # By config, the hosts of the pool that pay far more for it than the others.
    sufferers: dict[str, list[str]]


def assess_machines(study: Study) -> list[Machine]:
    rows = study.analysis.rows
    rows = rows[rows["host"].isin(list(study.exposures))].drop_duplicates("member")
    costs = study.analysis.summaries.set_index("member")[[*_COSTS, *_LOGS]]
    pools = study.analysis.pools.summaries
    pools = pools.assign(error=pools["error"].mask(pools["is_baseline"], 0.0))
    in_pool: dict[Any, Any] = pools.set_index(["pool", "config"])[[*_COSTS, *_LOGS]].to_dict("index")
    odd: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for each in study.analysis.standouts.query("kind == 'host' and overhead_pct > peers_pct").to_dict("records"):
        odd[each["pool"]].setdefault(each["config"], []).append(each["name"])
    margin = math.log1p(study.analysis.negligible_pct / 100)
    labels = rows[["member", "host", "kernel", "cpu", "pool", "baseline", "config", "same_state_as"]]
    table = labels.join(costs, on="member").to_dict("records")
    found, unknown = [], dict.fromkeys((*_COSTS, *_LOGS), math.nan)
    for (host, kernel, cpu, pool, baseline), members in groupby(
        table, itemgetter("host", "kernel", "cpu", "pool", "baseline")
    ):
        options = list(_list_options(study, host, list(members)))
        pooled = [replace(option, **in_pool.get((pool, option.config), unknown)) for option in options]
        measured = [option for option in pooled if not math.isnan(option.overhead_pct)]
        choices = (
            {name: _choose(measured, model, margin) for name, model in threats.models().items()} if measured else {}
        )
        if options:
            hosts, model = study.scopes[pool].measured, study.inquiry.for_host(host).model
            found.append(Machine(host, kernel, cpu, baseline, options, pool, pooled, hosts, choices, model, odd[pool]))
    return found


def _list_options(study: Study, host: str, rows: list[dict[Any, Any]]) -> Iterator[Option]:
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
    least = min(_count_open(option, model) for option in options)
    fit = [option for option in options if _count_open(option, model) == least]
    cheapest = min(fit, key=lambda option: option.overhead_pct)
    pairs = math.comb(len(fit), 2)
    tied = [
        option
        for option in fit
        if _are_equivalent(option, cheapest) or not _costs_more(option, cheapest, margin, pairs)
    ]
    # The costs of tied configs differ only by noise. Prefer the safer config, then stock, then the cheapest.
    strictest = threats.model(threats.STRICTEST)
    best = min(
        tied,
        key=lambda each: (
            _count_open(each, strictest),
            -len(each.exposure.asked_for),
            not each.is_stock,
            each.overhead_pct,
        ),
    )
    left = best.exposure.open_to(model)
    elsewhere = (each for other in options for each in best.exposure.opens(other.exposure))
    others_close = [each for each in elsewhere if each not in (*best.opens, *left) and not each.unsure]
    ties = (option.config for option in tied if not _are_equivalent(option, best))
    return Choice(model, best, (*left,), best.opens, (*dict.fromkeys(others_close),), (*ties,))


def _count_open(option: Option, model: ThreatModel) -> tuple[int, int, int]:
    left = option.exposure.open_to(model)
    sure = [each for each in left if not each.unsure]
    return sum(not each.part for each in sure), len(sure), len(left)


def _are_equivalent(one: Option, other: Option) -> bool:
    return (one.same_state_as or one.config) == (other.same_state_as or other.config)


def _costs_more(option: Option, cheapest: Option, margin: float, pairs: int) -> bool:
    """Tell whether an option costs more than the cheapest: by more than the margin, and by more than chance."""
    gap, error = option.difference - cheapest.difference, math.hypot(option.error, cheapest.error)
    if gap <= margin or not error > 0:
        return gap > margin
    df = min(each.df for each in (option, cheapest) if each.error > 0)
    return bool(2 * special.stdtr(df, -gap / error) * pairs < ALPHA)
