"""The answers that a report has: what was asked for, and what its data allows unasked."""

from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import InputError
from ...results.decisions import capacity, choice, comparison, gate
from ...results.decisions.gate import Gate
from ...results.decisions.study import Study
from ...results.evidence import inputs
from ...results.samples.hints import Hints
from ...settings.questions import Questions
from . import capacity as of_capacity
from . import comparison as of_comparison
from . import exposure as of_exposure
from . import gate as of_gate
from .section import Section


@dataclass
class Answers:
    sections: list[Section] = field(default_factory=list)
    gate: Gate | None = None
    # Why a question that the run remembers has no answer. That must not cost the run its report.
    unanswered: list[str] = field(default_factory=list)


def ask(study: Study, hints: Hints | None = None) -> Answers:
    answers, told = Answers(), study.inquiry.told
    if study.inquiry.has_budget:
        answers.gate = gate.judge(study)
        answers.sections.append(of_gate.section(answers.gate))
    if since := next((each.since for each in study.inquiry.for_all() if each.since), None):
        try:
            answers.sections.append(_compare(since, study, hints))
        except InputError as error:
            if told.since:
                raise
            answers.unanswered.append(f"The run cannot be compared with {since.name}: {error}.")
    if machines := choice.machines(study):
        answers.sections.append(of_exposure.section(machines))
    if len(study.analysis.rows):
        try:
            answers.sections.append(of_capacity.section(capacity.count_as_asked(study.from_stock())))
        except InputError as error:
            if told.sizing:
                raise
            answers.unanswered.append(f"The hosts of sidelab_capacity cannot be counted: {error}.")
    return answers


def _compare(since: Path, study: Study, hints: Hints | None) -> Section:
    old = Study.ask(inputs.load([since], hints), Questions(negligible_pct=study.analysis.negligible_pct))
    return of_comparison.section(comparison.compare(old, study))
