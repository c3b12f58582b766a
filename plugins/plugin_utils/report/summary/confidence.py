"""How sure a pool's result is."""

from collections.abc import Iterator, Sequence

from ...common.text import count, some
from ...results.analysis.suspects import Suspicion
from ...results.decisions.scopes import Scope
from ...settings.table import MIN_POOL_HOSTS
from ..answers.pools import count_missable
from ..cautions import name_suspicions
from .model import ConfigSummary


def describe_sample(scope: Scope, trials: int) -> Iterator[str]:
    if not scope.measured:
        yield "No config has a result that can be compared."
        return
    in_trials = f"with {count(trials, 'trial')} in all"
    if scope.measured < MIN_POOL_HOSTS:
        yield f"We measured {some(scope.compared)}, {in_trials}. The result holds for no other host."
    elif scope.measured == scope.size:
        yield f"We measured all {scope.size:,} hosts, {in_trials}."
    else:
        yield f"We sampled {scope.measured:,} of {scope.size:,} hosts, {in_trials}."
        if missed := count_missable(scope.measured, scope.size):
            yield f"Up to {missed:,} of the unmeasured hosts could be far slower."
    if scope.speaks_for_pool and scope.unsurveyed and scope.has_whole_name:
        yield f"We did not check the CPU of {count(len(scope.unsurveyed), 'host')}."
    if scope.thin:
        yield f"Too few hosts ran {some([f'{config!r} at {workload}' for config, workload in scope.thin], 2)}."


def describe_doubts(
    configs: Sequence[ConfigSummary], gapped: list[str], suspicions: Sequence[Suspicion], standouts: list[str]
) -> Iterator[str]:
    if untested := [repr(each.name) for each in configs if each.overhead and not each.overhead.interval]:
        yield f"There is no range for {some(untested, 3)}, so the figure could be chance."
    if standouts:
        yield f"Far from the mean: {some(standouts, 3)}."
    if gapped:
        yield f"Results are missing on {some(gapped, 3)}."
    if suspicions:
        hosts = list({each.host: None for each in suspicions})
        yield f"Warnings on {some(hosts, 2)}: {name_suspicions(suspicions, 2)}."
