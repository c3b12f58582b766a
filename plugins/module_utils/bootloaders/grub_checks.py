"""Find hazards in GRUB's files: reasons why a host might not boot, or might boot something else."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .. import files
from .grub_entry import ENTRY_ID
from .grub_env import name_editenv, name_mkconfig, read_environment
from .grub_script import Entry, meaning


def check_environment(block: Path, shown: str) -> Iterator[str]:
    variables, unset = read_environment(block), f"{name_editenv(block)} {shown} unset"
    if variables.get("next_entry") not in (None, "", ENTRY_ID):
        yield (
            f"somebody has already chosen '{variables['next_entry']}' for the next boot. "
            f"Reboot first, or run: {unset} next_entry"
        )
    if variables.get("initrdfail") == "1":
        yield f"GRUB thinks that the last boot failed. Run: {unset} initrdfail"
    if variables.get("boot_counter"):
        yield f"GRUB is counting boots, and would soon fall back to an older system. Run: {unset} boot_counter"


def check_script(script: Entry, default: Entry, block: Path) -> Iterator[str]:
    open_to_all = "--unrestricted" in default.header or "y" in script.assignments("unrestricted_menu")
    if _has_password(script, block.parent) and not open_to_all:
        yield "GRUB asks for a password before it boots the default entry. Mark that entry --unrestricted"
    if any(command[0] == "cryptomount" for command in [*script.commands, *default.commands]):
        yield "GRUB asks for a disk passphrase at boot. Put /boot on an unencrypted partition"
    if _menu_waits(script, read_environment(block).get("recordfail") == "1"):
        yield f"GRUB's menu waits for a key. Set GRUB_TIMEOUT to 0 or more and run {name_mkconfig(block)}"
    if not any(c[0] == "source" and meaning(c[-1]).endswith("custom.cfg") for c in script.commands):
        yield f"grub.cfg does not read custom.cfg. Make /etc/grub.d/41_custom executable and run {name_mkconfig(block)}"
    if "enforce" in script.assignments("check_signatures"):
        yield "GRUB reads only signed files, so it would ignore a new entry. Turn check_signatures off"


def _has_password(script: Entry, folder: Path) -> bool:
    """Red Hat's script names a superuser only if user.cfg has a password for it."""
    passwords = [meaning(command[-1]) for command in script.commands if command[0].startswith("password")]
    users = [*filter(None, script.assignments("superusers"))]
    if len(users) == 1 and passwords == ["${GRUB2_PASSWORD}"] and not script.assignments("GRUB2_PASSWORD"):
        return b"GRUB2_PASSWORD" in files.content(folder / "user.cfg")
    return bool(users)


def _menu_waits(script: Entry, failed_last_time: bool) -> bool:
    """Return whether the menu waits for a key. A wait after a failed boot counts only if the last boot failed."""
    condition = ""
    for command in script.commands:
        if command[0] in ("if", "elif", "else", "fi"):
            condition = " ".join(command)
        elif meaning(command[-1]) == "timeout=-1" and (failed_last_time or "recordfail" not in condition):
            return True
    return False
