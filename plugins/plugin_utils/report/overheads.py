"""The findings on what each config costs."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..common.metric import RATE_AT_SLO
from ..common.text import count, some
from ..results.analysis.notes import describe_collapse
from ..results.analysis.run import Analysis
from ..results.analysis.statistics import ALPHA
from ..results.analysis.summaries import ALL_WORKLOADS, drop_controls
from ..results.analysis.verdicts import FASTER, NEGLIGIBLE, SLOWER
from . import attribution
from .notation import format_fine_percent, format_interval, format_percent, format_signed_percent

MOST_CONFIGS = 5
MOST_POOL_FINDINGS = 8
MOST_STANDOUTS = 3


def describe_overheads(analysis: Analysis) -> list[str]:
    results = [
        *_describe_pools(analysis),
        *_describe_costs(analysis),
        *_describe_controls(analysis),
        *_describe_other_metrics(analysis),
        *_describe_per_tick(analysis),
        *map(describe_standout, analysis.standouts.to_dict("records")[:MOST_STANDOUTS]),
    ]
    if len(analysis.standouts) > MOST_STANDOUTS:
        results.append(f"These stand out too: {some(analysis.standouts['name'].tolist()[MOST_STANDOUTS:], 20)}.")
    if not (results or analysis.screenings or (analysis.rows["primary"] & analysis.rows["collapsed"]).any()):
        why = "it takes a result for the baseline and one for another config"
        if any(len(kinds) > 1 for kinds in analysis.works.values()):
            why = "the trials did different work, as the tables say"
        results.append(f"There is nothing to compare: {why}.")
    return results


def describe_standout(row: Any) -> str:
    where = "over all workloads" if row["workload"] == ALL_WORKLOADS else f"on {row['workload']}"
    peers = count(row["peers"], "other CPU" if row["kind"] == "cpu" else "other host")
    alike = " in its pool" if row["kind"] == "host" else ""
    once = " It was measured once, so one slow boot could explain that." if alike and row["rounds"] < 2 else ""
    return (
        f"{row['name']} stands out: '{row['config']}' has an overhead of {format_percent(row['overhead_pct'])}% there "
        f"{where}, against {format_percent(row['peers_pct'])}% on the {peers}{alike}.{once}"
    )


def _name_left_out(compared: pd.DataFrame, rows: pd.DataFrame) -> str:
    """Name the workloads that a finding lacks, because the baseline has a result for them and its config has none."""
    lacking = rows["primary"] & rows["value"].isna() & rows["value"].notna().to_numpy()[rows["base"]]
    own = rows[lacking & (rows["config"] == compared["config"].iloc[0]) & rows["pool_id"].isin(compared["pool_id"])]
    if own.empty:
        return ""
    where = f" on {some(own['host'].unique().tolist(), 3)}" if rows["host"].nunique() > 1 else ""
    why = describe_collapse(own["metric"].iloc[0]) if own["collapsed"].all() else "it has no result"
    return f" That leaves out {some(own['workload'].unique().tolist())}{where}, where {why}."


def list_judged_rows(analysis: Analysis) -> pd.DataFrame:
    """Return a pool's rows where it has several hosts, and else its host's. A pool's `host` is its label."""
    rows, pools = analysis.rows, analysis.pools.rows
    pooled = pools[pools["pool_id"].isin(_list_shared_pools(analysis))]
    pooled = pooled.assign(host=pooled["pool"], machine_id=-1 - pooled["pool_id"])
    pooled["same_state_as"] = pooled["baseline"].where(pooled["same_state"], "")
    pooled["base_mean"] = pools["count_mean"].to_numpy()[pooled["base"]]
    alone = rows.assign(hosts=1, base_mean=rows["count_mean"].to_numpy()[rows["base"]])[
        ~rows["pool_id"].isin(pooled["pool_id"])
    ]
    return pd.concat([pooled, alone], join="inner", ignore_index=True)


def _list_shared_pools(analysis: Analysis) -> list[int]:
    pools = analysis.pools.rows
    return list(pools.loc[~pools["is_baseline"] & (pools["hosts"] > 1), "pool_id"].unique())


