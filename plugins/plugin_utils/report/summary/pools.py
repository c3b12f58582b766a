"""Summarise every pool of a report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter, itemgetter
from typing import TypeVar

from ...common.metric import RATE_AT_SLO
from ...common.text import count, some
from ...results.analysis.screening import Screening
from ...results.decisions.cases import PASS
from ...results.decisions.scopes import Scope
from ...results.samples.machines import EMULATED, VIRTUAL
from .. import attribution, cautions, fleet
from ..answers import screening
from ..content import Content
from ..findings import ALARM, CAUTION, Finding
from ..notation import Estimate
from ..result import describe_newer_kernels
from ..tables import Row, list_rows
from . import confidence, decision, exposed, host_counts
from .model import NO_BUDGET, Badge, ConfigSummary, Decision, PoolSummary, Summary

MOST_WARNINGS = 3
MOST_SETTINGS_CHARACTERS = 48
_COSTS_ONLY = Badge("Costs only")
_Item = TypeVar("_Item")


def summarise(content: Content) -> Summary:
    index, scopes = _Index(content), content.study.scopes.values()
    pools = [*map(index.summarise_pool, scopes), *map(_summarise_screening, content.analysis.screenings)]
    pools.sort(key=attrgetter("rank"))
    hosts = {host for scope in scopes for host in scope.members}
    hosts |= {host for scope in scopes if scope.has_whole_name for host in scope.unsurveyed}
    hosts |= {host for each in content.analysis.screenings for host in each.hosts}
    return Summary(content.dataset.title, content.scope, [*_list_warnings(content)], pools, frozenset(hosts))


class _Index:
    """A report's results by pool. A fleet may have a thousand pools, so each list is read only once."""

    def __init__(self, content: Content) -> None:
        analysis, answers, pool = content.analysis, content.answers, itemgetter("pool")
        self.content, rows = content, analysis.rows
        self.means = _group(list_rows(analysis.pools.summaries), pool)
        self.rows = _group(list_rows(analysis.pools.rows.query("primary")), pool)
        self.standouts = _group(list_rows(analysis.standouts.query("kind == 'host'")), pool)
        self.cases = _group(answers.gate.cases if answers.gate else [], attrgetter("pool"))
        self.outcomes = answers.gate.by_pool if answers.gate else {}
        self.machines = _group(answers.machines, attrgetter("pool"))
        self.suspicions = _group(analysis.suspicions, attrgetter("host"))
        self.needs = host_counts.group_by_pool(answers.needs)
        self.gapped = {gap.host for gap in content.dataset.open_gaps()}
        self.trials = rows.groupby(["pool", "member"])["trials"].max().groupby("pool").sum().to_dict()
        self.settings = rows.groupby(["pool", "config"])["cmdline"].agg(set).to_dict()
        self.parts = _group(attribution.list_pool_costs(analysis), attrgetter("pool"))
        self.steps = attribution.list_steps(analysis)
        self.is_superseded = any(host.newer_kernel for host in content.dataset.hosts.values())

    def summarise_pool(self, scope: Scope) -> PoolSummary:
        label, rows = scope.label, self.rows[scope.label]
        baseline, machine, needs = rows[0]["baseline"], rows[0]["machine"], self.needs[label]
        stock = {self.content.study.stock_configs.get(host) for host in scope.hosts}
        names = list({baseline: None} | {row["config"]: None for row in rows})
        if label not in self.outcomes:
            chosen = {m.choices[m.model.name].option.config for m in self.machines[label] if m.choices}
            names = [name for name in names if (label, name) not in self.steps or name in {baseline, *chosen, *stock}]
        configs = [self._summarise_config(label, name, baseline, stock == {name}) for name in names]
        decisions = self._decide(scope, configs, stock == {baseline} and machine != EMULATED)
        facts = [
            *([count(scope.size, "host")] if scope.size > 1 or label in scope.hosts else scope.hosts),
            *([fleet.shorten_cpu_name(scope.cpu)] if scope.cpu not in label else []),
            *(["virtual"] if machine == VIRTUAL else []),
            *host_counts.describe_load(needs),
            f"workloads: {some(list({row['workload']: None for row in rows}), 4)}",
        ]
        doubts = confidence.describe_doubts(
            configs,
            [host for host in scope.members if host in self.gapped],
            [each for host in scope.hosts for each in self.suspicions[host]],
            [row["name"] for row in self.standouts[label]],
        )
        return PoolSummary(
            label,
            facts,
            self.outcomes.get(label, ""),
            decisions,
            configs,
            exposed.name_attackers(each.model for each in self.machines[label]),
            [*confidence.describe_sample(scope, self.trials[label]), *doubts],
            [*host_counts.list_notes(needs, scope, baseline, {row["workload"] for row in rows})],
            machine == EMULATED,
            scope.cpu,
        )

    def _decide(self, scope: Scope, configs: list[ConfigSummary], is_about_rollout: bool) -> list[Decision]:
        label = scope.label
        if label in self.outcomes:
            comparison = decision.Comparison(scope, configs[0].name, is_about_rollout, self._is_in_doubt(scope))
            return decision.decide_by_gate(self.cases[label], configs[1:], comparison)
        choice = decision.decide_by_exposure(self.machines[label])
        if not self.parts[label]:
            return [choice]
        costs = Decision(_COSTS_ONLY, attribution.describe_costs(self.parts[label][0]))
        return [costs] if choice.badge == NO_BUDGET else [costs, choice]

    def _is_in_doubt(self, scope: Scope) -> bool:
        problems = (case for case in self.cases[""] if case.outcome != PASS)
        unbudgeted = self.content.answers.gate.unbudgeted if self.content.answers.gate else []
        return (
            self.is_superseded
            or any(not case.host or case.host in scope.unsurveyed for case in problems)
            or not self.gapped.isdisjoint(scope.members)
            or not {*scope.hosts}.isdisjoint(unbudgeted)
        )

    def _summarise_config(self, label: str, name: str, baseline: str, is_stock: bool) -> ConfigSummary:
        def select(rows: list[Row]) -> list[Row]:
            return [row for row in rows if row["config"] == name != baseline and Estimate.from_row(row).is_known]

        means, rows = select(self.means[label]), select(self.rows[label])
        settings = {text if len(text) <= MOST_SETTINGS_CHARACTERS else "" for text in self.settings[label, name]}
        slowest = max(rows, key=itemgetter("overhead_pct")) if len(rows) > 1 else None
        return ConfigSummary(
            name,
            name == baseline,
            is_stock,
            settings.pop() if len(settings) == 1 and not is_stock else "",
            Estimate.from_row(means[0]) if means else None,
            _describe_workload(slowest) if slowest else "",
            _describe_load_change(means[0]) if means and {row["metric"] for row in rows} == {RATE_AT_SLO} else "",
            host_counts.count_hosts(name, self.needs[label]),
            exposed.list_exposed(name, self.machines[label]),
        )


