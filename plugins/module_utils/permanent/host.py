"""What the controller can ask about a host's permanent boot settings: read them, and change them."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import cmdline_masking
from ..bootloaders import detect, one_shot, proxmox, stock
from ..errors import HostError
from ..files import ROOT, read
from . import record
from .change import Change, describe_change
from .parts import Wanted, select, subtract

if TYPE_CHECKING:
    from ..records.permanent import Facts


def inspect(wanted: Wanted, pins_kernel: bool, root: Path = ROOT) -> Facts:
    """Compare the next boot with what is wanted, and work out the change. This writes nothing."""
    earlier = record.read(root)
    with one_shot.open_loader(root, writable=False) as (loader, disks):
        default = loader.read_default()[0]
        named = select(default.known_options, wanted.remove)
        kexec = "a kexec kernel" if read(root / "sys/kernel/kexec_loaded") == "1" else None
        facts: Facts = {
            "applied": {"wanted": earlier.wanted._asdict(), "notes": earlier.notes} if earlier else None,
            "kernel": default.release,
            "lacks": subtract(wanted.add, named),
            "has": cmdline_masking.hide(subtract(named, wanted.add)),
            "one_shot": loader.read_one_shot() or read(root / proxmox.NEXT_BOOT_PIN) or kexec,
            "unlike_running": stock.describe_difference(loader, wanted.remove, wanted.kernel is None),
            "change": None,
            "obstacle": None,
        }
        try:
            change = Change(loader, disks, wanted, pins_kernel)
        except HostError as error:
            return {**facts, "obstacle": str(error)}
        remove, add = change.list_taken_back()
        facts["change"] = {
            "diffs": change.list_diffs(),
            "taken_back": {"remove": remove, "add": add},
            "kernel": change.expect_kernel(),
            "effect": change.describe_effect(),
            "pending": change.find_pending(),
            "regenerates_with": " ".join(change.writer.regenerates_with),
        }
        if surprise := change.find_surprise():
            facts["obstacle"] = _explain_surprise(surprise, change)
        return facts


def write(wanted: Wanted, pins_kernel: bool, notes: dict[str, Any] | None, root: Path = ROOT) -> None:
    """Change the default entry. If it does not come out as a trial would boot it, put everything back and raise.

    Without `notes`, the record is removed: the settings are then the host's own.
    """
    with one_shot.open_loader(root, writable=True) as (loader, disks):
        change = Change(loader, disks, wanted, pins_kernel)
        if surprise := change.find_surprise():
            raise HostError(_explain_surprise(surprise, change), code="not-as-tried")
        made = change.make_record((change.record.notes if change.record else {}) if notes is None else notes)
        # These read the present settings, so they come before the writing.
        release, options = change.expect_kernel(), change.expect_options()
        record.write(made, root)
        try:
            change.write()
            default = detect.loader(disks).read_default()[0]
            if surprise := describe_change(release, default.release, options, default.known_options, wanted.add):
                raise HostError(
                    f"its default entry came out otherwise than tried: it would {surprise}", code="not-as-tried"
                )
        except (HostError, OSError):
            change.undo()
            raise
        finally:
            # Boot loaders do not replay a file system's journal.
            os.sync()
        if notes is None:
            record.write(None, root)


def note(notes: dict[str, Any], root: Path = ROOT) -> None:
    if found := record.read(root):
        record.write(replace(found, notes=found.notes | notes), root)


def _explain_surprise(surprise: str, change: Change) -> str:
    if change.find_pending():
        tool = " ".join(change.writer.regenerates_with)
        return (
            f"its default entry would also {surprise}, because its boot settings were edited and {tool} has not run "
            f"since. Undo that edit, or run {tool} and reboot"
        )
    if later := change.writer.list_later_files():
        return (
            f"its default entry would also {surprise}, because GRUB reads {' and '.join(later)} after Sidelab's file. "
            "Give that file a name that sorts before zz-sidelab.cfg"
        )
    return (
        f"its default entry would also {surprise}, because something outside its usual boot settings decides that, "
        "such as a TuneD profile. Change it there, and reboot"
    )
