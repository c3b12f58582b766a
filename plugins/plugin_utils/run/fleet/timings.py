"""How long reboots and trials have lately taken on each kind of host. No result depends on it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ....module_utils import files

# No run can have this name.
FOLDER = ".timings"
KEPT = 20


@dataclass(frozen=True)
class Timings:
    reports_dir: Path
    key: str

    def seen(self) -> list[float]:
        with suppress(ValueError, TypeError):
            return [float(each) for each in json.loads(files.read(self._path) or "[]")]
        return []

    def usual(self) -> float | None:
        return median(seen) if (seen := self.seen()) else None

    def quickest(self) -> float:
        return min(self.seen(), default=0)

    def longest(self) -> float | None:
        return max(self.seen(), default=None)

    def add(self, seconds: float) -> None:
        """Store a timing. If two hosts write at once, one timing is lost, which does no harm."""
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            files.replace(self._path, json.dumps([*self.seen(), round(seconds, 1)][-KEPT:]).encode())

    @property
    def _path(self) -> Path:
        return self.reports_dir / FOLDER / f"{self.key}.json"
