"""Cost beside exposure, and the cheapest measured config that leaves nothing open under a threat model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ..mitigations import threats
from ..mitigations.threats import Opening, ThreatModel
from .exposure import Exposure
from .study import Study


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


def machines(study: Study) -> list[Machine]:
    rows = study.analysis.rows
    rows = rows[rows["host"].isin(list(study.exposures))].drop_duplicates("member")
    costs = study.analysis.summaries.set_index("member")[["overhead_pct", "ci_low_pct", "ci_high_pct"]]
    labels = rows[["member", "host", "kernel", "cpu", "baseline", "config", "same_state_as"]]
    table = labels.join(costs, on="member").to_dict("records")
    found = []
    for (host, kernel, cpu, baseline), members in groupby(
        table, lambda row: (row["host"], row["kernel"], row["cpu"], row["baseline"])
    ):
        options = list(_options(study, host, list(members)))
        measured = [option for option in options if not math.isnan(option.overhead_pct)]
        choices = {name: _choose(measured, model) for name, model in threats.models().items()} if measured else {}
        if options:
            found.append(Machine(host, kernel, cpu, baseline, options, choices))
    return found


def _options(study: Study, host: str, rows: list[dict[Any, Any]]) -> Iterator[Option]:
    for row in rows:
        if exposure := study.exposure_at(host, row["kernel"], row["config"]):
            opens, closes = study.exposures[host].against_stock(exposure)
            costs = (row["overhead_pct"], row["ci_low_pct"], row["ci_high_pct"])
            yield Option(row["config"], *costs, exposure, (*opens,), (*closes,), row["same_state_as"])


def _choose(options: list[Option], model: ThreatModel) -> Choice:
    left = {option.config: option.exposure.open_to(model) for option in options}

    def openness(option: Option) -> tuple[int, int, int]:
        sure = [each for each in left[option.config] if not each.unsure]
        return sum(not each.part for each in sure), len(sure), len(left[option.config])

    least = min(map(openness, options))
    fit = [option for option in options if openness(option) == least]
    # Between two names for one state the difference is noise, and the first name stands.
    fit = [option for option in fit if option.same_state_as not in {other.config for other in fit}]
    best = min(fit, key=lambda option: option.overhead_pct)
    elsewhere = (each for other in options for each in best.exposure.opens(other.exposure))
    forgoes = [each for each in elsewhere if each not in (*best.opens, *left[best.config]) and not each.unsure]
    ties = (option.config for option in fit if option is not best and _cannot_be_told_apart(best, option))
    return Choice(model, best, (*left[best.config],), best.opens, (*dict.fromkeys(forgoes),), (*ties,))


def _cannot_be_told_apart(cheaper: Option, dearer: Option) -> bool:
    """Their intervals meet, or one has none. The baseline's is the point 0."""
    high = cheaper.ci_high_pct if cheaper.overhead_pct else 0.0
    low = dearer.ci_low_pct if dearer.overhead_pct else 0.0
    return not high < low
