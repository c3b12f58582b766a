"""summary.html: one printed page for management and security."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from ...common.text import some
from ...results.decisions.cases import OUTCOMES
from ..shell import render_page
from .model import BADGES, Badge, PoolSummary, Summary
from .outlook import describe_outlook
from .survey import Survey

FILE = "summary.html"
TITLE = "What each config costs, and what it leaves open"
# By this, a later summary knows that it may replace the file.
MARK = 'id="sidelab-summary"'
MOST_POOLS = 24
# What the words in brackets after a vulnerability's name mean.
_MARKS = {
    "SMT": "open only between programs that share a CPU core. Turning SMT (Hyper-Threading) off ends that",
    "guests": "open only to virtual machines",
    "users": "open only to the host's users",
    "unknown": "the kernel cannot tell whether it is open",
    "not reported": "this kernel does not mention it, but another one does",
}


def render(summaries: Sequence[Summary], title: str = "", survey: Survey | None = None) -> str:
    sources = [*summaries, *([survey.summary] if survey else [])]
    # With several runs, one pool may appear twice.
    named = [(each.source if len(summaries) > 1 and each in summaries else "", each) for each in sources]
    pools = [(run, pool) for run, each in named for pool in each.pools]
    pools.sort(key=lambda pair: pair[1].rank)
    shown = [pool for _, pool in pools[:MOST_POOLS]]
    cves = list_cves(shown) | {each.title: each.cves for each in (survey.open if survey else ())}
    return render_page(
        "summary",
        title=title or TITLE,
        today=datetime.now(UTC).date(),
        sources=sources,
        warnings=[(run, warning) for run, each in named for warning in each.warnings],
        tally=list(tally_outcomes(pools)),
        outlook=describe_outlook([pool for _, pool in pools]),
        pools=pools[:MOST_POOLS],
        left_out=len(pools) - len(shown),
        cves=cves,
        marks=explain_marks(cves),
        survey=survey,
        has_hosts=any(config.hosts for pool in shown for config in pool.configs),
    )


def tally_outcomes(pools: Sequence[tuple[str, PoolSummary]]) -> Iterator[tuple[Badge, str]]:
    """Name the pools that have each badge of the gate. A pool with several candidates may have several."""
    names: dict[Badge, list[str]] = defaultdict(list)
    for run, pool in pools:
        judged = [each for each in pool.decisions if each.config or pool.outcome]
        for badge in dict.fromkeys(each.badge for each in judged):
            configs = [each.config for each in judged if each.badge == badge]
            details = [*filter(None, [run]), *(configs if len(configs) < len(judged) else [])]
            names[badge].append(f"{pool.title} ({', '.join(details)})" if details else pool.title)
    return ((badge, some(names[badge], 6)) for badge in map(BADGES.__getitem__, OUTCOMES) if names[badge])


def list_cves(pools: Sequence[PoolSummary]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = defaultdict(set)
    for exposed in (config.exposed for pool in pools for config in pool.configs if config.exposed):
        for each in (*exposed.open, *exposed.outside_model):
            found[each.title].update(each.cves)
    return {title: tuple(sorted(cves)) for title, cves in sorted(found.items())}


def explain_marks(titles: Iterable[str]) -> list[str]:
    used = {mark for title in titles for mark in title.partition("[")[2].rstrip("]").split(": ")}
    return [f"[{mark}]: {meaning}." for mark, meaning in _MARKS.items() if mark in used]
