"""A history's sentences and tables, for the terminal and the page."""

from collections.abc import Iterator, Sequence

from ...common.text import count, some
from ...results.decisions.cases import FAIL, PASS, UNKNOWN
from ...results.history.series import Series
from ...results.history.timeline import VERSIONS, Change, CostChange, Difference, History, Pool, list_tried, list_values
from ...results.samples.machines import EMULATED
from ...store.last_result import BROKEN, MEASURED, NO_CANDIDATE
from .. import notation
from ..answers.section import Section
from ..tables import NUMBER, PROSE, TEXT, Column, Table
from .data import convert_level, describe_cost, describe_history

VERDICTS = {
    PASS: "pass",
    FAIL: "fail",
    UNKNOWN: "cannot tell",
    BROKEN: "broken",
    MEASURED: "no budget",
    NO_CANDIDATE: "no new candidate",
}
# In a series of fewer runs, a step of 5% is often missed.
FEW_RUNS = 12
# A change names at most this many differences in state, and this many costs. The JSON has all.
MOST_NAMED = 4
_KINDS = {"Measured": NUMBER, **dict.fromkeys(("Cost", "State", "Note", "Highest overhead"), PROSE)}


def build_section(history: History) -> Section:
    tables = [tabulate_runs(pool, history) for pool in history.pools]
    tables += [*tabulate_other_runs(history), *tabulate_changes(history.pools, history)]
    return Section("history", "History", [*write_sentences(history)], tables, history.notes, describe_history(history))


def write_sentences(history: History) -> Iterator[str]:
    first, last = (history.runs[at].date.date() for at in (0, -1))
    period = f"on {first}" if first == last else f"from {first} to {last}"
    yield f"{count(len(history.runs), 'run')} of {count(len(history.pools), 'pool')}, {period}."
    longest = max((len(series.runs) for pool in history.pools for series in pool.series), default=0)
    changes = [(run, pool, change) for pool in history.pools for run, change in pool.changes.items()]
    if costs := [(run, pool, cost) for run, pool, change in changes for cost in change.costs]:
        run, pool, cost = max(costs, key=lambda each: (each[0], abs(each[2].step.after - each[2].step.before)))
        where = f"The latest change in cost is in run {history.runs[run].name}, in {pool.label}."
        yield f"{where} {_describe_cost(cost, history)} {_describe_causes([cost])}"
    elif longest < 2:
        yield "No result was measured twice in the same way, so no costs were compared."
    else:
        yield "No cost changed clearly."
    if 2 <= longest < FEW_RUNS:
        yield f"With {longest} runs to compare, only a large change can be found."
    if opened := {name: None for _, _, change in changes for name in change.opens}:
        yield f"Changes in state have opened {some([*opened], 10)}."
    if any(pool.breaks for pool in history.pools):
        yield "Some results are not compared with earlier ones. The notes on their runs say why."


def tabulate_runs(pool: Pool, history: History) -> Table:
    highest: dict[int, tuple[float, str]] = {}
    measured: dict[int, set[str]] = {number: set() for number in pool.visits}
    for series in pool.series:
        for number, readings in zip(series.runs, series.readings, strict=True):
            measured[number].update(each.host for each in readings)
            # A run's own figure, as in its report. The series' level also draws on the other runs.
            own = convert_level(series, sum(each.cost for each in readings) / len(readings))
            if series.subject.baseline and (number not in highest or own > highest[number][0]):
                highest[number] = own, f"{notation.format_signed_percent(own)} {_name_series(series)}"
    rows = [
        _label_run(history, number)
        | {"Verdict": VERDICTS[pool.find_outcome(number)], "Measured": f"{len(measured[number])} of {len(visits)}"}
        | {"Kernel": some(list_values(visits, "Kernel"), 2), "Tried kernel": some(list_tried(visits, "Kernel"), 2)}
        | {"Highest overhead": highest.get(number, (0, ""))[1]}
        | {"Note": " ".join(_write_notes(pool, number, history))}
        for number, visits in pool.visits.items()
    ]
    emulated = ["These hosts are emulated, so their timings are not what a CPU pays."]
    return _build_table(f"Runs of {pool.label}", rows, emulated if pool.key.machine == EMULATED else ())


def tabulate_other_runs(history: History) -> Iterator[Table]:
    """Tabulate the runs that no pool's table explains."""
    rows = [
        _label_run(history, number) | {"Verdict": VERDICTS[run.outcome], "Note": run.problem}
        for number, run in enumerate(history.runs)
        if sum(len(pool.visits.get(number, ())) for pool in history.pools) < max(len(run.visits), 1)
    ]
    if rows:
        yield _build_table("Runs with hosts of no known pool", rows)


