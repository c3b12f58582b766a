"""The private folder on a host that holds a run's workload files and spooled results."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import stat
from pathlib import Path

from ..errors import HostError

EVERY_RUN = "*"


class Workspace:
    def __init__(self, parent: str, run: str) -> None:
        self.home = Path(parent).expanduser() / f"sidelab-{os.geteuid()}"
        self.path = self.home if run == EVERY_RUN else self.home / _plain(run)

    def workload(self, key: str) -> Path:
        return self.path / "workloads" / _plain(key)

    def spool(self, trial: str) -> Path:
        return self.path / "spool" / _plain(trial)

    def open(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._check_ownership()
        (self.path / "spool").mkdir(parents=True, exist_ok=True)

    def remove(self) -> bool:
        if not self.path.exists():
            return False
        self._check_ownership()
        shutil.rmtree(self.path)
        with contextlib.suppress(OSError):
            self.home.rmdir()
        return True

    def _check_ownership(self) -> None:
        # Anyone can create names under /var/tmp, and we run what is in there.
        found = self.home.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
            raise HostError(f"{self.home} is not a private folder. Remove it, or set sidelab_work_dir")


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise HostError(f"'{name}' cannot name a folder. Use letters, digits, '.', '-' and '_'")
    return name
