"""Choose a report's sections: those that the user asked for, and those that the data allows anyway."""

from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import InputError
from ...mitigations.threats import STRICTEST
from ...results.decisions import capacity, choice, comparison, gate
from ...results.decisions.capacity import Need
from ...results.decisions.choice import Machine
from ...results.decisions.gate import Gate
from ...results.decisions.study import Study
from ...results.evidence import inputs
from ...results.samples.hints import Hints
from ...settings.questions import Questions
from . import capacity as capacity_section
from . import comparison as comparison_section
from . import explanation as explanation_section
from . import exposure as exposure_section
from . import gate as gate_section
from . import load_curves as curves_section
from . import pools as pools_section
from . import screening as screening_section
from .section import Section


@dataclass
class Answers:
    sections: list[Section] = field(default_factory=list)
    gate: Gate | None = None
    machines: list[Machine] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    # The keys of the sections that the user asked for.
    asked: set[str] = field(default_factory=set)
    # Why a question stored with the run has no answer. The report is still written.
    unanswered: list[str] = field(default_factory=list)

    @property
    def shown(self) -> list[Section]:
        return [section for section in self.sections if not section.is_empty]


def collect_answers(study: Study, hints: Hints | None = None) -> Answers:
    """Build the sections in the order in which the report shows them. Add a new section here."""
    answers, overrides = Answers(asked=_list_asked(study)), study.inquiry.overrides
    if study.inquiry.has_budget:
        answers.gate = gate.judge(study)
        answers.sections.append(gate_section.build_section(answers.gate))
    if pools_section.is_worth_showing(study):
        answers.sections.append(pools_section.build_section(study))
    if study.analysis.screenings:
        answers.sections.append(screening_section.build_section(study.analysis.screenings))
    answers.sections += explanation_section.build_sections(study)
    if since := next((each.since for each in study.inquiry.for_all() if each.since), None):
        try:
            answers.sections.append(_compare_with_earlier(since, study, hints))
        except InputError as error:
            if overrides.since:
                raise
            answers.unanswered.append(f"The run cannot be compared with {since.name}: {error}.")
    if machines := choice.assess_machines(study):
        answers.machines = machines
        answers.sections.append(exposure_section.build_section(machines))
    if study.analysis.load_curves:
        answers.sections.append(curves_section.build_section(study))
    if len(study.analysis.rows):
        try:
            counts = capacity.count_as_asked(study.from_stock())
            answers.needs = [need for each in counts for need in each.needs]
            answers.sections.append(capacity_section.build_section(counts))
        except InputError as error:
            if overrides.sizing:
                raise
            answers.unanswered.append(f"The hosts of sidelab_capacity cannot be counted: {error}.")
    return answers


def _list_asked(study: Study) -> set[str]:
    keys = {"budget": gate_section.KEY, "since": comparison_section.KEY, "sizing": capacity_section.KEY}
    asked = {keys[name] for each in study.inquiry.for_all() for name in each.asked() if name in keys}
    # A run stores the strictest threat model if none was set.
    if study.inquiry.overrides.threat_model or any(each.model.name != STRICTEST for each in study.inquiry.for_all()):
        asked.add(exposure_section.KEY)
    return asked


def _compare_with_earlier(since: Path, study: Study, hints: Hints | None) -> Section:
    old = Study.ask(inputs.load([since], hints), Questions(negligible_pct=study.analysis.negligible_pct))
    return comparison_section.build_section(comparison.compare(old, study))
