"""What each host is asked: what the user says now, or else what its run remembers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...settings.questions import Questions
from ..evidence.dataset import Dataset


@dataclass(frozen=True)
class Inquiry:
    told: Questions = field(default_factory=Questions)
    remembered: Mapping[str, Questions] = field(default_factory=dict)
    # For questions that no host remembers.
    defaults: Questions = field(default_factory=Questions)

    @classmethod
    def about(cls, dataset: Dataset, told: Questions, defaults: Questions) -> "Inquiry":
        remembered = {name: dataset.hosts[name].questions for name in sorted(dataset.hosts)}
        # One group's budget must not become that of a group which has none.
        known = dict.fromkeys(name for questions in remembered.values() for name in questions.asked())
        return cls(told, remembered, replace(defaults, **known))

    def for_host(self, host: str) -> Questions:
        return self.told.or_else(self.remembered.get(host, Questions())).or_else(self.defaults)

    def for_all(self) -> list[Questions]:
        return [self.for_host(host) for host in self.remembered] or [self.told.or_else(self.defaults)]

    @property
    def has_budget(self) -> bool:
        return any(questions.budget for questions in self.for_all())

    @property
    def negligible_pct(self) -> float | None:
        """A report has one margin. Where hosts differ, it is the strictest."""
        return min(filter(None, (questions.negligible_pct for questions in self.for_all())), default=None)
