"""The host's record of what to undo, written before each change."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from . import files


class Journal:
    def __init__(self, root: Path = files.ROOT) -> None:
        self.path = root / "var/lib/sidelab/journal.json"

    def steps(self) -> list[dict[str, str]]:
        if not self.path.exists():
            return []
        steps: list[dict[str, str]] = json.loads(self.path.read_text())["undo"]
        return steps

    def remember(self, action: str, path: Path) -> None:
        """Note an undo step. The first one for a path stands: it knows the original state."""
        steps = self.steps()
        if all(step["path"] != str(path) for step in steps):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            steps.append({"action": action, "path": str(path)})
            files.replace(self.path, json.dumps({"format": 1, "undo": steps}, indent=1).encode())

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.path.parent.rmdir()
