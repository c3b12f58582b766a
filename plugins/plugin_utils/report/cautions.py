"""The findings that warn: hosts that need attention, and reasons to doubt a result."""

import textwrap
from collections.abc import Iterable, Iterator

from ..common.text import some
from ..results.analysis.notes import describe_collapse
from ..results.analysis.run import Analysis
from ..results.analysis.suspects import Suspicion
from ..results.evidence.dataset import Dataset
from ..results.samples.machines import EMULATED
from ..store.last_result import OLD_DAYS
from . import notation
from .hosts import describe_gap
from .overheads import MOST_CONFIGS, list_judged_rows

MOST_QUOTED = 500
SUSPICION_WORDS = {
    "drift": "results that drift from round to round",
    "unshuffled": "trials that were not in random order",
    "outlier": "a trial that is far from the others",
    "steal": "CPU time taken by the hypervisor",
    "throttling": "CPU throttling",
    "busy": "other work on the host",
    "control": "a change in a control workload",
    "noise_floor": "a difference between equal states",
}


def list_alarms(dataset: Dataset, analysis: Analysis) -> Iterator[str]:
    if lost := dataset.hosts_that_are("lost"):
        yield (
            f"Lost, and perhaps running without mitigations: {some(lost, 20)}. Reset each one, which boots it as "
            "stock. Then run ansible-playbook sidelab.fleet.restore."
            + _quote_first(lost, dataset.hosts[lost[0]].detail)
        )
    if unproven := dataset.hosts_that_are("not_stock", "running", "stopped"):
        yield (
            f"Not proven to be back in the stock state: {some(unproven, 20)}. If `sidelab status` says that the run "
            "is still going, wait for it. Otherwise run ansible-playbook sidelab.fleet.restore."
            + _quote_first(unproven, dataset.hosts[unproven[0]].detail)
        )
    if drained := dataset.hosts_that_are("drained"):
        yield (
            f"Stock, but not back in service: {some(drained, 20)}. "
            "The playbook sidelab.fleet.restore runs sidelab_undrain again."
        )
    rows = analysis.rows
    collapsed = rows[rows["primary"] & rows["collapsed"]]
    for config, own in list(collapsed.groupby("config", sort=False))[:MOST_CONFIGS]:
        where = f" on {some(own['host'].unique().tolist(), 3)}" if rows["host"].nunique() > 1 else ""
        yield (
            f"'{config}' cannot carry {some(own['workload'].unique().tolist())}{where}: "
            f"{describe_collapse(own['metric'].iloc[0])}, unlike '{own['baseline'].iloc[0]}'. "
            "So it gets no mean over all workloads there, and no count of hosts."
        )


def list_cautions(dataset: Dataset, analysis: Analysis) -> Iterator[str]:
    rows, judged = analysis.rows, list_judged_rows(analysis)
    untested = judged.loc[~judged["is_baseline"] & judged["difference"].notna(), "p"].isna()
    if untested.any():
        which = "These figures" if untested.all() else "Some figures"
        yield f"{which} have no interval, so they could be chance. An interval needs repeated trials that vary."
    if doubted := {each.host: None for each in analysis.per_tick if each.sum_as_stated_pct is not None}:
        yield f"Factorio's per-tick sums on {some(list(doubted))} cannot come from the stated number of runs."
    if emulated := rows.loc[rows["machine"] == EMULATED, "host"].unique().tolist():
        yield f"Emulated: {some(emulated)}. Such timings show Sidelab working, not what a CPU pays."
    if refused := dataset.hosts_that_are("refused"):
        yield f"Left out: {some(refused)}.{_quote_first(refused, dataset.hosts[refused[0]].detail)}"
    if gaps := [gap for gap in dataset.open_gaps() if gap.host not in refused]:
        gapped = list({gap.host: None for gap in gaps})
        yield f"Some results are missing on {some(gapped)}.{_quote_first(gapped, describe_gap(gaps[0]))}"
    if hosts := list({suspicion.host: None for suspicion in analysis.suspicions}):
        yield f"The results of {some(hosts)} may be disturbed. Sidelab saw {name_suspicions(analysis.suspicions)}."


def _quote_first(hosts: list[str], reason: str) -> str:
    """Give the first host's reason. The hosts' own parts of the report have all reasons in full."""
    reason = textwrap.shorten(reason, MOST_QUOTED, placeholder=" ...").rstrip(".")
    return reason and f" The reason{f' on {hosts[0]}' if hosts[1:] else ''}: {reason}."


def name_suspicions(suspicions: Iterable[Suspicion], most: int = len(SUSPICION_WORDS)) -> str:
    return some(list({SUSPICION_WORDS[each.kind]: None for each in suspicions}), most)


def describe_age(dataset: Dataset) -> Iterator[str]:
    if (period := dataset.measured_between()) and notation.count_days_since(period[0]) >= OLD_DAYS:
        advice = "To measure the hosts as they are now, start a run under a new name."
        yield f"The trials were measured {notation.describe_period(period)}. {advice}"
