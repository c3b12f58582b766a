"""What each mitigation costs, from the configs that say which parts they have off.

Costs are shares of the time without mitigations, so they add up: each view's parts and remainder give the total.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...common import ladder
from . import looks, statistics, verdicts
from .statistics import Flags, Floats
from .summaries import ALL_WORKLOADS

LADDER, ALONE = "ladder", "alone"
PART, REMAINDER, TOTAL = "part", "remainder", "total"
KEYS = ["host", "kernel", "machine", "workload", "view", "kind", "part"]
COLUMNS = [*KEYS, "cost_pct", "ci_low_pct", "ci_high_pct", "p_adjusted", "verdict", "rounds", "same_state"]
MOST_PARTS = 32

# A cost, as the weights of the configs' times, each config by its label.
Contrast = Mapping[str, int]
# A table's configs by label: each one's row, or its twin's.
Places = dict[str, int]


def of_rows(rows: pd.DataFrame, trials: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """For each host and primary metric, and over all its workloads, both views."""
    if "parts_off" not in trials:
        return pd.DataFrame(columns=COLUMNS)
    labelled = trials[(trials["parts_off"] != "") & trials["round"].notna()]
    labels = labelled.groupby("row")["parts_off"].first().astype(str).map(ladder.normalise_label)
    usable = rows.loc[labels.index].assign(label=labels)
    usable = usable[usable["primary"] & usable["difference"].notna()]
    # A row for each row of a table, and a column for each round.
    grid = trials[trials["row"].isin(usable["twin"])].pivot_table("cost", "row", "round")
    usable = usable.assign(place=grid.index.get_indexer(pd.Index(usable["twin"]))).query("place >= 0")
    first_rounds = labelled.groupby("row")["first_rounds"].max() if "first_rounds" in trials else pd.Series()
    usable["first_rounds"] = first_rounds.reindex(usable.index).astype(float)
    costs, numbers = grid.to_numpy(float), grid.columns.to_numpy(float)
    records: list[dict[Any, object]] = []
    for _, machine in usable.groupby("machine_id", sort=False):
        shared = machine[["host", "kernel", "machine"]].iloc[0].to_dict()
        first = numbers <= machine["first_rounds"].max()
        for workload, places, times in _subjects(machine, costs):
            subject = {**shared, "looks": machine["looks"].max(), "workload": workload, "table": len(records)}
            records += [subject | found for found in _views(_parts(machine["label"]), places, times, first)]
    return _judged(pd.DataFrame(records), negligible_pct) if records else pd.DataFrame(columns=COLUMNS)


def _subjects(machine: pd.DataFrame, costs: Floats) -> Iterator[tuple[str, Places, Floats]]:
    tables: dict[str, Places] = defaultdict(dict)
    for workload, label, place in zip(machine["workload"], machine["label"], machine["place"], strict=True):
        tables[workload].setdefault(label, place)
    tables = {name: places for name, places in tables.items() if {ladder.ALL, ladder.NONE} <= places.keys()}
    # Like any summary, over the workloads that all the configs have.
    labels = list(dict.fromkeys(label for places in tables.values() for label in places))
    controls = {*machine.loc[machine["control_workload"], "workload"]}
    common = [places for name, places in tables.items() if len(places) == len(labels) and name not in controls]
    if len(common) > 1:
        mean = np.mean([costs[[places[label] for label in labels]] for places in common], axis=0)
        rows = [common[0][label] for label in labels]
        yield ALL_WORKLOADS, {label: rows.index(row) for label, row in zip(labels, rows, strict=True)}, mean
    for name, places in tables.items():
        yield name, places, costs


def _parts(labels: "pd.Series[str]") -> list[str]:
    """In the order of the ladder, which its lowest rung lists. A part that is not on it comes before."""
    listed = sorted(map(ladder.list_parts_off, labels.unique()), key=len)
    others = dict.fromkeys(part for parts in listed for part in parts if part not in listed[-1])
    return [*others, *listed[-1]][:MOST_PARTS]


def _views(parts: list[str], places: Places, costs: Floats, first: Flags) -> Iterator[dict[str, object]]:
    contrasts = list(_contrasts(parts))
    series = [_by_round(contrast, places, costs) for *_, contrast in contrasts]
    group = np.concatenate([np.full(len(values), at) for at, (values, _) in enumerate(series)])
    values, rounds = (np.concatenate(side) for side in zip(*series, strict=True))
    found = statistics.means(group, values, first[rounds], len(series))
    for at, (view, kind, part, contrast) in enumerate(contrasts):
        yield {
            "view": view,
            "kind": kind,
            "part": part,
            "rounds": int(found.rounds[at]),
            "cost": found.mean[at],
            "variance": found.variance[at],
            "df": found.df[at],
            "same_state": contrast.keys() <= places.keys() and not _weights(contrast, places),
        }


def _contrasts(parts: list[str]) -> Iterator[tuple[str, str, str, Contrast]]:
    total = {ladder.NONE: 1, ladder.ALL: -1}
    rungs = [ladder.write_label(parts[at:]) for at in range(len(parts) + 1)]
    for at, part in enumerate(parts):
        yield LADDER, PART, part, {rungs[at + 1]: 1, rungs[at]: -1}
    yield LADDER, REMAINDER, "", {rungs[0]: 1, ladder.ALL: -1}
    yield LADDER, TOTAL, "", total
    for part in parts:
        yield ALONE, PART, part, {ladder.NONE: 1, part: -1}
    yield ALONE, REMAINDER, "", {**total, ladder.NONE: 1 - len(parts), **dict.fromkeys(parts, 1)}
    yield ALONE, TOTAL, "", total


def _weights(contrast: Contrast, places: Places) -> dict[int, int]:
    """Configs that are one state share a row, and may cancel."""
    weights: dict[int, int] = defaultdict(int)
    for label, weight in contrast.items():
        weights[places[label]] += weight
    return {row: weight for row, weight in weights.items() if weight}


def _by_round(contrast: Contrast, places: Places, costs: Floats) -> tuple[Floats, "np.ndarray"]:
    """One value for each round that has all the configs, and those rounds' columns.

    Their mean is the contrast of the ratios of geometric means, and their spread is its error to first order.
    """
    if not contrast.keys() <= places.keys():
        return np.empty(0), np.empty(0, int)
    weights = _weights(contrast, places)
    logs = costs[list(weights)] - costs[places[ladder.ALL]]
    rounds = np.flatnonzero(~np.isnan(logs).any(axis=0) & ~np.isnan(costs[places[ladder.ALL]]))
    if not len(rounds):
        return np.empty(0), rounds
    mean = logs[:, rounds].mean(axis=1, keepdims=True)
    linear = np.exp(np.minimum(mean, 300)) * (1 + logs[:, rounds] - mean)
    return np.array(list(weights.values()), float) @ linear, rounds


def _judged(found: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    cost, error = found["cost"].to_numpy(float), np.sqrt(found["variance"] / found["rounds"]).to_numpy(float)
    error = np.where(error > statistics.NO_SPREAD, error, np.nan)
    df = np.where(np.isnan(error), np.nan, found["df"])
    half_width = statistics.t_quantile(df) * error
    low, high = 100 * (cost - half_width), 100 * (cost + half_width)
    family = np.asarray(found.groupby(["table", "view"], sort=False).ngroup(), np.int64)
    p = looks.corrected(statistics.two_sided_p(cost / error, df), found["looks"].to_numpy(float))
    adjusted = statistics.holm(p, family)
    verdict = np.select(
        [np.isnan(cost), found["same_state"].to_numpy(bool)],
        [verdicts.MISSING, verdicts.NEGLIGIBLE],
        verdicts.of_tests(cost, low, high, adjusted, negligible_pct),
    )
    judged = found.assign(cost_pct=100 * cost, ci_low_pct=low, ci_high_pct=high, p_adjusted=adjusted, verdict=verdict)
    return judged[COLUMNS]
