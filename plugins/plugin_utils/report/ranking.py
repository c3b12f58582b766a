"""The survey's ranking of pools, and its list of the processes that run under SSBD, STIBP or IBPB."""

from dataclasses import asdict

from ..common.text import count, some
from ..results.decisions.ranking import IDLE_SHARE, RankedPool, Ranking, Restriction
from .answers.section import build_table
from .tables import Table

LABEL = "This is a ranking, not a measurement"
_REASONS = {
    "kernel": "the kernel turns it on for all",
    "seccomp": "the kernel turns it on for processes that use seccomp",
    "prctl": "it asked with prctl, or a parent did",
}
_NOTE = (
    f"{LABEL}. It weighs a few seconds of each host's events, for one CPU, by rough costs of the mitigations that its "
    "CPU needs. The first pool scores 100. Only a run says what a config costs."
)


def write_sentences(ranking: Ranking) -> list[str]:
    found = []
    if len(ranking.pools) > 1 and (first := ranking.pools[0]).cause:
        found.append(f"{first.pool} stands to pay most, mainly for {first.cause}. {LABEL}.")
    if idle := [each.pool for each in ranking.pools if each.busy_pct < 100 * IDLE_SHARE]:
        found.append(f"Nearly idle while sampled, and so ranked low: {some(idle)}. Survey again at a busy hour.")
    if ranking.pools and not ranking.restrictions:
        found.append("The survey saw no process that runs under SSBD, STIBP or IBPB.")
    if ranking.partly_seen:
        found.append(f"On {some(ranking.partly_seen)}, the login sees only its own processes. Add --become to see all.")
    if ranking.not_sampled:
        found.append(f"Not ranked, because Windows is not sampled: {some(ranking.not_sampled)}.")
    return found


def build_tables(ranking: Ranking) -> list[Table]:
    tables = []
    if lines := [_describe_pool(pool) for pool in ranking.pools]:
        words = ("Pool", "Mainly for")
        numbers = lines[0].keys() - {*words}
        tables.append(build_table("Who stands to pay most", lines, numbers=numbers, prose=["Pool"], notes=[_NOTE]))
    if lines := [_describe_restriction(each) for each in ranking.restrictions]:
        numbers = {"Processes", "CPUs busy"}
        tables.append(
            build_table("Processes under SSBD, STIBP or IBPB", lines, numbers=numbers, prose=["Why", "Hosts"])
        )
    return tables


def describe_for_json(ranking: Ranking) -> dict[str, object]:
    return {
        "ranking": {"note": _NOTE, "pools": [*map(asdict, ranking.pools)], "not_sampled": ranking.not_sampled},
        "restricted": [*map(asdict, ranking.restrictions)],
    }


def _describe_pool(pool: RankedPool) -> dict[str, str]:
    figures = {
        "Hosts": pool.hosts,
        "Score": pool.score,
        "Busy (%)": pool.busy_pct,
        "Kernel (%)": pool.kernel_pct,
        "Switches/s": pool.switches_per_s,
        "Interrupts/s": pool.interrupts_per_s,
        "Faults/s": pool.faults_per_s,
    }
    return {"Pool": pool.pool, **{name: f"{each:,.0f}" for name, each in figures.items()}, "Mainly for": pool.cause}


def _describe_restriction(each: Restriction) -> dict[str, str]:
    return {
        "Program": "(every process)" if each.program is None else each.program,
        "Under": some(each.under),
        "Why": _REASONS[each.why],
        "Processes": "" if each.processes is None else f"{each.processes:,}",
        "CPUs busy": "" if each.cpus is None else f"{each.cpus:,.2f}",
        "Hosts": some(each.hosts, 2) if len(each.hosts) < 3 else count(len(each.hosts), "host"),
    }
