"""The gate: test that every candidate config boots, reopens no vulnerability and stays within its budget."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd

from ...common.errors import InputError
from ...common.text import count, some
from ...common.values import choices_hint
from ...mitigations.threats import ThreatModel
from ...settings.questions import Budget, Questions
from ..analysis.layout import normalise_name
from ..evidence.dataset import UNFINISHED, Gap, HostRecord
from ..samples.frame import TABLE_KEYS
from ..samples.machines import EMULATED
from .cases import BOOT, COST, EXPOSURE, FAIL, OUTCOMES, PASS, RUN, UNKNOWN, Case
from .exposure import NOT_RUN, Exposure, list_titles, name_check
from .pool_costs import judge_pools
from .scopes import Scope
from .study import Study


@dataclass(frozen=True)
class Gate:
    # The distinct budgets, threat models and baselines of the hosts.
    budgets: list[Budget]
    threat_models: list[ThreatModel]
    baselines: list[str]
    # The hosts whose cost was not judged.
    unbudgeted: list[str]
    # The worst first.
    cases: list[Case]
    notes: list[str]
    # When the first and the last trial ended. A samples CSV does not say.
    measured: tuple[datetime, datetime] | None
    # The pools that were judged.
    scopes: list[Scope]
    # Whether no host had a new candidate. That is no failure, but nothing was tested.
    lacks_candidate: bool = False

    @property
    def outcome(self) -> str:
        return self.cases[0].outcome

    @property
    def by_pool(self) -> dict[str, str]:
        """Each pool's outcome. A pool with no test cannot tell."""
        worst = {case.pool: case.outcome for case in reversed(self.cases)}
        return {scope.label: worst.get(scope.label, UNKNOWN) for scope in self.scopes}


def judge(study: Study, configs: Sequence[str] = (), hosts: Collection[str] = ()) -> Gate:
    """Test every config except the baseline, in every pool. `configs` narrows that down, and `hosts` to their pools."""
    own = {*hosts}
    scopes = [scope for scope in study.scopes.values() if not own or not own.isdisjoint(scope.members)]
    scopes = [scope.for_configs(configs) for scope in scopes] if configs else scopes
    if own:
        hosts = own | {host for scope in scopes for host in scope.members}
    records = {name: record for name, record in study.dataset.hosts.items() if not hosts or name in hosts}
    idle = [records.pop(name) for name in [*records] if records[name].lacks_candidate]
    rows = study.rows[study.rows["host"].isin(list(hosts))] if hosts else study.rows
    asked = {host: study.inquiry.for_host(host) for host in (*rows["host"].unique(), *records)}
    compared = _select_configs(rows[~rows["is_baseline"]], configs)
    budgeted = _add_budgets(compared, asked)
    cases = [*judge_pools(study, budgeted), *_judge_states(study, compared, asked)]
    cases += [_flag_not_stock(record) for record in records.values() if record.status != "stock"]
    cases += [*_flag_missing_budgets(study, asked), *_flag_unfinished(records)]
    misplaced = list(_flag_missing_baselines(study, rows, configs))
    cases += [*misplaced, *_flag_empty_trials(study, budgeted)]
    if not configs:
        cases += _flag_untested(rows[~rows["host"].isin([case.host for case in misplaced])], compared)
    notes = list(_list_notes(compared, records, asked))
    if screened := [each.pool for each in study.analysis.screenings]:
        notes.append(f"A screening has no candidate config, so the gate does not judge {some(screened)}.")
    budgets = _drop_duplicates(
        [each.budget for each in asked.values() if each.budget]
        or [each.budget for each in study.inquiry.for_all() if each.budget]
    )
    for budget in budgets:
        for name, is_stricter in _find_unknown_metrics(study, budget):
            text = f"the budget names '{name}', but no workload has that metric"
            if is_stricter:
                cases.append(Case("", "", RUN, UNKNOWN, text))
            else:
                notes.append(f"{text[0].upper()}{text[1:]}.")
    cases = list(_add_pools(cases, rows, scopes))
    if own.intersection(rows["host"]):
        # Other controllers may still be at work on the other hosts of these pools.
        cases = [c for c in cases if c.outcome != UNKNOWN or c.host in own or not c.host or c.needs_trials]
    lacks_candidate = bool(idle) and not (records or cases)
    if not (cases or lacks_candidate):
        cases = [Case("", "", RUN, UNKNOWN, "there is nothing to hold against a baseline")]
    cases += [Case(record.name, "", RUN, PASS, record.detail) for record in idle]
    cases.sort(key=lambda case: (OUTCOMES.index(case.outcome), case.kind == COST, -(case.overhead_pct or 0)))
    models = list(dict.fromkeys(each.model for each in asked.values()))
    baselines = compared["baseline"].unique().tolist()
    unbudgeted = [host for host in compared["host"].unique() if not asked[host].budget]
    measured = study.dataset.measured_between(hosts)
    return Gate(budgets, models, baselines, unbudgeted, cases, notes, measured, scopes, lacks_candidate)