def tabulate_changes(pools: Sequence[Pool], history: History) -> Iterator[Table]:
    rows = [
        _label_run(history, number)
        | {"Pool": pool.label if len(pools) > 1 else "", "Cost": _describe_costs(change.costs, history)}
        | {"State": _describe_state(change)}
        for number in range(len(history.runs))
        for pool in pools
        if (change := pool.changes.get(number))
    ]
    if rows:
        yield _build_table("Changes", rows)


def _build_table(title: str, rows: list[dict[str, str]], notes: Sequence[str] = ()) -> Table:
    columns = [Column(name, [row[name] for row in rows], _KINDS.get(name, TEXT)) for name in rows[0]]
    return Table(title, [column for column in columns if any(column.cells)], notes)


def _label_run(history: History, number: int) -> dict[str, str]:
    return {"Run": history.runs[number].name, "Date": history.runs[number].date.date().isoformat()}


def _write_notes(pool: Pool, number: int, history: History) -> Iterator[str]:
    if pool.find_outcome(number) in (BROKEN, UNKNOWN, FAIL) and history.runs[number].problem:
        yield history.runs[number].problem
    for each in (each for each in pool.breaks if each.run == number):
        yield f"Not compared with earlier runs for {some(each.workloads, 3)}: {each.reason}."


def _name_series(series: Series) -> str:
    subject = series.subject
    return notation.add_kernel(f"'{subject.config}' at {subject.workload}", subject.kernel)


def _describe_costs(costs: Sequence[CostChange], history: History) -> str:
    largest = sorted(costs, key=lambda cost: -abs(cost.step.after - cost.step.before))
    more = [f"The JSON has {len(costs) - MOST_NAMED} more."] if len(costs) > MOST_NAMED else []
    return " ".join([*(_describe_cost(cost, history) for cost in largest[:MOST_NAMED]), *more])


def _describe_cost(cost: CostChange, history: History) -> str:
    found = describe_cost(cost, history)
    if found["baseline"]:
        old, new = (notation.format_signed_percent(found[side]) for side in ("old", "new"))
        said = [f"The overhead of {_name_series(cost.series)} went from {old} to {new}."]
    else:
        old, new = notation.format_column([found["old"], found["new"]])
        size = notation.format_percent(abs(found["extra_time_pct"]))
        direction = "more" if found["extra_time_pct"] > 0 else "less"
        values = f"{found['metric']} went from {old} to {new} {found['unit'] or ''}".rstrip()
        config = notation.add_kernel(f"'{found['config']}'", found["kernel"] or "")
        said = [f"Under {config}, {found['workload']} takes {size}% {direction} time: its {values}."]
    if found["runs_after"] == 1:
        said.append("Only this run shows it.")
    if found["other_possible_runs"]:
        said.append(f"It may also have begun in another run: {some(found['other_possible_runs'], 3)}.")
    if not found["shares_hosts"]:
        said.append("No host was measured both before and after.")
    return " ".join(said)


def _describe_state(change: Change) -> str:
    said = [f"{_list_differences(change.state)}."] if change.state else []
    said += [
        f"That {verb} {some(names, 10)}."
        for verb, names in (("opens", change.opens), ("closes", change.closes))
        if names
    ]
    # The change may have been seen in an earlier run that measured nothing, or only in a config's own boots.
    known = {(each.what, each.old, each.new) for each in change.state}
    causes = {(each.what, each.old, each.new) for cost in change.costs for each in cost.came_with}
    if change.costs and (causes - known or not known):
        said.append(_describe_causes(change.costs))
    return " ".join(said)


def _describe_causes(costs: Sequence[CostChange]) -> str:
    if causes := {(each.what, each.old, each.new): each for cost in costs for each in cost.came_with}:
        return f"It came with: {_list_differences([*causes.values()])}."
    return "The measured hosts' kernel, microcode and BIOS did not change."


def _list_differences(differences: Sequence[Difference]) -> str:
    ordered = sorted(differences, key=lambda each: each.what not in VERSIONS)
    named = []
    for each in ordered[:MOST_NAMED]:
        # A vulnerability's status is a long line. What it opens or closes is said apart.
        change = "changed" if len(each.old + each.new) > 100 else f"{each.old} → {each.new}"
        named.append(f"{each.what} {change} on {some(each.hosts, 3)}")
    if len(ordered) > MOST_NAMED:
        named.append(f"{len(ordered) - MOST_NAMED} more")
    return "; ".join(named)
