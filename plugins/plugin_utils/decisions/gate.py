"""Whether every candidate boots, reopens nothing and stays within a budget, against its baseline."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis import statistics
from ..analysis.layout import config_key
from ..evidence.dataset import HostRecord
from ..mitigations.threats import ThreatModel
from ..model.errors import InputError
from ..model.text import some
from ..model.values import choices_hint
from ..samples.machines import EMULATED
from .exposure import NOT_RUN, Exposure, check_title, titles
from .study import Study

# From the worst: one certain failure settles it, whatever else is unknown.
FAIL, UNKNOWN, PASS = OUTCOMES = ("fail", "unknown", "pass")
EXIT_STATUS = {PASS: 0, FAIL: 3, UNKNOWN: 4}
BOOT, EXPOSURE, COST, RUN = "boot", "exposure", "cost", "run"


@dataclass(frozen=True)
class Case:
    host: str
    config: str
    kind: str
    outcome: str
    reason: str
    workload: str = ""
    kernel: str = ""
    overhead_pct: float | None = None
    ci_low_pct: float | None = None
    ci_high_pct: float | None = None


@dataclass(frozen=True)
class Gate:
    budget_pct: float
    threat_model: ThreatModel
    baselines: list[str]
    # The worst first.
    cases: list[Case]
    notes: list[str]

    @property
    def outcome(self) -> str:
        return self.cases[0].outcome


def judge(
    study: Study, budget_pct: float, model: ThreatModel, configs: Sequence[str] = (), hosts: Collection[str] = ()
) -> Gate:
    """Every config but the baseline is a candidate, and every host counts, unless some are named."""
    records = {name: record for name, record in study.dataset.hosts.items() if not hosts or name in hosts}
    rows = study.rows[study.rows["host"].isin(list(hosts))] if hosts else study.rows
    compared = _named(rows[rows["primary"] & ~rows["is_baseline"]], configs)
    cases = [*_costs(compared, budget_pct)]
    gaps = defaultdict(list)
    for gap in study.dataset.open_gaps():
        gaps[gap.host, gap.config].append(gap)
    labels = compared.drop_duplicates("member")[["host", "kernel", "kernel_label", "config", "baseline"]]
    for host, kernel, label, config, baseline in labels[labels["host"].isin(list(records))].to_numpy():
        record = records[host]
        own, base = (record.config_at(kernel, name) for name in (config, baseline))
        found = [(BOOT, *_boot(record, own, base))]
        if own in record.states and base in record.states:
            known = study.exposures[host].configs
            found.append((EXPOSURE, *_exposure(known[own], known[base], model)))
            # Its other trials may look fine while some broke a workload, or were never run.
            found += [(RUN, UNKNOWN, f"some of its trials gave no number: {gap.cause}") for gap in gaps[host, own]]
        cases += [Case(host, config, *each, kernel=label) for each in found]
    cases += [_not_stock(record) for record in records.values() if record.status != "stock"]
    cases += [] if configs else _unjudged(rows, compared)
    cases = cases or [Case("", "", RUN, UNKNOWN, "there is nothing to hold against a baseline")]
    cases.sort(key=lambda case: (OUTCOMES.index(case.outcome), case.kind == COST, -(case.overhead_pct or 0)))
    return Gate(budget_pct, model, compared["baseline"].unique().tolist(), cases, list(_notes(compared, records)))


def _named(compared: pd.DataFrame, configs: Sequence[str]) -> pd.DataFrame:
    wanted = {config_key(name): name for name in configs}
    names = compared["config"].str.casefold()
    for key, typed in wanted.items():
        if not (names == key).any():
            known = compared["config"].unique()[:30]
            raise InputError(f"no config but the baseline is named '{typed}'. {choices_hint(typed, known)}")
    return compared[names.isin(list(wanted))] if wanted else compared


def _costs(rows: pd.DataFrame, budget_pct: float) -> Iterator[Case]:
    """To pass, every row must, so passes need no correction. One failure is enough, so failures do."""
    excess = (rows["difference"] - np.log1p(budget_pct / 100)) / rows["error"]
    p = statistics.two_sided_p(excess.clip(lower=0).to_numpy(float), rows["df"].to_numpy(float))
    sure = statistics.holm(p) < statistics.ALPHA
    needed = statistics.rounds_for((excess.abs() * rows["error"]).to_numpy(float), rows["spread"].to_numpy(float))
    figures = rows[["overhead_pct", "ci_low_pct", "ci_high_pct"]].astype(object)
    labels = rows[["host", "config", "workload", "kernel_label", "note", "rounds", "own_twin"]].to_numpy()
    for (host, config, workload, kernel, note, rounds, twin), (cost, low, high), over, enough in zip(
        labels, figures.where(figures.notna(), None).to_numpy(), sure, needed, strict=True
    ):
        size = "" if cost is None else f"{cost:+.1f}%" + ("" if low is None else f" ({low:.1f} to {high:.1f})")
        if twin and not over:
            outcome, reason = PASS, "it is proven to be the same state as the baseline"
        elif low is None:
            outcome, reason = UNKNOWN, ": ".join(filter(None, [size, note or "no interval"]))
        elif high <= budget_pct:
            outcome, reason = PASS, f"{size} is within the budget"
        elif over:
            outcome, reason = FAIL, f"{size} is over the budget"
        elif low > budget_pct:
            outcome, reason = UNKNOWN, f"{size} seems over the budget, but among so many rows that could be chance"
        else:
            outcome, reason = UNKNOWN, f"{size} may be either side of the budget; {_advice(max(enough, rounds + 1))}"
        yield Case(host, config, COST, outcome, reason, workload, kernel, cost, low, high)


def _advice(rounds: float) -> str:
    if rounds >= statistics.MAX_ROUNDS_SUGGESTED:
        return "it is too close for more rounds to settle"
    return f"about {rounds:,.0f} rounds would settle it"


def _boot(record: HostRecord, config: str, baseline: str) -> tuple[str, str]:
    voids = [void for void in record.voids if void.config == config]
    if failed := [void for void in voids if void.failed_to_boot]:
        # Where the baseline fares no better, the fault is the host's.
        if any(void.failed_to_boot and void.config == baseline for void in record.voids):
            return UNKNOWN, f"it failed to boot, and so did '{baseline}': {failed[0].reason}"
        return FAIL, f"it failed to boot: {failed[0].reason}"
    if config in record.states:
        return PASS, "it was proven to be the state asked for"
    if voids:
        return FAIL if baseline in record.states else UNKNOWN, f"it never came up as asked: {voids[-1].reason}"
    return UNKNOWN, "it has no trial"


def _exposure(own: Exposure, base: Exposure, model: ThreatModel) -> tuple[str, str]:
    opens = [each for each in own.opens(base) if model.minds(each)]
    if sure := titles([each for each in opens if not each.unsure]):
        checks = [check_title(check.name) for check in own.checks]
        parts = {"reopens": [t for t in sure if t not in checks], "fails": [t for t in sure if t in checks]}
        return FAIL, "it " + ", and ".join(f"{verb} {some(names, 30)}" for verb, names in parts.items() if names)
    if not_run := [check for check in own.checks if check.outcome == NOT_RUN]:
        return UNKNOWN, f"{check_title(not_run[0].name)} gave no answer: {not_run[0].detail}"
    if opens:
        return UNKNOWN, f"it may reopen {some(titles(opens), 30)}"
    others, closes = titles(own.opens(base)), titles(own.closes(base))
    besides = f" in the threat model, but outside it opens {some(others, 30)}" * bool(others)
    return PASS, f"it reopens nothing{besides}" + f"; it closes {some(closes, 30)}" * bool(closes)


def _unjudged(rows: pd.DataFrame, compared: pd.DataFrame) -> list[Case]:
    """What would pass unseen: a host with one config, and a candidate that became another kernel's baseline."""
    baselines = rows[rows["is_baseline"]].drop_duplicates("member")
    usual = baselines.groupby("host")["config"].transform("first")
    unseen = baselines[~baselines["machine_id"].isin(compared["machine_id"]) | (baselines["config"] != usual)]
    reason = "it is alone on its host, or first on its kernel, and so was held against nothing"
    labels = unseen[["host", "config", "kernel_label"]].to_numpy()
    return [Case(host, config, RUN, UNKNOWN, reason, kernel=kernel) for host, config, kernel in labels]


def _not_stock(record: HostRecord) -> Case:
    what = "it was left out" if record.status == "refused" else "it is not proven to be back in its stock state"
    return Case(record.name, "", RUN, UNKNOWN, ": ".join(filter(None, [what, record.detail])))


def _notes(compared: pd.DataFrame, records: dict[str, HostRecord]) -> Iterator[str]:
    if not compared["host"].isin(list(records)).all():
        yield "A samples CSV tells only the cost. To judge boots and vulnerabilities too, give the run folder."
    if (compared["kernel_label"] != "").any():
        yield "Each kernel's configs are held against that kernel's baseline, not against another kernel."
    if (compared["machine"] == EMULATED).any():
        yield "Emulated machines were measured: their timings are not what a CPU pays."