def _add_pools(cases: list[Case], rows: pd.DataFrame, scopes: list[Scope]) -> Iterator[Case]:
    """Put each host's case into its pool. A case without a kernel counts in the host's pool under every kernel."""
    pools = defaultdict(list)
    for host, kernel, pool in rows.drop_duplicates("machine_id")[["host", "kernel_label", "pool"]].to_numpy():
        pools[host, kernel].append(pool)
        if kernel:
            pools[host, ""].append(pool)
    for scope in scopes:
        for host in scope.standby:
            pools[host, ""].append(scope.label)
    for case in cases:
        found = [] if case.pool else pools[case.host, case.kernel]
        yield from [replace(case, pool=pool) for pool in found] or [case]


def _flag_unfinished(records: Mapping[str, HostRecord]) -> list[Case]:
    unfinished = {each.pool.key: name for name, each in records.items() if each.pool and each.sampling_end == ""}
    return [Case(host, "", RUN, UNKNOWN, UNFINISHED, needs_trials=True) for host in unfinished.values()]


def _drop_duplicates(budgets: list[Budget]) -> list[Budget]:
    return list({repr(budget): budget for budget in budgets}.values())


def _add_budgets(rows: pd.DataFrame, asked: Mapping[str, Questions]) -> pd.DataFrame:
    limits = [
        budget.percent_for(workload, metric) if (budget := asked[host].budget) else None
        for host, workload, metric in rows[["host", "workload", "metric"]].to_numpy()
    ]
    return rows.assign(budget_pct=pd.Series(limits, rows.index, float)).dropna(subset="budget_pct")


def _find_unknown_metrics(study: Study, budget: Budget) -> Iterator[tuple[str, bool]]:
    """Yield each name in a budget that matches no metric, and whether its limit is stricter than the default."""
    if not budget.metrics:
        return
    pairs = study.rows[["workload", "metric"]].drop_duplicates().to_numpy()
    known = {name.casefold(): name for workload, metric in pairs for name in (metric, f"{workload}/{metric}")}
    for name, limit in budget.metrics.items():
        if name.casefold() in known:
            continue
        if study.inquiry.overrides.budget and known:
            hint = choices_hint(name, study.rows["metric"].unique()[:30])
            raise InputError(
                f"the budget names '{name}', but no workload has that metric. {hint}", code="unknown-metric"
            )
        yield name, limit is not None and limit < budget.default_pct


def _judge_states(study: Study, compared: pd.DataFrame, asked: Mapping[str, Questions]) -> Iterator[Case]:
    records, gaps = study.dataset.hosts, defaultdict(list)
    for gap in study.dataset.open_gaps():
        gaps[gap.host, gap.config].append(gap)
    labels = compared.drop_duplicates("member")[["host", "kernel", "kernel_label", "config", "baseline"]]
    for host, kernel, label, config, baseline in labels[labels["host"].isin(list(records))].to_numpy():
        record, model = records[host], asked[host].model
        own, base = (record.config_at(kernel, name) for name in (config, baseline))
        yield Case(host, config, BOOT, *_judge_boot(record, own, base), kernel=label)
        if own in record.states and base in record.states:
            known = study.exposures[host].configs
            outcome, reason = _judge_exposure(known[own], known[base], model)
            yield Case(host, config, EXPOSURE, outcome, reason, kernel=label, threat_model=model.name)
            # Its other trials may look fine while some broke a workload, or were never run.
            for reason in _describe_gaps(gaps[host, own]):
                yield Case(host, config, RUN, UNKNOWN, reason, kernel=label)


