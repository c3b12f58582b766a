"""The questions, such as the budget, that were set when a host was planned. Later reports start from them."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..common.errors import InputError
from ..settings.parsing import Settings, collect_questions
from ..settings.questions import Questions
from .plan import Plan
from .run_folder import HostFolder, RunFolder, now

DOCUMENT = "asked"
# The variable behind each question.
VARIABLES = {
    "threat_model": "sidelab_threat_model",
    "budget": "sidelab_budget",
    "sizing": "sidelab_capacity",
    "since": "sidelab_since",
    "baseline": "sidelab_baseline",
    "negligible_pct": "sidelab_negligible",
}


@dataclass(frozen=True)
class StoredQuestions:
    questions: Questions = field(default_factory=Questions)
    # When each batch of rounds was planned, by its first round. Each batch ends with one look at the results.
    looks: dict[int, str] = field(default_factory=dict)

    def look_of(self, round_number: float) -> str:
        if math.isnan(round_number):
            return ""
        start = max(start for start in self.looks if start <= max(round_number, 1))
        return f"{self.looks[start]} from round {start}"


def remember(folder: HostFolder, settings: Settings, plan: Plan) -> None:
    """Store the questions. Call this before the plan is stored. A resumed run keeps those that it does not set."""
    try:
        earlier = recall(folder)
    except (InputError, LookupError, TypeError, ValueError, AttributeError):
        earlier = StoredQuestions()
    questions = collect_questions(settings).or_else(earlier.questions)
    if settings.since_latest:
        questions = replace(questions, since=find_previous_run(folder, plan))
    stored = {"questions": questions.stored(folder.run.path), "looks": _looks(folder, plan, earlier.looks)}
    folder.write(DOCUMENT, {"planned": now(), **stored})


def recall(folder: HostFolder) -> StoredQuestions:
    """Read the stored questions. Runs of the first release have none."""
    if not folder.has(DOCUMENT):
        return StoredQuestions()
    stored = folder.read(DOCUMENT)
    looks = {int(start): str(planned) for start, planned in stored["looks"].items()}
    return StoredQuestions(Questions.from_stored(stored["questions"], folder.run.path), looks if 1 in looks else {})


def find_previous_run(folder: HostFolder, plan: Plan) -> Path | None:
    """Return the last earlier run with a report and trials that planned one of these workloads on this host."""
    own, dated = folder.run, []
    for report in own.path.parent.glob("*/overhead.json"):
        with suppress(InputError, LookupError):
            dated.append((str(RunFolder(report.parent).header()["created"]), report.parent))
    ours, names = (str(own.header().get("created")), own.path), {workload.name for workload in plan.workloads}
    for _, path in sorted((each for each in dated if each < ours and not each[1].samefile(own.path)), reverse=True):
        with suppress(InputError, LookupError, TypeError):
            theirs = {
                workload["job"]["name"] for workload in RunFolder(path).host(folder.name).read("plan")["workloads"]
            }
            if names & theirs and any(host.proven_trials() for host in RunFolder(path).hosts()):
                return path
    return None


def _looks(folder: HostFolder, plan: Plan, earlier: dict[int, str]) -> dict[int, str]:
    if not (folder.has("plan") and folder.trial_files()):
        return {1: now()}
    before = Plan.read(folder)
    # A higher cap only lets Stein's rule take the rounds that it chose at first.
    asked, was_asked = (each.precision and each.precision.precision_pct for each in (plan, before))
    if earlier and (len(plan.order) > len(before.order) or asked != was_asked):
        return earlier | {len(before.order) + 1: now()}
    return earlier
