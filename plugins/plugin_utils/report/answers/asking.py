"""The answers that a report has: what was asked for, and what its data allows unasked."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...decisions import capacity, choice, comparison, gate
from ...decisions.gate import Gate
from ...decisions.study import Study
from ...evidence.dataset import Dataset
from ...questions import Questions, Sizing
from . import capacity as of_capacity
from . import comparison as of_comparison
from . import exposure as of_exposure
from . import gate as of_gate
from .section import Section


@dataclass(frozen=True)
class Answers:
    sections: list[Section]
    gate: Gate | None


def ask(study: Study, questions: Questions, earlier: Dataset | None) -> Answers:
    """`earlier` is what `questions.since` names."""
    judged = None if questions.budget_pct is None else gate.judge(study, questions.budget_pct, questions.threat_model)
    first = [of_gate.section(judged)] if judged else []
    return Answers([*first, *_others(study, questions, earlier)], judged)


def _others(study: Study, questions: Questions, earlier: Dataset | None) -> Iterator[Section]:
    if earlier:
        old = Study.of(earlier, negligible_pct=study.analysis.negligible_pct)
        yield of_comparison.section(comparison.compare(old, study))
    if machines := choice.machines(study):
        yield of_exposure.section(machines, questions.threat_model)
    if len(study.analysis.rows):
        counted = capacity.count(study.from_stock(), questions.sizing or Sizing())
        yield of_capacity.section(counted, asked=questions.sizing is not None)
