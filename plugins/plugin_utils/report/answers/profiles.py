"""The report's section on the functions that take more time, from the profiles of `sidelab_explain`."""

import re
from collections import defaultdict

from ...common.text import some
from ...mitigations.mechanisms import SSBD, Place
from ...results.analysis.verdicts import SLOWER
from ...results.decisions.profiles import Comparison, Gain, is_user_only
from .. import flame_graph, notation
from ..tables import Table, blank_unknowns
from .section import Section, build_table

MOST_SHOWN, MOST_FUNCTIONS, MOST_PROBLEMS = 12, 10, 10
_NUMBERS = ("Baseline (%)", "Config (%)", "Extra (%)")
_INTRODUCTION = (
    "Each figure is CPU time for the same work, as a percentage of the baseline's whole CPU time. That leaves out "
    "waiting, so these figures do not add up to the overhead. They come from one "
    "untimed run under perf in each config, so they show where to look and have no interval."
)
_TIMER_NOTE = (
    "perf had no hardware counter, and used a timer. A timer cannot sample code that runs with interrupts off, so that "
    "time shows in the next function. For a system call, that is do_syscall_64 or the return from it."
)


def build_section(comparisons: list[Comparison], problems: list[str], several_hosts: bool) -> Section:
    shown = comparisons[:MOST_SHOWN]
    titles = [_write_title(each, several_hosts) for each in shown]
    notes = [f"{problem}." for problem in problems[:MOST_PROBLEMS]]
    if any("clock" in each.own.event for each in shown):
        notes.append(_TIMER_NOTE)
    if len(comparisons) > len(shown):
        notes.append(f"The JSON has {len(comparisons) - len(shown)} more. The run's folder has every profile.")
    return Section(
        "profiles",
        "Which functions take more time",
        [_INTRODUCTION] if shown else [],
        [_tabulate(each, title) for each, title in zip(shown, titles, strict=True)],
        notes,
        [_describe_for_json(each) for each in comparisons],
        printed=[
            f"{title}: {_summarise(each)}"
            for each, title in zip(shown, titles, strict=True)
            if each.row["verdict"] == SLOWER
        ],
        flame_graphs=[flame_graph.build(each) for each in shown],
    )


def _write_title(comparison: Comparison, several_hosts: bool) -> str:
    row = comparison.row
    where = f" on {row['host']}" if several_hosts else ""
    overhead = f"{notation.format_signed_percent(row['overhead_pct'])}, {row['verdict']}"
    return f"{row['workload']}{where}, '{row['config']}' against '{row['baseline']}' ({overhead})"


def _summarise(comparison: Comparison) -> str:
    gains = comparison.gains
    if not gains:
        return "No function takes clearly more CPU time than in the baseline."
    by_place: dict[Place | bool, float] = defaultdict(float)
    for gain in gains:
        by_place[gain.place or gain.in_kernel] += gain.gain_pct
    top = max(by_place, key=by_place.__getitem__)
    first = next(gain for gain in gains if (gain.place or gain.in_kernel) == top)
    share = f"Of the extra CPU time that perf could place, {by_place[top] / sum(by_place.values()):.0%} is in"
    if isinstance(top, Place):
        where = f", where this config adds {some(list(top.mitigations))}" if top.mitigations else ""
        return f"{share} {top.path}{where}." if top.path else f"{share} the code of {top.mitigations[0]}."
    if top:
        return f"{share} the kernel's ordinary code, most in {_name_function(first)}."
    sentence = f"{share} the programs' own code, most in {_name_function(first)}."
    if any(each.name == SSBD for each in comparison.added):
        sentence += " SSBD slows ordinary code, and has no function of its own."
    return sentence


def _name_function(gain: Gain) -> str:
    """A file without symbols has only its own name, in brackets."""
    is_file = not gain.in_kernel and re.fullmatch(r"\[\S+\]", gain.function) and gain.function != "[unknown]"
    return f"{gain.function[1:-1]} (no function names)" if is_file else gain.function


def _tabulate(comparison: Comparison, title: str) -> Table:
    notes = [_summarise(comparison)]
    if not comparison.scaled:
        notes.append("The counters do not give its CPU time for the same work, so each profile adds up to 100.")
    if is_user_only(comparison.own.event):
        notes.append("perf was not allowed to see the kernel.")
    lines = [_build_line(gain) for gain in comparison.gains[:MOST_FUNCTIONS]]
    return (
        build_table(title, lines, numbers=_NUMBERS, prose=["Part of"], notes=notes)
        if lines
        else Table(title, [], notes)
    )


def _build_line(gain: Gain) -> dict[str, str]:
    sizes = (gain.baseline_pct, gain.config_pct, gain.gain_pct)
    return {
        "Function": _name_function(gain),
        "In": "kernel" if gain.in_kernel else "user",
        **dict(zip(_NUMBERS, map(notation.format_percent, sizes), strict=True)),
        "Part of": gain.place.path if gain.place else "",
        "Mitigation": some(list(gain.place.mitigations)) if gain.place else "",
    }


def _describe_for_json(comparison: Comparison) -> dict[str, object]:
    functions = [
        {
            **{
                name: getattr(gain, name)
                for name in ("function", "in_kernel", "baseline_pct", "config_pct", "gain_pct")
            },
            "path": (gain.place and gain.place.path) or None,
            "mitigations": gain.place.mitigations if gain.place else [],
        }
        for gain in comparison.gains[:MOST_FUNCTIONS]
    ]
    subject = blank_unknowns(
        {name: comparison.row[name] for name in ("host", "kernel", "config", "baseline", "workload")}
    )
    facts = {"event": comparison.own.event, "scaled": comparison.scaled, "sentence": _summarise(comparison)}
    return {**subject, **facts, "functions": functions}