def _describe_gaps(gaps: Sequence[Gap]) -> Iterator[str]:
    """Give one reason for each workload. The details of its failure may differ from trial to trial."""
    alike = defaultdict(list)
    for gap in gaps:
        alike[gap.workload, "" if gap.workload else gap.reason].append(gap)
    for own in alike.values():
        rounds = {number for gap in own for number in gap.rounds}
        yield f"no number in {count(len(rounds), 'round')}: {own[0].cause}" if rounds else own[0].cause


def _flag_missing_budgets(study: Study, asked: Mapping[str, Questions]) -> Iterator[Case]:
    """Flag hosts whose budget is unknown. A host may lack one only if another host of its run has one."""
    records = study.dataset.hosts
    budgeted_runs = {record.created for name, record in records.items() if study.inquiry.for_host(name).budget}
    overrides = study.inquiry.overrides
    for host, questions in asked.items():
        record = records.get(host)
        if record and record.questions_error and not (overrides.budget and overrides.threat_model):
            reason = f"its own budget and threat model are not known: {record.questions_error}"
            yield Case(host, "", RUN, UNKNOWN, f"{reason}. Give --budget and --threat-model")
        elif not questions.budget and not (record and record.created in budgeted_runs):
            yield Case(host, "", RUN, UNKNOWN, "it has no budget. Give one with --budget")


def _select_configs(compared: pd.DataFrame, configs: Sequence[str]) -> pd.DataFrame:
    wanted = {normalise_name(name): name for name in configs}
    names = compared["config"].str.casefold()
    for key, typed in wanted.items():
        if not (names == key).any():
            known = compared["config"].unique()[:30]
            raise InputError(
                f"no candidate config is named '{typed}'. {choices_hint(typed, known)}", code="unknown-config"
            )
    return compared[names.isin(list(wanted))] if wanted else compared


def _judge_boot(record: HostRecord, config: str, baseline: str) -> tuple[str, str]:
    voids = [void for void in record.voids if void.config == config]
    if failed := [void for void in voids if void.failed_to_boot]:
        # If the baseline also fails to boot, the fault lies with the host.
        if any(void.failed_to_boot and void.config == baseline for void in record.voids):
            return UNKNOWN, f"it failed to boot, and so did '{baseline}': {failed[0].reason}"
        return FAIL, f"it failed to boot: {failed[0].reason}"
    if config in record.states:
        return PASS, "it was proven to be the state asked for"
    if voids:
        return FAIL if baseline in record.states else UNKNOWN, f"it never came up as asked: {voids[-1].reason}"
    return UNKNOWN, "it has no trial"


def _judge_exposure(own: Exposure, base: Exposure, model: ThreatModel) -> tuple[str, str]:
    opens = [each for each in own.opens(base) if model.minds(each)]
    if sure := list_titles([each for each in opens if not each.unsure]):
        checks = [name_check(check.name) for check in own.checks]
        parts = {"reopens": [t for t in sure if t not in checks], "fails": [t for t in sure if t in checks]}
        return FAIL, "it " + ", and ".join(f"{verb} {some(names, 30)}" for verb, names in parts.items() if names)
    if not_run := [check for check in own.checks if check.outcome == NOT_RUN]:
        return UNKNOWN, f"{name_check(not_run[0].name)} gave no answer: {not_run[0].detail}"
    if opens:
        return UNKNOWN, f"it may reopen {some(list_titles(opens), 30)}"
    others, closes = list_titles(own.opens(base)), list_titles(own.closes(base))
    reason = "it reopens nothing"
    if others:
        reason += f" in the threat model, but outside it opens {some(others, 30)}"
    if closes:
        reason += f"; it closes {some(closes, 30)}"
    return PASS, reason


