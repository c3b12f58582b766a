"""Keep a trial's options out of the entries that a kernel or initramfs update writes during the trial.

kernel-install takes an entry's options from /etc/kernel/cmdline or /usr/lib/kernel/cmdline. With neither, it copies
/proc/cmdline, and a trial's options would become permanent. So such a host gets the first file for the run.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from .. import files
from ..journal import Journal
from .changes import Changes
from .disks import Disks

UNPIN = "kernel_install_unpin"
OPTIONS_FILE, VENDORS_FILE = "etc/kernel/cmdline", "usr/lib/kernel/cmdline"
# The options may hold a password.
MODE = 0o600


def hazards(disks: Disks) -> Iterator[str]:
    mount = disks.find_mount(disks.root / OPTIONS_FILE)
    if _copies_running_options(disks.root) and mount and mount.read_only:
        yield (
            f"a kernel update would make a trial's options permanent, and {mount.point} is read-only. "
            f"Put the host's own options in /{OPTIONS_FILE}"
        )


def pin_options(options: Sequence[str], root: Path, changes: Changes) -> None:
    """Write the default entry's `options` to /etc/kernel/cmdline, if the host needs that."""
    if not _copies_running_options(root):
        return
    path, content = (root / OPTIONS_FILE).resolve(), f"{' '.join(options)}\n".encode(errors="surrogateescape")

    def write() -> None:
        # Our copy is deleted only with the journal's folder, so a failed undo can be repeated.
        files.replace(_locate_our_copy(root), content, MODE)
        files.replace(path, content, MODE)

    changes.make_folder(path.parent)
    changes.make(write, UNPIN, path)


def unpin_options(path: Path, root: Path) -> None:
    """Remove the file that `pin_options` made. Keep one that somebody else has written since."""
    if files.content(path) == files.content(_locate_our_copy(root)):
        path.unlink(missing_ok=True)


def _copies_running_options(root: Path) -> bool:
    return not any((root / name).is_file() for name in (OPTIONS_FILE, VENDORS_FILE))


def _locate_our_copy(root: Path) -> Path:
    return Journal(root).path.with_name("kernel-cmdline")
