"""The questions for each host, such as its budget. The user's overrides win over those stored with the run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...settings.questions import Questions
from ..evidence.dataset import Dataset


@dataclass(frozen=True)
class Inquiry:
    overrides: Questions
    stored: Mapping[str, Questions]
    # These apply only to questions that no host has stored.
    defaults: Questions

    @classmethod
    def about(cls, dataset: Dataset, overrides: Questions, defaults: Questions) -> "Inquiry":
        stored = {name: dataset.hosts[name].questions for name in sorted(dataset.hosts)}
        # One group's budget must not become that of a group which has none.
        known = dict.fromkeys(name for questions in stored.values() for name in questions.asked())
        return cls(overrides, stored, replace(defaults, **known))

    def for_host(self, host: str) -> Questions:
        return self.overrides.or_else(self.stored.get(host, Questions())).or_else(self.defaults)

    def for_all(self) -> list[Questions]:
        return [self.for_host(host) for host in self.stored] or [self.overrides.or_else(self.defaults)]

    @property
    def has_budget(self) -> bool:
        return any(questions.budget for questions in self.for_all())

    @property
    def negligible_pct(self) -> float | None:
        """Return the smallest margin of any host, because a report has only one."""
        return min(filter(None, (questions.negligible_pct for questions in self.for_all())), default=None)
