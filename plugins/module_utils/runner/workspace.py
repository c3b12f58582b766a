"""The private folder on a host that holds a run's workload files and spooled results."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import stat
from pathlib import Path

from .. import files
from ..errors import HostError
from .accounts import Account

EVERY_RUN = "*"


class Workspace:
    def __init__(self, parent: str, run: str) -> None:
        self.home = Path(parent).expanduser() / f"sidelab-{os.geteuid()}"
        self.path = self.home if run == EVERY_RUN else self.home / _check_folder_name(run)

    def workload(self, key: str) -> Path:
        return self.path / "workloads" / _check_folder_name(key)

    def spool(self, trial: str) -> Path:
        return self.path / "spool" / _check_folder_name(trial)

    def open(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._check_ownership()
        self.path.mkdir(mode=0o700, exist_ok=True)
        (self.path / "spool").mkdir(mode=0o700, exist_ok=True)

    def hand_over(self, key: str, account: Account | None) -> None:
        """Make a workload's folder private to its user, who may pass through the folders above."""
        folder = self.workload(key)
        folder.chmod(0o700)
        if account:
            for above in (self.home, self.path, folder.parent):
                above.chmod(0o711)
            for path in [*folder.rglob("*"), folder]:
                os.lchown(path, account.pw_uid, account.pw_gid)

    def alone(self) -> contextlib.AbstractContextManager[None]:
        """Hold a lock that lets only one of this user's runs work at a time."""
        return files.lock_folder(self.home)

    def runs(self) -> list[Path]:
        if not self.path.exists():
            return []
        self._check_ownership()
        return sorted(self.home.iterdir()) if self.path == self.home else [self.path]

    def remove(self) -> bool:
        if not self.path.exists():
            return False
        self._check_ownership()
        remove_tree(self.path)
        with contextlib.suppress(OSError):
            self.home.rmdir()
        return True

    def _check_ownership(self) -> None:
        # Anyone can create names under /var/tmp, and we run what is in there.
        found = self.home.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
            raise HostError(
                f"{self.home} is not a private folder. Remove it, or set sidelab_work_dir", code="not-private"
            )


def remove_tree(path: Path) -> None:
    """Remove a folder. First make its subfolders writable, because builds leave read-only ones behind."""
    if os.geteuid() != 0:
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
    if path.exists():
        shutil.rmtree(path)


def _check_folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise HostError(f"'{name}' cannot name a folder. Use letters, digits, '.', '-' and '_'", code="bad-name")
    return name