def _drop_steps(rows: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    """Drop the steps of an attribution. Its findings name the mitigations, and not the configs that lack them."""
    return rows[~pd.MultiIndex.from_frame(rows[["pool", "config"]]).isin(attribution.list_steps(analysis))]


def _describe_pools(analysis: Analysis) -> Iterator[str]:
    rows = list_judged_rows(analysis)
    compared = drop_controls(rows[rows["primary"] & (rows["machine_id"] < 0)])
    compared = _drop_steps(compared[~compared["is_baseline"] & compared["difference"].notna()], analysis)
    sizes = compared.groupby(["pool_id", "config"], sort=False)["difference"].mean().abs()
    summaries, largest = analysis.pools.summaries, {*sizes.nlargest(MOST_POOL_FINDINGS).index}
    for pool_id, config in (key for key in sizes.index if key in largest):
        group, overall = (
            each[(each["pool_id"] == pool_id) & (each["config"] == config)] for each in (compared, summaries)
        )
        hosts = count(group["hosts"].max(), "host")
        where = f" on {hosts}" if rows["pool_id"].nunique() == 1 else f" on {hosts} of {group['pool'].iloc[0]}"
        cost = _describe_cost(group, overall, analysis.negligible_pct, where + _name_metric(group, rows))
        yield cost + _name_left_out(group, analysis.rows)
    if len(sizes) > len(largest):
        yield f"The pools' tables have {count(len(sizes) - len(largest), 'more comparison')}, with smaller differences."


def _describe_costs(analysis: Analysis) -> Iterator[str]:
    """Describe the hosts that are alone in their pools."""
    rows = analysis.rows
    compared = drop_controls(rows[rows["primary"] & ~rows["pool_id"].isin(_list_shared_pools(analysis))])
    compared = _drop_steps(compared[~compared["is_baseline"] & compared["difference"].notna()], analysis)
    summaries = analysis.summaries.set_index("member")
    # Pools that the user has named do different jobs. A pool that is named after its host says nothing of that.
    jobs = compared["pool_name"].where(compared["pool_name"] != compared["host"], "")
    groups = [group for _, group in compared.groupby(["config", "baseline", jobs], sort=False)]
    largest = sorted(groups, key=lambda group: -abs(group["difference"].mean()))[:MOST_CONFIGS]
    for group in groups:
        if any(group is chosen for chosen in largest):
            overall = summaries.reindex(group["member"].unique()).dropna(subset="difference")
            on_one_of_many = group["host"].nunique() == 1 < rows.loc[rows["difference"].notna(), "host"].nunique()
            where = f" on {group['host'].iloc[0]}" if on_one_of_many else ""
            cost = _describe_cost(group, overall, analysis.negligible_pct, where + _name_metric(group, rows))
            yield cost + _name_left_out(group, rows)
    if len(groups) > MOST_CONFIGS:
        yield f"The tables have {count(len(groups) - MOST_CONFIGS, 'more comparison')}, with smaller differences."


def _describe_controls(analysis: Analysis) -> Iterator[str]:
    """Name configs that also slow plain computation, as SSBD does. That cost is real, but is in no summary."""
    rows = _drop_steps(list_judged_rows(analysis).query("primary"), analysis)
    left_out = rows.drop(drop_controls(rows).index)
    clear = left_out[~left_out["control"] & (left_out["verdict"] == SLOWER) & (left_out["p_report"] < ALPHA)]
    for (config, workload), found in list(clear.groupby(["config", "workload"], sort=False))[:MOST_CONFIGS]:
        where = f" on {some(found['host'].unique().tolist(), 3)}" if rows["host"].nunique() > 1 else ""
        size = format_signed_percent(found["overhead_pct"].median())
        yield f"'{config}' also slows the control workload {workload}{where} ({size}). No mean includes that."


def _name_metric(compared: pd.DataFrame, rows: pd.DataFrame) -> str:
    """Name the metric if a finding is based on one metric of a workload that has several."""
    if compared["workload"].nunique() > 1 or compared["metric"].nunique() > 1:
        return ""
    others = ~rows["primary"] & (rows["workload"] == compared["workload"].iloc[0])
    return f" by {compared['metric'].iloc[0]}" if others.any() else ""


def _describe_other_metrics(analysis: Analysis) -> Iterator[str]:
    """Name secondary metrics that became slower. A disk may read as fast as before, but write at half the speed."""
    rows, keys = _drop_steps(list_judged_rows(analysis), analysis), ["machine_id", "config", "workload"]
    moved = rows[~rows["primary"] & (rows["verdict"] == SLOWER) & (rows["same_state_as"] != rows["baseline"])]
    reported = rows.loc[rows["primary"] & (rows["verdict"] == SLOWER), keys]
    moved = moved[~pd.MultiIndex.from_frame(moved[keys]).isin(pd.MultiIndex.from_frame(reported))]
    clear = moved[moved["p_report"] < ALPHA]
    for config, found in list(clear.groupby("config", sort=False))[:MOST_CONFIGS]:
        # A row without a percentage rose from zero or fell to zero, so it counts as the worst.
        worst = found.sort_values("overhead_pct", ascending=False, na_position="first").iloc[0]
        size = format_signed_percent(worst["overhead_pct"])
        if worst["counted"]:
            size = f"from {worst['base_mean']:,.6g} to {worst['count_mean']:,.6g}"
        metrics = len(found.drop_duplicates(["workload", "metric"]))
        where = f" on {worst['host']}" if rows["host"].nunique() > 1 else ""
        yield (
            f"'{config}' is clearly worse in {count(metrics, 'other metric')}. The worst is {worst['workload']}'s "
            f"{worst['metric']}{where} ({size})."
        )


def _describe_per_tick(analysis: Analysis) -> Iterator[str]:
    # A config's last comparison on a host is over all its maps.
    overall = {(each.host, each.kernel, each.config): each for each in analysis.per_tick if each.ticks}
    if len(overall) > MOST_CONFIGS:
        return
    several = len({host for host, _, _ in overall}) > 1
    for each in overall.values():
        figures = [
            f"no figure by {name}" if value is None else f"an overhead of {format_fine_percent(value)}% by {name}"
            for name, value in (("minimum", each.minimum_pct), ("sum", each.sum_pct))
        ]
        where = f" on {each.host}" if several else ""
        yield f"Tick by tick in Factorio{where}, against '{each.baseline}', '{each.config}' has {some(figures)}."


def _describe_cost(rows: pd.DataFrame, overall: pd.DataFrame, margin: float, where: str) -> str:
    config, baseline, hosts = rows["config"].iloc[0], rows["baseline"].iloc[0], rows["host"].nunique()
    everywhere = {1: where, 2: " on both hosts"}.get(hosts, f" on all {hosts:,} hosts")
    if (rows["same_state_as"] == baseline).all():
        noise = format_percent(rows["overhead_pct"].abs().max())
        return f"'{config}' is the same state as '{baseline}'{everywhere}: its differences, up to {noise}%, are noise."
    if (rows["verdict"] == NEGLIGIBLE).all():
        return f"'{config}' is as fast as '{baseline}'{everywhere}, to within ±{margin:g}%."
    against = f"than '{baseline}'{where}"
    sentence = f"'{config}' {_describe_size(rows, overall, against)}"
    if rows["p"].isna().all():
        return f"{sentence}."
    clear = rows[rows["verdict"].isin([SLOWER, FASTER]) & (rows["p_report"] < ALPHA)]
    clear = clear[clear["same_state_as"] != baseline]
    if clear.empty:
        return f"{sentence}. {_weigh_evidence(rows, overall)}"
    return f"{sentence}. It is {' and '.join(_describe_where_clear(rows, clear))}."


def _weigh_evidence(rows: pd.DataFrame, overall: pd.DataFrame) -> str:
    """Judge a cost that is clear at no single workload. The sentence must agree with the tables' verdicts."""
    means = overall[overall["workloads"] > 1]
    if len(means) == len(overall) == 1:
        mean = means.iloc[0]
        if mean["verdict"] in (SLOWER, FASTER) and mean["p_report"] < ALPHA:
            return f"It is {mean['verdict']} overall."
    # A table's verdict is corrected only for the comparisons in that table.
    shown = {*rows["verdict"], *means["verdict"]}
    if verdicts := " or ".join(f"'{verdict}'" for verdict in (SLOWER, FASTER) if verdict in shown):
        return f"Where the tables say {verdicts}, the evidence is weak, because the report has so many comparisons."
    return "That could be chance."


def _describe_size(rows: pd.DataFrame, overall: pd.DataFrame, against: str) -> str:
    figures = overall if len(overall) else rows
    middle = figures["overhead_pct"].median()
    amount = f"{format_percent(abs(middle))}% {'less' if middle <= -0.05 else 'more'}"
    size = f"needed {amount} capacity" if (rows["metric"] == RATE_AT_SLO).all() else f"took {amount} time"
    size, workloads = f"{size} {against}", rows["workload"].nunique()
    if len(figures) > 1:
        low, high = figures["overhead_pct"].min(), figures["overhead_pct"].max()
        among = f"{len(figures):,} {'hosts' if len(figures) == figures['host'].nunique() else 'results'}"
        return f"{size}, at the median of {among} (from {format_signed_percent(low)} to {format_signed_percent(high)})"
    only = figures.iloc[0]
    bounds = format_interval(only["ci_low_pct"], only["ci_high_pct"])
    over = (
        f", over {only['workloads']:.0f} workloads" if workloads > 1 and len(overall) and only["workloads"] > 1 else ""
    )
    return size + over + (f" (95% interval {bounds})" if bounds else "")


def _describe_where_clear(rows: pd.DataFrame, clear: pd.DataFrame) -> Iterator[str]:
    for verdict, found in clear.groupby("verdict", sort=False):
        text = f"clearly {verdict}"
        hosts, all_hosts = found["host"].nunique(), rows["host"].nunique()
        if all_hosts > 1:
            text += " on all of them" if hosts == all_hosts else f" on {hosts:,} of {all_hosts:,} hosts"
        if rows["workload"].nunique() > 1:
            # Take the median over all hosts. Using only those with a clear result would exaggerate it.
            typical = rows[rows["workload"].isin(found["workload"])].groupby("workload")["overhead_pct"].median()
            most = typical.idxmax() if verdict == SLOWER else typical.idxmin()
            text += (
                f"{', most' if len(typical) > 1 else ''} at {most} ({format_signed_percent(typical.loc[str(most)])})"
            )
        yield text
