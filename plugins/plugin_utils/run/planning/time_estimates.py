"""How long a host's trials and its restore will take: as timed on its kind of host, or else as assumed."""

import heapq
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, Self, TypedDict

from ....module_utils.records.survey import Survey
from ...store.plan import Plan
from ...workloads.workload import Workload
from ..fleet.timings import Timings
from .digests import digest, digest_hardware

ASSUMED_REBOOT_S = {"physical": 300.0, "virtual": 60.0}
# The time for the calls around a trial's workloads, and for a restore without its reboots.
TRIAL_OVERHEAD_S, CLOSING_S = 2.0, 15.0
# The safety factor on the longest time seen, used when there is a deadline.
MARGIN = 1.3


class Forecast(TypedDict):
    """How long one host's session will take, and what it must wait for."""

    # Hosts of one kind wait for their canary's first round.
    kind: str | None
    seconds: float
    first_round_s: float
    # What `seconds` guesses or leaves out.
    caveats: list[str]
    deadline: float | None
    # For each of its sets of similar hosts: how many may be out of service at once.
    limits: NotRequired[dict[str, int]]


@dataclass(frozen=True)
class TimeEstimate:
    reports_dir: str
    reboot_key: str
    trial_key: str
    # These count until a reboot and a trial have been timed.
    assumed_reboot_s: float
    known_work_s: float
    untimed: list[str]
    # What the restore needs: its reboots, and the time for a flash.
    reboots_back: int
    flash_s: float
    # How many workloads the trials have that this is for. A trial with fewer must not be taken for one of them.
    workloads: int | None = None

    @classmethod
    def estimate(cls, plan: Plan, survey: Survey, reports_dir: Path, timeout_s: float) -> Self:
        kind, lengths = digest_hardware(survey), {each.name: _stated_length(each) for each in plan.workloads}
        work = [each.without_paths() for each in plan.workloads]
        holds_every_boot = bool(plan.service_plan and plan.service_plan.every_boot)
        return cls(
            str(reports_dir),
            reboot_key=kind,
            trial_key=digest(kind, work, plan.reboots, plan.sets_bios),
            assumed_reboot_s=min(
                ASSUMED_REBOOT_S["virtual" if survey["machine"]["hypervisor"] else "physical"], timeout_s
            ),
            known_work_s=TRIAL_OVERHEAD_S + sum(filter(None, lengths.values())),
            untimed=[name for name, seconds in lengths.items() if seconds is None],
            reboots_back=plan.reboots + plan.sets_bios + plan.in_blocks + holds_every_boot,
            flash_s=timeout_s if plan.in_blocks else 0.0,
            workloads=len(work),
        )

    @property
    def reboots(self) -> Timings:
        return Timings(Path(self.reports_dir), self.reboot_key)

    @property
    def trials(self) -> Timings:
        return Timings(Path(self.reports_dir), self.trial_key)

    def usual_s(self, trials: int, flawed_trial_s: float = 0) -> float:
        """Return the usual time for this many trials and the restore.

        A trial in which something failed is not stored as usual. Its time counts if the guess is shorter.
        """
        reboot_s = self.reboots.usual() or self.assumed_reboot_s
        trial_s = self.trials.usual() or max(self._guess(reboot_s), flawed_trial_s)
        return trials * trial_s + self.reboots_back * reboot_s + self.flash_s

    def longest_trial_s(self) -> float:
        return MARGIN * (self.trials.longest() or self._guess(self._longest_reboot_s))

    def longest_way_back_s(self) -> float:
        return CLOSING_S + self.flash_s + MARGIN * self.reboots_back * self._longest_reboot_s

    def caveats(self) -> list[str]:
        if self.trials.seen():
            return []
        guesses = ["a reboot's time is a guess"] if self.reboots_back and not self.reboots.seen() else []
        return [*guesses, *(f"'{name}' is not counted" for name in self.untimed)]

    @property
    def _longest_reboot_s(self) -> float:
        return self.reboots.longest() or self.assumed_reboot_s

    def _guess(self, reboot_s: float) -> float:
        return self.known_work_s + reboot_s * self.reboots_back


def estimate_fleet(sessions: Iterable[Forecast], lanes: int) -> tuple[float, int]:
    """Return the time for all hosts, and the most that are out of service at once.

    `lanes` hosts can run at once, and they start in order. Each also waits for a place among its similar hosts, and for
    its canary's first round.
    """
    free = [0.0] * lanes
    places: dict[str, list[float]] = {}
    cleared: dict[str | None, float] = {}
    started: list[tuple[float, int]] = []
    for session in sessions:
        own = [free, *(places.setdefault(name, [0.0] * limit) for name, limit in session.get("limits", {}).items())]
        start = max(*map(heapq.heappop, own), cleared.get(session["kind"], 0.0))
        if session["kind"]:
            cleared.setdefault(session["kind"], start + session["first_round_s"])
        for heap in own:
            heapq.heappush(heap, start + session["seconds"])
        started += [(start, 1), (start + session["seconds"], -1)]
    most = max(itertools.accumulate(change for _, change in sorted(started)), default=1)
    return max(free), most


def _stated_length(workload: Workload) -> float | None:
    job = workload.job
    try:
        return float(job.env["PARAM_SECONDS"]) * (job.usual_runs + bool(job.profile))
    except (KeyError, ValueError):
        return None