def _flag_untested(rows: pd.DataFrame, compared: pd.DataFrame) -> list[Case]:
    """Flag configs that would pass untested: a host's only config, or a candidate that is a kernel's baseline."""
    baselines = rows[rows["is_baseline"]].drop_duplicates("member")
    usual = baselines.groupby("host")["config"].transform("first")
    unseen = baselines[~baselines["machine_id"].isin(compared["machine_id"]) | (baselines["config"] != usual)]
    reason = "its host has no other config to compare it with under this kernel. Measure the baseline and a candidate"
    labels = unseen[["host", "config", "kernel_label"]].to_numpy()
    return [Case(host, config, RUN, UNKNOWN, reason, kernel=kernel) for host, config, kernel in labels]


def _flag_missing_baselines(study: Study, rows: pd.DataFrame, configs: Sequence[str]) -> Iterator[Case]:
    """Flag hosts that lack the baseline. The analysis uses their first candidate as the baseline instead."""
    wanted = study.inquiry.overrides.baseline
    candidates = rows[~rows["is_baseline"]].drop_duplicates("config")
    held_against = dict(zip(candidates["config"], candidates["baseline"], strict=True))
    if configs:
        named = rows["config"].str.casefold().isin([normalise_name(name) for name in configs])
        rows = rows[rows["host"].isin(rows.loc[named, "host"])]
    for host, config in rows[rows["is_baseline"]].drop_duplicates("host")[["host", "config"]].to_numpy():
        # In a run folder, the plan gives each host its own baseline.
        usual = wanted or (None if host in study.dataset.hosts else held_against.get(config))
        if usual and normalise_name(usual) != config.casefold():
            yield Case(host, config, RUN, UNKNOWN, f"its host has no trial of the baseline, '{usual}'")


def _flag_empty_trials(study: Study, budgeted: pd.DataFrame) -> Iterator[Case]:
    """Flag a CSV's trials that have no value, because the candidate may have broken the workload."""
    samples, keys = study.dataset.samples, [*TABLE_KEYS, "config"]
    empty = samples[samples["value"].isna() & (samples["round"].notna() | (samples["boot"] != ""))]
    judged = budgeted[
        budgeted["primary"] & (budgeted["trials"] > 0) & ~budgeted["host"].isin(list(study.dataset.hosts))
    ]
    counted = empty[keys].astype(str).value_counts().rename("empty").reset_index()
    for row in judged.merge(counted, on=keys).to_dict("records"):
        reason = (
            f"{row['metric']} is empty in {count(row['empty'], 'row')}, so the workload may have failed. "
            "Delete only the rows of trials that were never run"
        )
        yield Case(row["host"], row["config"], RUN, UNKNOWN, reason, row["workload"], row["kernel_label"])


def _flag_not_stock(record: HostRecord) -> Case:
    what = "it was left out" if record.status == "refused" else "it is not proven to be back in its stock state"
    return Case(record.name, "", RUN, UNKNOWN, ": ".join(filter(None, [what, record.detail])))


def _list_notes(
    compared: pd.DataFrame, records: dict[str, HostRecord], asked: Mapping[str, Questions]
) -> Iterator[str]:
    if ignored := {name: None for each in asked.values() if each.budget for name in each.budget.ignored}:
        yield f"The budget leaves out {some(list(ignored), 12)}."
    if not compared["host"].isin(list(records)).all():
        yield "A samples CSV tells only the cost. To judge boots and vulnerabilities too, give the run folder."
    if (compared["kernel_label"] != "").any():
        yield "Each kernel's configs are held against that kernel's baseline, not against another kernel."
    if (compared["machine"] == EMULATED).any():
        yield "Emulated machines were measured: their timings are not what a CPU pays."
