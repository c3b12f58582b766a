"""Arrange samples into tables, rows and trials.

A table is one host, kernel, workload and metric. It has a row for each of the host's configs.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.metric import HIGHER, LOWER, parse_unit_direction
from ...common.values import choices_hint
from ..samples import frame
from ..samples.frame import TABLE_KEYS, Codes, find_first_rows, number_groups
from . import resolution, statistics

MAX_ROWS = 2_000_000
# The `boot` of a trial that its input did not name.
NO_BOOT = -1


@dataclass(frozen=True)
class Layout:
    # Labels, and the numbers of the row's `machine_id` (host and kernel), `member` (that machine in the row's config),
    # `table` and `base` (baseline row).
    rows: pd.DataFrame
    # Usable trials: `row`, `boot`, `round`, `value`, `cost` (the log of time per work) and noise.
    trials: pd.DataFrame
    # By row, the kinds of work that its trials did, where the tool says.
    works: dict[int, list[str]]
    # The `row` and `value` of all trials. Unlike `trials`, this includes the rows that have zeros.
    values: pd.DataFrame

    @cached_property
    def unlike(self) -> dict[int, list[str]]:
        """Return the kinds of work for each row that did not do the same work as its baseline in every trial."""
        base = self.rows["base"].tolist()
        met = {row: list(dict.fromkeys([*self.works.get(base[row], []), *own])) for row, own in self.works.items()}
        return {row: kinds for row, kinds in met.items() if len(kinds) > 1}


def arrange(samples: pd.DataFrame, baseline: str | None, planned: Mapping[str, str]) -> Layout:
    machine = number_groups(samples["host"], samples["kernel"])
    table = number_groups(machine, samples["workload"], samples["metric"])
    _require_one_scale(samples, table)
    _require_one_cpu(samples)
    member = number_groups(machine, samples["config"])
    configs = _list_configs(samples, machine, member, baseline, planned)
    tables = _list_tables(samples, machine, table)
    if configs.groupby("machine_id").size().reindex(tables["machine_id"]).sum() > MAX_ROWS:
        raise InputError(
            f"the tables would have more than {MAX_ROWS:,} rows. Does the config or metric column hold "
            "something that differs on every line?",
            code="too-many-rows",
        )
    rows = tables.merge(configs, on="machine_id").sort_values(["machine_id", "table", "place"], ignore_index=True)
    rows["base"] = np.flatnonzero(rows["is_baseline"])[pd.factorize(rows["table"])[0]]
    rows["baseline"] = rows["config"].to_numpy()[rows["base"]]
    span = len(configs)
    found = pd.Index(rows["table"] * span + rows["member"]).get_indexer(pd.Index(table * span + member))
    row = np.asarray(found, np.int64)
    rows["control"] = np.bincount(row, samples["control"] == frame.YES, len(rows)) > 0
    named_control = rows["workload"].str.lower() == "control"
    rows["control"] |= named_control & (np.bincount(row, samples["control"] != "", len(rows)) == 0)
    rows["control_workload"] = rows.groupby("table")["control"].transform("any")
    value = samples["value"].to_numpy()
    # A secondary metric such as a count of errors may be zero, which has no logarithm.
    secondary = ~rows["primary"].to_numpy()[row]
    rows["has_zero"] = np.bincount(row, secondary & (value == 0), len(rows)) > 0
    usable = np.isfinite(value) & ((value > 0) | (secondary & (value == 0)))
    rows["bad_value"] = _pick_first_values(row, value, ~usable & ~np.isnan(value), len(rows))
    trials = _reduce_to_trials(samples, row, usable, ((rows["better"] == HIGHER) & ~rows["has_zero"]).to_numpy())
    trials["cost"] = np.log(trials["value"].mask(trials["value"] == 0)) * find_cost_signs(rows)[trials["row"]]
    rounding = statistics.bound_rounding(row[usable], value[usable], rows["table"].to_numpy())
    rows["rounding"], rows["half_step"] = rounding.bias, rounding.half_step
    rows = resolution.describe_searches(samples, row, rows)
    nonzero = trials[~rows["has_zero"].to_numpy()[trials["row"]]] if rows["has_zero"].any() else trials
    return Layout(rows, nonzero.reset_index(drop=True), _list_works(samples, row), trials[["row", "value"]])


def find_cost_signs(rows: pd.DataFrame) -> np.ndarray:
    """Return -1 for rates and 1 for times. The sign turns the log of a value into the log of time per work."""
    return np.where(rows["better"] == HIGHER, -1.0, 1.0)


def label_kernels(rows: pd.DataFrame) -> "pd.Series[str]":
    """Return each row's kernel if its host has several, and otherwise an empty string."""
    return rows["kernel"].where(rows.groupby("host")["kernel"].transform("nunique") > 1, "")


