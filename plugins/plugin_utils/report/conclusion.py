"""The end of a run: its report, and then what should make the run fail."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..common.text import some
from ..results.decisions import gate
from ..results.decisions.cases import PASS
from ..settings.parsing import Settings, questions_in
from ..settings.questions import Questions
from ..store.run_folder import RunFolder, alone
from . import writer
from .answers.gate import verdict


@dataclass(frozen=True)
class Conclusion:
    written: writer.Written
    # The gate's, where there is a budget.
    outcome: str | None
    problems: list[str]


def conclude(run: Path, settings: Settings, hosts: Collection[str], told: Questions | None = None) -> Conclusion:
    """Other controllers may share the run, and each answers for its own `hosts`.

    Each host is judged by what it was asked when it was planned. `settings` only answer what no host remembers.
    """
    RunFolder(run).header()
    RunFolder(run).drop_reserve()
    # The last to write has seen the trials of all.
    with alone(run / ".report.lock"):
        written = writer.write(writer.Request([run], run, told, questions_in(settings)))
    content = written.content
    problems, outcome = [*content.answers.unanswered], None
    if content.answers.gate:
        judged = gate.judge(content.study, hosts=hosts) if hosts else content.answers.gate
        outcome = judged.outcome
        if outcome != PASS:
            problems.append(verdict(judged))
    if incomplete := [host for host in content.dataset.incomplete_hosts() if host in hosts]:
        problems.append(f"The run is not whole: see {some(incomplete)} in the report.")
    return Conclusion(written, outcome, problems)
