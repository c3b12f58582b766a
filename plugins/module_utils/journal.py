"""The host's record of what to undo, written before each change."""

from __future__ import annotations

import json
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from . import files


class Journal:
    def __init__(self, root: Path = files.ROOT) -> None:
        self.path = root / "var/lib/sidelab/journal.json"
        # Root's copy of the host code, during the host's session.
        self.code = self.path.with_name("code")
        # Tells the watchdog which lock to watch, on four lines: the lease, the lock's owner, its path and its holder.
        self.lease = self.path.with_name("lease")

    def lock(self) -> AbstractContextManager[None]:
        """Keep the watchdog and an operation from changing the host's boot at the same time."""
        # The journal's own folder comes and goes, so lock the one above it.
        return files.lock_folder(self.path.parents[1])

    def steps(self) -> list[dict[str, str]]:
        steps: list[dict[str, str]] = self._read()["undo"]
        return steps

    def remember(self, action: str, path: Path, volume: str | None = None) -> None:
        """Record an undo step. Keep only the first one for each path, because it describes the original state.

        `volume` is the UUID of a file system that the host does not keep mounted. The path is then relative to that.
        """
        steps = self.steps()
        if all((step["path"], step.get("volume")) != (str(path), volume) for step in steps):
            step = {"action": action, "path": str(path), **({"volume": volume} if volume else {})}
            self._update(undo=[*steps, step])

    def keep_only(self, steps: list[dict[str, str]]) -> None:
        self._update(undo=steps)

    def lease_lines(self) -> list[str]:
        return (files.read(self.lease) or "").splitlines()

    def stock_kernel(self) -> str | None:
        """Return the kernel that the default entry loaded when the host was last armed from its stock boot."""
        kernel: str | None = self._read().get("stock_kernel")
        return kernel

    def remember_stock_kernel(self, kernel: str) -> None:
        if kernel != self.stock_kernel():
            self._update(stock_kernel=kernel)

    def drop_code(self) -> None:
        shutil.rmtree(self.code, ignore_errors=True)

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
        # Remove the whole folder, with any temporary files. While it exists, the host counts as changed.
        shutil.rmtree(self.path.parent, ignore_errors=True)

    def _read(self) -> dict[str, Any]:
        return json.loads(self.path.read_text()) if self.path.exists() else {"format": 1, "undo": []}

    def _update(self, **changes: object) -> None:
        content = json.dumps({**self._read(), **changes}, indent=1).encode()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(self.path, content)