def normalise_name(typed: str) -> str:
    """Normalise the name of a config, a pool or a CPU, because people type it in any case and spacing."""
    return " ".join(typed.split()).casefold()


def refuse_config(typed: str, configs: Iterable[str]) -> InputError:
    return InputError(f"no config is named '{typed}'. {choices_hint(typed, configs)}", code="unknown-config")


def _list_works(samples: pd.DataFrame, row: Codes) -> dict[int, list[str]]:
    if "work_done" not in samples:
        return {}
    at = find_first_rows(number_groups(row, samples["work_done"]))
    works: dict[int, list[str]] = {}
    for number, work in zip(row[at].tolist(), samples["work_done"].iloc[at], strict=True):
        own = works.setdefault(number, [])
        if work:
            own.append(work)
    return works


def _pick_labels(samples: pd.DataFrame, at: Codes, names: list[str]) -> pd.DataFrame:
    return samples[names].iloc[at].astype(str).reset_index(drop=True)


def _require_one_scale(samples: pd.DataFrame, table: Codes) -> None:
    at = find_first_rows(number_groups(table, samples["unit"], samples["better"]))
    kinds = _pick_labels(samples, at, [*TABLE_KEYS, "unit", "better"]).assign(table=table[at])
    kinds = kinds[kinds.duplicated("table", keep=False)]
    # "MS" is milliseconds typed carelessly, but "Mb/s" is not "MB/s".
    kinds["scale"] = [unit.lower() if parse_unit_direction(unit) == LOWER else unit for unit in kinds["unit"]]
    for column, shown in (("scale", "unit"), ("better", "better")):
        differing = kinds[kinds.groupby("table")[column].transform("nunique") > 1]
        if len(differing):
            first = differing[differing["table"] == differing["table"].iloc[0]]
            host, workload, metric = first[["host", "workload", "metric"]].iloc[0]
            found = " and ".join(f"'{each}'" for each in first[shown].unique())
            raise InputError(
                f"{workload}, {metric} on {host} has {shown} {found}, which cannot be compared. "
                "Make them the same, or give them different metrics",
                code="different-units",
            )


def _require_one_cpu(samples: pd.DataFrame) -> None:
    seen = frame.list_distinct(samples, ["host", "cpu"])
    seen = seen[seen["cpu"] != ""]
    if (twice := seen["host"].duplicated()).any():
        host = seen.loc[twice, "host"].iloc[0]
        cpus = " and ".join(seen.loc[seen["host"] == host, "cpu"][:2])
        raise InputError(
            f"the host '{host}' has two CPUs, {cpus}. Give each machine its own name in the column 'host'",
            code="different-cpus",
        )


