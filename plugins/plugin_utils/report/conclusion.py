"""End a run: write its report, and list the problems that must make the run fail."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ..common.text import some
from ..results.decisions import gate
from ..results.decisions.cases import PASS
from ..settings.parsing import Settings, collect_questions
from ..settings.questions import Questions
from ..store.plan import Plan
from ..store.questions import find_previous_run
from ..store.run_folder import RunFolder, lock_file
from . import writer
from .answers.gate import describe_verdict
from .result import describe_newer_kernels


@dataclass(frozen=True)
class Conclusion:
    written: writer.Written
    # The gate's outcome, or None if there is no budget.
    outcome: str | None
    problems: list[str]


def conclude(run: Path, settings: Settings, hosts: Collection[str], overrides: Questions | None = None) -> Conclusion:
    """Write the report, and list the problems of `hosts`. Other controllers may have other hosts in the same run.

    Each host is judged by the questions stored when it was planned. `settings` apply only where no host stored any.
    """
    RunFolder(run).header()
    RunFolder(run).drop_reserve()
    defaults = collect_questions(settings)
    if settings.since_latest and not hosts:
        planned = [host for host in RunFolder(run).hosts() if host.has("plan")]
        defaults = replace(defaults, since=find_previous_run(planned[0], Plan.read(planned[0])) if planned else None)
    # Under the lock, the last controller to write the report sees the trials of all.
    with lock_file(run / ".report.lock"):
        written = writer.write(writer.Request([run], run, overrides, defaults))
    content = written.content
    problems, outcome = [*content.answers.unanswered], None
    if content.answers.gate:
        judged = gate.judge(content.study, hosts=hosts) if hosts else content.answers.gate
        outcome = judged.outcome
        if outcome != PASS:
            problems.append(describe_verdict(judged))
        problems += describe_newer_kernels(content.dataset, hosts)
    if incomplete := [host for host in content.dataset.incomplete_hosts() if host in hosts]:
        problems.append(f"The run is incomplete: see {some(incomplete)} in the report.")
    return Conclusion(written, outcome, problems)
