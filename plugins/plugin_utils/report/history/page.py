"""history.html: each pool's verdicts, changes and charts."""

from dataclasses import dataclass

from ...results.decisions.cases import FAIL, PASS, UNKNOWN
from ...results.history.timeline import History, Pool
from ...store.last_result import BROKEN
from .. import shell
from ..plots.canvas import Plot
from ..tables import Table
from . import text
from .chart import draw_chart

# Each takes about half a second to draw.
MOST_CHARTS = 40
_TONES = {PASS: "go", FAIL: "stop", UNKNOWN: "unsure", BROKEN: "unsure"}


@dataclass(frozen=True)
class _PoolSection:
    label: str
    last_run: str
    last_verdict: str
    charts: list[Plot]
    changes: list[Table]
    runs: Table


def render(history: History) -> str:
    subjects = _choose_charts(history.pools)
    sections = [
        _PoolSection(
            pool.label,
            history.runs[max(pool.visits)].name,
            text.VERDICTS[pool.find_outcome(max(pool.visits))],
            [draw_chart(pool, workload, history) for own, workload in subjects[:MOST_CHARTS] if own == number],
            [*text.tabulate_changes([pool], history)],
            text.tabulate_runs(pool, history),
        )
        for number, pool in enumerate(history.pools)
    ]
    left_out = [f"Only {MOST_CHARTS} of {len(subjects)} charts are drawn. The JSON has every series."]
    scope, *sentences = text.write_sentences(history)
    return shell.render_page(
        "history",
        scope=scope,
        sentences=sentences,
        pools=sections,
        others=[*text.tabulate_other_runs(history)],
        notes=[*history.notes, *(left_out if len(subjects) > MOST_CHARTS else [])],
        tones={text.VERDICTS[outcome]: tone for outcome, tone in _TONES.items()},
    )


def _choose_charts(pools: list[Pool]) -> list[tuple[int, str]]:
    """List each pool's number with each of its workloads, those whose cost changed first."""
    charted = [(number, pool) for number, pool in enumerate(pools) if len(pool.visits) > 1]
    every = [(number, series) for number, pool in charted for series in pool.series]
    every.sort(key=lambda pair: not pair[1].steps)
    return [*dict.fromkeys((number, series.subject.workload) for number, series in every)]