def _list_configs(
    samples: pd.DataFrame, machine: Codes, member: Codes, baseline: str | None, planned: Mapping[str, str]
) -> pd.DataFrame:
    at = find_first_rows(member)
    configs = _pick_labels(samples, at, ["host", "config", "cmdline"])
    configs["machine_id"], configs["member"] = machine[at], np.arange(len(at))
    configs["state"] = _find_sole_state(samples, member, len(at))
    # A planned host keeps its own order. The hosts in a CSV share one order, so they get the same baseline.
    in_plan = configs["host"].isin(list(planned))
    configs["place"] = np.where(in_plan, configs["member"], pd.factorize(configs["config"])[0])
    preference = 1 * (configs["config"] == configs["host"].map(dict(planned)))
    if baseline is not None:
        chosen = configs["config"].str.casefold() == normalise_name(baseline)
        if len(configs) and not chosen.any():
            raise refuse_config(baseline, configs["config"].unique()[:30])
        preference += 2 * chosen
    ranked = configs.assign(preference=-preference).sort_values(["preference", "place"])
    configs["is_baseline"] = ~ranked.duplicated("machine_id")
    configs["place"] = configs["place"].where(~configs["is_baseline"], -1)
    configs["same_state_as"] = _name_equivalents(configs)
    return configs.drop(columns="host")


def _find_sole_state(samples: pd.DataFrame, member: Codes, members: int) -> "pd.Series[str]":
    """Return each config's state, if all its trials agree on one."""
    at = find_first_rows(number_groups(member, samples["state"]))
    seen = _pick_labels(samples, at, ["state"]).assign(member=member[at])
    seen = seen[seen["state"] != ""].drop_duplicates("member", keep=False)
    return seen.set_index("member")["state"].reindex(range(members), fill_value="")


def _name_equivalents(configs: pd.DataFrame) -> "pd.Series[str]":
    known = configs[configs["state"] != ""].sort_values("place")
    first = known.groupby(["machine_id", "state"])["config"].transform("first")
    return first[first != known["config"]].reindex(configs.index, fill_value="")


def _list_tables(samples: pd.DataFrame, machine: Codes, table: Codes) -> pd.DataFrame:
    at = find_first_rows(table)
    tables = _pick_labels(samples, at, [*TABLE_KEYS, "unit", "better"])
    tables["machine_id"], tables["table"] = machine[at], np.arange(len(at))
    tables[["cpu", "machine"]] = _pick_labels(samples, find_first_rows(machine)[machine[at]], ["cpu", "machine"])
    # Each workload has one primary metric: the one that is marked, or else the first in the input.
    marked = np.bincount(table, samples["primary"] == frame.YES, len(at)) > 0
    named = tables.groupby(["workload", "metric"], sort=False).ngroup()
    ranked = tables.assign(unmarked=~marked, named=named).sort_values(["unmarked", "named"])
    tables["primary"] = ~ranked.duplicated(["machine_id", "workload"])
    return tables


def _pick_first_values(row: Codes, value: np.ndarray, chosen: np.ndarray, rows: int) -> np.ndarray:
    first = np.full(rows, np.nan)
    first[row[chosen][::-1]] = value[chosen][::-1]
    return first


def _reduce_to_trials(samples: pd.DataFrame, row: Codes, usable: np.ndarray, is_rate: np.ndarray) -> pd.DataFrame:
    """Reduce each trial to the mean time that its repeats took for the work. For rates, that is the harmonic mean."""
    boot = samples["boot"].cat.codes.to_numpy().astype(np.int64)
    unnamed = (samples["boot"] == "").to_numpy()
    boot = np.where(unnamed, len(samples["boot"].cat.categories) + np.arange(len(samples)), boot)
    kept = np.flatnonzero(usable)
    trial = number_groups(row[kept], boot[kept])
    at = kept[find_first_rows(trial)]
    rare = [name for name in (*frame.DESIGN, *frame.COUNTERS, "counted_for") if name in samples]
    trials = samples[["round", *frame.NOISE, *rare]].iloc[at].reset_index(drop=True)
    trials["row"], trials["boot"] = row[at], np.where(unnamed[at], NO_BOOT, boot[at])
    value, repeats = samples["value"].to_numpy()[kept], np.bincount(trial)
    with np.errstate(divide="ignore", over="ignore"):
        mean = np.bincount(trial, np.where(is_rate[row[kept]], 1 / value, value) / repeats[trial])
        trials["value"] = np.where(is_rate[row[at]], 1 / mean, mean)
    return trials
