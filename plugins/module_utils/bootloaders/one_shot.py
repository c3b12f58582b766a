"""Use the host's boot loader for one boot."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .. import cmdline, cmdline_masking, guards, run_time
from ..errors import HostError
from ..files import ROOT, read
from ..journal import Journal
from ..lifecycle import Undone
from ..observe import commands, encryption, machine, state, storage
from . import detect, grub, grub_flags, grub_own_flag, images, kernel_install, proxmox, stock, systemd_boot
from .changes import DROP_FILE, DROP_FOLDER, DROP_INITRD, SPARE_BYTES, Changes
from .disks import USUAL_PLACES, Disks
from .loader import Loader, Request

if TYPE_CHECKING:
    from ..records.survey import Hazard, RebootFacts

PANIC_REBOOT = "panic=10"
# Left alone, dracut waits for a missing disk for ever, and then opens a shell.
DRACUT_REBOOT = ("rd.shell=0", "rd.emergency=reboot", "rd.timeout=300")


def inspect(root: Path = ROOT) -> RebootFacts:
    """Return all that the plan must know before it lets this host reboot. Needs root."""
    found: RebootFacts = {"hazards": [], "not_default": None, "leftovers": [], "kernels": []}
    try:
        with open_loader(root, writable=False) as (loader, _):
            found["leftovers"] = loader.find_leftovers()
            found["hazards"] = _hazards(loader, root)
            found["not_default"] = stock.difference_from_default(loader, root)
            found["kernels"] = loader.list_kernels()
            if unlisted := sorted(images.list_installed(root) - {*found["kernels"]}):
                found["unlisted_kernels"] = unlisted
            found["unified_kernels"] = loader.list_unified_kernels()
            found["fixed_options"] = cmdline_masking.hide(loader.list_fixed_options())
        if sealed := [h for h in encryption.hazards(root, other_kernel=True) if h not in found["hazards"]]:
            found["against_other_kernels"] = sealed[0]["message"]
    except HostError as error:
        found["hazards"].append({"kind": "loader", "message": str(error)})
    if Journal(root).path.exists():
        found["leftovers"].append("/var/lib/sidelab/journal.json")
    found["fallback_options"] = fallback_options(state.running_tokens(root), root)
    return found


def touched(root: Path = ROOT) -> bool:
    """Tell whether there is anything to restore. Needs no root."""
    return needs_reboot(root) or os.path.exists(Journal(root).path.parent)


def needs_reboot(root: Path = ROOT) -> bool:
    """Tell whether this boot is a trial's, or has kept services off."""
    return stock.in_trial_boot(root) or (root / guards.HELD_BOOT).exists()


def fallback_options(tokens: Sequence[str], root: Path) -> list[str]:
    """Return the options that make a failed boot reset the machine, unless the host has them."""
    wanted = [] if cmdline.last_value(tokens, "panic") not in (None, "0") else [PANIC_REBOOT]
    return [*wanted, *DRACUT_REBOOT] if (root / "usr/bin/dracut").exists() else wanted


def arm(
    remove: Collection[str],
    add: Sequence[str],
    unlocks_itself: bool,
    dry_run: bool,
    root: Path = ROOT,
    kernel: str | None = None,
    early_initrd: str | Path | None = None,
) -> bool:
    """Arm a changed copy of the default entry, for the next boot only. Return whether anything changed."""
    with open_loader(root, writable=not dry_run) as (loader, disks):
        default = loader.read_default()[0]
        _refuse_hazards(loader, unlocks_itself, kernel not in (None, default.release), root)
        if kernel is not None and kernel not in loader.list_kernels():
            raise HostError(
                f"{loader.title} cannot boot the kernel {kernel}. It has: {', '.join(loader.list_kernels())}",
                code="no-such-kernel",
            )
        options = cmdline.edit(default.known_options, remove, add)
        early = _early_initrd(Path(early_initrd), kernel or default.release, dry_run, root) if early_initrd else None
        changes = Changes(disks, dry_run)
        loader.arm(Request(remove, [*add, *fallback_options(options, root)], kernel, early), changes)
        changes.drop_earlier_initrds()
        if not dry_run:
            Journal(root).remember_stock_kernel(default.kernel)
            # Boot loaders do not replay a file system's journal.
            os.sync()
        return changes.made


def undo(keep_guards: bool = False, root: Path = ROOT) -> Undone:
    """Undo all that a run has changed. A failure is returned, not raised, so that the reboot to stock still happens."""
    problems = []
    for undo_part in (partial(run_time.restore_all, False, root), partial(restore, False, root, keep_guards)):
        try:
            undo_part()
        except (HostError, OSError) as error:
            problems.append(str(error))
    return Undone(needs_reboot(root), "; ".join(problems) or None)