def _describe_workload(row: Row) -> str:
    remark = " (not in the mean)" if row["control_workload"] else ""
    return f"{row['workload']} {Estimate.from_row(row).signed}{remark}"


def _describe_load_change(row: Row) -> str:
    change_pct = 100 * (100 / (100 + row["overhead_pct"]) - 1)
    return f"{abs(change_pct):.1f}% {'less' if change_pct < 0 else 'more'} load within the latency limit"


def _group(items: Iterable[_Item], key: Callable[[_Item], str]) -> dict[str, list[_Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return found


def _summarise_screening(screened: Screening) -> PoolSummary:
    reason = "A screening measures each mitigation, and decides nothing."
    return PoolSummary(
        screened.pool,
        [f"workloads: {some([each.workload for each in screened.breakdowns if each.workload], 4)}"],
        "",
        [Decision(_COSTS_ONLY, next(screening.describe_results(screened)), reason)],
        [],
        "",
        [
            f"We measured {count(len(screened.hosts), 'host')}, in {count(screened.trials, 'trial')}.",
            *screening.list_cautions(screened),
        ],
        is_emulated=screened.emulated,
    )


def _list_warnings(content: Content) -> Iterator[Finding]:
    """List what concerns the whole run, and so is in no pool's lines."""
    dataset, gate = content.dataset, content.answers.gate
    yield from (Finding(ALARM, text) for text in cautions.list_alarms(dataset, content.analysis))
    texts = [*describe_newer_kernels(dataset, dataset.hosts), *content.answers.unanswered]
    if gate and (problems := [case for case in gate.cases if not case.pool and case.outcome != PASS]):
        reasons = [*map(decision.quote_cases, _group(problems, attrgetter("reason")).values())]
        texts.append(" ".join(["The run as a whole does not pass.", *reasons[:MOST_WARNINGS]]))
    elif refused := dataset.hosts_that_are("refused"):
        texts.append(f"These hosts were left out: {some(refused)}.")
    if dataset.lacks_candidate:
        texts.append("Every host already runs its newest kernel, so nothing was measured.")
    yield from (Finding(CAUTION, text) for text in (*texts, *cautions.describe_age(dataset)))
