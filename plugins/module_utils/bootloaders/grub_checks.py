"""Reasons why a host under GRUB might not come back, or not as it was."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from .. import cmdline
from ..observe import commands, storage
from .grub import ENTRY_ID, Grub
from .grub_script import Command, has_variable, meaning

WRITABLE_BY_GRUB = ("ext2", "ext3", "ext4", "xfs", "vfat")


def hazards(grub: Grub) -> Iterator[str]:
    yield from _one_shot_flag(grub)
    yield from _prompts(grub)
    if not any(c[0] == "source" and c[-1].endswith("custom.cfg") for c in grub.menu.commands):
        yield "grub.cfg does not read custom.cfg. Make /etc/grub.d/41_custom executable and run update-grub"
    if "enforce" in grub.menu.assignments("check_signatures"):
        yield "GRUB reads only signed files, so it would ignore a new entry. Turn check_signatures off"
    if commands.find("grub-editenv") is None:
        yield "grub-editenv is missing. Install grub-common"


def _one_shot_flag(grub: Grub) -> Iterator[str]:
    inside = "/" + str(grub.block.resolve().relative_to(grub.root.resolve()))
    mount = storage.mount_of(inside, grub.root)
    obstacle: str | None = "an unknown file system"
    if mount:
        plain = mount.filesystem in WRITABLE_BY_GRUB
        obstacle = storage.layer_under(mount, grub.root) if plain else mount.filesystem
        if mount.read_only:
            yield f"{mount.point} is mounted read-only. Mount it read-write"
    if obstacle:
        yield (
            f"/boot/grub/grubenv is on {obstacle}, where GRUB cannot clear the one-shot flag: a config that "
            "fails would boot again and again. Put /boot on a plain partition, or use the per_process preset"
        )
    if not grub.block.is_file() or grub.block.stat().st_size < 1024:
        yield "/boot/grub/grubenv is missing or damaged. Run: grub-editenv /boot/grub/grubenv create"
    if ["save_env", "next_entry"] not in grub.menu.commands:
        yield "grub.cfg has no code that clears the one-shot flag. Run update-grub"
    environment = grub.environment()
    if environment.get("next_entry") not in (None, "", ENTRY_ID):
        yield (
            f"somebody has already chosen '{environment['next_entry']}' for the next boot. "
            "Reboot first, or run: grub-editenv /boot/grub/grubenv unset next_entry"
        )
    if environment.get("initrdfail") == "1":
        yield "GRUB thinks that the last boot failed. Run: grub-editenv /boot/grub/grubenv unset initrdfail"


def _prompts(grub: Grub) -> Iterator[str]:
    entry = grub.default_entry()
    if any(grub.menu.assignments("superusers")) and "--unrestricted" not in entry.header:
        yield "GRUB asks for a password before it boots the default entry. Mark that entry --unrestricted"
    if any(command[0] == "cryptomount" for command in [*grub.menu.commands, *entry.commands]):
        yield "GRUB asks for a disk passphrase at boot. Put /boot on an unencrypted partition"
    if _menu_waits(grub):
        yield "GRUB's menu waits for a key. Set GRUB_TIMEOUT to 0 or more and run update-grub"


def _menu_waits(grub: Grub) -> bool:
    """A wait that applies only after a failed boot counts only if the last boot failed."""
    failed_last_time = grub.environment().get("recordfail") == "1"
    condition = ""
    for command in grub.menu.commands:
        if command[0] in ("if", "elif", "else", "fi"):
            condition = " ".join(command)
        elif meaning(command[-1]) == "timeout=-1" and (failed_last_time or "recordfail" not in condition):
            return True
    return False


def difference_from_default(grub: Grub, running: list[str]) -> str | None:
    """Say how the default entry differs from what is running, if it does."""
    entry = grub.default_entry()
    differences = [_difference(command, running) for command in entry.linux_commands()]
    if not all(differences):
        return None
    return (
        f"GRUB's default entry '{entry.title}' {differences[0]}, so no reboot would bring back what runs now. "
        "Reboot the host once, or correct its default entry"
    )


def other_kernel(grub: Grub, running: list[str]) -> str | None:
    """An update during a run changes the default entry, and with it what a copy would boot."""
    difference = _kernel_difference(grub.default_entry().linux_commands()[0], running)
    return difference and f"GRUB's default entry now {difference}. Start a new run after the host's next reboot"


def _kernel_difference(command: Command, running: list[str]) -> str | None:
    kernel = PurePosixPath(meaning(command[1])).name
    booted = PurePosixPath(cmdline.last_value(running, "BOOT_IMAGE") or "").name
    return None if kernel == booted else f"loads {kernel} while the host runs {booted or 'a kernel from elsewhere'}"


def _difference(command: Command, running: list[str]) -> str | None:
    if difference := _kernel_difference(command, running):
        return difference
    # With bootconfig the kernel puts options of its own before BOOT_IMAGE.
    start = next(at for at, token in enumerate(running) if cmdline.name_of(token) == "BOOT_IMAGE")
    have = [cmdline.canonical(token) for token in running[start + 1 :]]
    want = [None if has_variable(word) else cmdline.canonical(meaning(word)) for word in command[2:]]
    # A variable, such as Ubuntu's $vt_handoff, stands for any tokens or none.
    pattern = "".join("(?:[^\n]*\n)*?" if token is None else re.escape(token) + "\n" for token in want)
    if re.fullmatch(pattern, "".join(f"{token}\n" for token in have)):
        return None
    changes = [f"adds {cmdline.redact(token)}" for token in want if token and token not in have]
    changes += [f"lacks {cmdline.redact(token)}" for token in have if token not in want]
    return " and ".join(changes) or "has its options in another order"