def restore(dry_run: bool, root: Path = ROOT, keep_guards: bool = False) -> bool:
    """Undo whatever the journal lists, last change first. It is safe to call this again."""
    journal = Journal(root)
    steps = journal.steps()
    if dry_run:
        return bool(steps)
    # On a full disk, this makes the room that rewriting a boot file takes.
    if journal.code.exists() and shutil.disk_usage(journal.code).free < SPARE_BYTES:
        journal.drop_code()
    failures = []
    with _boot_files(root, writable=True) as disks:
        for step in (step for step in reversed(steps) if step["action"] not in guards.ACTIONS):
            # One lost disk must not leave the others armed.
            try:
                _undo(step["action"], disks.from_journal_path(step["path"], step.get("volume")), disks)
            except (HostError, OSError) as error:
                failures.append(str(error))
    if failures:
        os.sync()
        # An entry may still be armed, so the guards stay.
        raise HostError("; ".join(dict.fromkeys(failures)), code="undo-failed")
    guarding = [step for step in steps if step["action"] in guards.ACTIONS]
    if keep_guards and guarding:
        journal.keep_only(guarding)
    else:
        for step in reversed(guarding):
            guards.undo(step["action"], Path(step["path"]))
        journal.close()
    if steps:
        os.sync()
    return bool(steps)


@contextmanager
def _boot_files(root: Path, writable: bool) -> Iterator[Disks]:
    with Disks(root, writable) as disks:
        # The plan saw them writable, but each boot mounts them as fstab says.
        if writable and root == ROOT and Journal().path.exists():
            for point in filter(None, map(storage.read_only_mount_at, USUAL_PLACES)):
                with suppress(HostError):
                    commands.read_output("mount", "-o", "remount,rw", point)
                    disks.callback(_remount_read_only, point)
        yield disks


def _remount_read_only(point: str) -> None:
    with suppress(HostError):
        commands.read_output("mount", "-o", "remount,ro", point)


@contextmanager
def open_loader(root: Path, writable: bool) -> Iterator[tuple[Loader, Disks]]:
    try:
        with _boot_files(root, writable) as disks:
            yield detect.loader(disks), disks
    except PermissionError:
        if os.geteuid() == 0:
            raise
        raise HostError(
            "only root can use the boot loader's files. Let the login user use sudo", code="needs-root"
        ) from None


def _hazards(loader: Loader, root: Path, other_kernel: bool = False) -> list[Hazard]:
    messages = [*dict.fromkeys(loader.find_hazards()), *proxmox.hazards(root)]
    if "LOAD_KEXEC=true" in (read(root / "etc/default/kexec") or "").replace('"', "").split():
        messages.append(f"a reboot would kexec past {loader.title}. Set LOAD_KEXEC=false in /etc/default/kexec")
    if read(root / "sys/kernel/kexec_loaded") == "1":
        messages.append(f"a kexec kernel is loaded, so a reboot could skip {loader.title}. Run: kexec -u")
    of_disks = encryption.hazards(root, other_kernel=other_kernel)
    of_loader: list[Hazard] = [{"kind": "loader", "message": message} for message in messages]
    return of_loader + of_disks


def _refuse_hazards(loader: Loader, unlocks_itself: bool, other_kernel: bool, root: Path) -> None:
    found = _hazards(loader, root, other_kernel)
    blocking = [h["message"] for h in found if not (unlocks_itself and h["kind"] == "passphrase")]
    # A container sees its host's command line, which says nothing of its own /boot.
    if not blocking and not machine.in_container(root):
        blocking += filter(None, [stock.changed_kernel(loader, root)])
    if blocking:
        raise HostError("; ".join(blocking), code="boot-hazard")


def _early_initrd(path: Path, kernel: str, dry_run: bool, root: Path) -> bytes:
    if images.has_built_in_microcode(kernel, root):
        raise HostError(
            f"the kernel {kernel} has microcode built in, which it loads ahead of any early initrd. "
            "Use a kernel without CONFIG_EXTRA_FIRMWARE",
            code="built-in-microcode",
        )
    # In a dry run, whatever was to bring the file has not run either.
    return b"" if dry_run and not path.exists() else images.early_initrd(path)


def _undo(action: str, path: Path, disks: Disks) -> None:
    if action in (DROP_FILE, DROP_INITRD):
        path.unlink(missing_ok=True)
    elif action == DROP_FOLDER:
        # Somebody else may have put a file there since.
        with suppress(OSError):
            path.rmdir()
    elif action in (grub.DROP_ENTRY, grub.DROP_CUSTOM_FILE):
        grub.drop_entry(action, path)
    elif action in (grub_flags.UNSET_FLAG, grub_flags.BLANK_FLAG):
        grub_flags.undo(action, path)
    elif action == grub_own_flag.ERASE_FLAG:
        grub_own_flag.erase(path, disks)
    elif action == systemd_boot.DROP_ONE_SHOT:
        systemd_boot.drop_one_shot(path)
    elif action == kernel_install.UNPIN:
        kernel_install.unpin_options(path, disks.root)
    else:
        raise HostError(
            f"the journal has a step '{action}' from a newer Sidelab. Restore the host with that one",
            code="unknown-format",
        )
