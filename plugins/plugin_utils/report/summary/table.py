"""All pools in one table of plain text."""

from ...common.text import count
from .. import notation
from ..answers.section import build_table
from ..tables import Table
from .model import ConfigSummary, Exposed, PoolSummary, Summary
from .purchases import NOTHING, PROBABLY_NOTHING

_NUMBERS = ("Overhead (%)", "Hosts", "To buy")
_SHORTER = {NOTHING: "none", PROBABLY_NOTHING: "unlikely"}
_MEANINGS = {"Hosts": "extra hosts", "Open": "open vulnerabilities"}


def tabulate(summary: Summary, most_rows: int) -> Table | None:
    pairs = [(pool, config) for pool in summary.pools for config in pool.configs if not config.is_baseline]
    if not pairs:
        return None
    rows = [_build_row(pool, config, len(summary.pools) > 1) for pool, config in pairs[:most_rows]]
    baselines = {config.name for pool in summary.pools for config in pool.configs if config.is_baseline}
    title = f"Against '{baselines.pop()}'" if len(baselines) == 1 else "Against each pool's baseline"
    notes = [f"The report has {count(len(pairs) - len(rows), 'more row')}."] if len(pairs) > len(rows) else []
    if used := [f"{heading}: {text}." for heading, text in _MEANINGS.items() if any(row[heading] for row in rows)]:
        notes.insert(0, " ".join(used))
    if any(config.overhead and config.overhead.interval for _, config in pairs):
        title += ", with 95% intervals"
    return build_table(title, rows, numbers=_NUMBERS, prose=["Pool", "Config"], notes=notes)


def _build_row(pool: PoolSummary, config: ConfigSummary, with_pool: bool) -> dict[str, str]:
    overhead, hosts = config.overhead, config.hosts if config.hosts and not config.hosts.is_assumed else None
    return {
        "Pool": pool.title if with_pool else "",
        "Config": config.name,
        "Gate": next((each.badge.word.lower() for each in pool.decisions if each.config == config.name), ""),
        "Overhead (%)": notation.format_with_interval(overhead.value, overhead.low, overhead.high)
        if overhead
        else notation.ABSENT,
        "Slowest workload": "" if with_pool else config.slowest,
        "Hosts": hosts.extra if hosts else "",
        "To buy": _SHORTER.get(hosts.to_buy, hosts.to_buy) if hosts else "",
        "Open": _count_open(config.exposed) if config.exposed else "",
    }


def _count_open(exposed: Exposed) -> str:
    new = sum(each.is_new for each in exposed.open)
    return f"{len(exposed.open)} ({new} new)" if new else str(len(exposed.open) or "none")
