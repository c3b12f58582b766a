"""Work out what each mitigation costs, from configs that say which mitigations (parts) they turn off.

There are two views. The ladder turns the parts on one after another. The view "alone" turns off one part at a time.
Costs are shares of the time without mitigations, so in each view the parts and the remainder add up to the total.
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

# A cost as a weighted sum of the configs' times. The keys are the configs' labels.
Contrast = Mapping[str, int]
# The row of each config of a table, by label. Equivalent configs may share a row.
Places = dict[str, int]


def attribute_costs(rows: pd.DataFrame, trials: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    """Compute both views for each host: for each primary metric, and over all workloads."""
    if "parts_off" not in trials:
        return pd.DataFrame(columns=COLUMNS)
    labelled = trials[(trials["parts_off"] != "") & trials["round"].notna()]
    labels = labelled.groupby("row")["parts_off"].first().astype(str).map(ladder.normalise_label)
    usable = rows.loc[labels.index].assign(label=labels)
    usable = usable[usable["primary"] & usable["difference"].notna()]
    # The grid has a row for each config and workload, and a column for each round.
    grid = trials[trials["row"].isin(usable["source_row"])].pivot_table("cost", "row", "round")
    usable = usable.assign(place=grid.index.get_indexer(pd.Index(usable["source_row"]))).query("place >= 0")
    first_rounds = labelled.groupby("row")["first_rounds"].max() if "first_rounds" in trials else pd.Series()
    usable["first_rounds"] = first_rounds.reindex(usable.index).astype(float)
    costs, numbers = grid.to_numpy(float), grid.columns.to_numpy(float)
    records: list[dict[Any, object]] = []
    for _, machine in usable.groupby("machine_id", sort=False):
        shared = machine[["host", "kernel", "machine"]].iloc[0].to_dict()
        first = numbers <= machine["first_rounds"].max()
        for workload, places, times in _list_subjects(machine, costs):
            subject = {**shared, "looks": machine["looks"].max(), "workload": workload, "table": len(records)}
            records += [
                subject | found for found in _compute_views(_order_parts(machine["label"]), places, times, first)
            ]
    return _add_verdicts(pd.DataFrame(records), negligible_pct) if records else pd.DataFrame(columns=COLUMNS)


def _list_subjects(machine: pd.DataFrame, costs: Floats) -> Iterator[tuple[str, Places, Floats]]:
    tables: dict[str, Places] = defaultdict(dict)
    for workload, label, place in zip(machine["workload"], machine["label"], machine["place"], strict=True):
        tables[workload].setdefault(label, place)
    tables = {name: places for name, places in tables.items() if {ladder.ALL, ladder.NONE} <= places.keys()}
    # The summary covers only the workloads that all configs have.
    labels = list(dict.fromkeys(label for places in tables.values() for label in places))
    controls = {*machine.loc[machine["control_workload"], "workload"]}
    common = [places for name, places in tables.items() if len(places) == len(labels) and name not in controls]
    if len(common) > 1:
        mean = np.mean([costs[[places[label] for label in labels]] for places in common], axis=0)
        rows = [common[0][label] for label in labels]
        yield ALL_WORKLOADS, {label: rows.index(row) for label, row in zip(labels, rows, strict=True)}, mean
    for name, places in tables.items():
        yield name, places, costs


def _order_parts(labels: "pd.Series[str]") -> list[str]:
    """List the parts in the order of the ladder, which its lowest rung gives. Parts that are not on it come first."""
    listed = sorted(map(ladder.list_parts_off, labels.unique()), key=len)
    others = dict.fromkeys(part for parts in listed for part in parts if part not in listed[-1])
    return [*others, *listed[-1]][:MOST_PARTS]


def _compute_views(parts: list[str], places: Places, costs: Floats, first: Flags) -> Iterator[dict[str, object]]:
    contrasts = list(_list_contrasts(parts))
    series = [_evaluate_by_round(contrast, places, costs) for *_, contrast in contrasts]
    group = np.concatenate([np.full(len(values), at) for at, (values, _) in enumerate(series)])
    values, rounds = (np.concatenate(side) for side in zip(*series, strict=True))
    found = statistics.compute_means(group, values, first[rounds], len(series))
    for at, (view, kind, part, contrast) in enumerate(contrasts):
        yield {
            "view": view,
            "kind": kind,
            "part": part,
            "rounds": int(found.rounds[at]),
            "cost": found.mean[at],
            "variance": found.variance[at],
            "df": found.df[at],
            "same_state": contrast.keys() <= places.keys() and not _weigh_rows(contrast, places),
        }


def _list_contrasts(parts: list[str]) -> Iterator[tuple[str, str, str, Contrast]]:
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


def _weigh_rows(contrast: Contrast, places: Places) -> dict[int, int]:
    """Sum the weights by row. Equivalent configs share a row, so their weights may cancel."""
    weights: dict[int, int] = defaultdict(int)
    for label, weight in contrast.items():
        weights[places[label]] += weight
    return {row: weight for row, weight in weights.items() if weight}


def _evaluate_by_round(contrast: Contrast, places: Places, costs: Floats) -> tuple[Floats, "np.ndarray"]:
    """Return the contrast's value in each round that has all its configs, and the columns of those rounds.

    Their mean is the contrast of the ratios of geometric means, and their spread is its error to first order.
    """
    if not contrast.keys() <= places.keys():
        return np.empty(0), np.empty(0, int)
    weights = _weigh_rows(contrast, places)
    logs = costs[list(weights)] - costs[places[ladder.ALL]]
    rounds = np.flatnonzero(~np.isnan(logs).any(axis=0) & ~np.isnan(costs[places[ladder.ALL]]))
    if not len(rounds):
        return np.empty(0), rounds
    mean = logs[:, rounds].mean(axis=1, keepdims=True)
    linear = np.exp(np.minimum(mean, 300)) * (1 + logs[:, rounds] - mean)
    return np.array(list(weights.values()), float) @ linear, rounds


def _add_verdicts(found: pd.DataFrame, negligible_pct: float) -> pd.DataFrame:
    cost, error = found["cost"].to_numpy(float), np.sqrt(found["variance"] / found["rounds"]).to_numpy(float)
    error = np.where(error > statistics.NO_SPREAD, error, np.nan)
    df = np.where(np.isnan(error), np.nan, found["df"])
    half_width = statistics.compute_t_quantile(df) * error
    low, high = 100 * (cost - half_width), 100 * (cost + half_width)
    family = np.asarray(found.groupby(["table", "view"], sort=False).ngroup(), np.int64)
    p = looks.correct_p(statistics.compute_two_sided_p(cost / error, df), found["looks"].to_numpy(float))
    adjusted = statistics.adjust_holm(p, family)
    verdict = np.select(
        [np.isnan(cost), found["same_state"].to_numpy(bool)],
        [verdicts.MISSING, verdicts.NEGLIGIBLE],
        verdicts.choose_verdicts(cost, low, high, adjusted, negligible_pct),
    )
    judged = found.assign(cost_pct=100 * cost, ci_low_pct=low, ci_high_pct=high, p_adjusted=adjusted, verdict=verdict)
    return judged[COLUMNS]
