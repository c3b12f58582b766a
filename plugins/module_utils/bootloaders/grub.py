"""GRUB as Debian and Ubuntu lay it out: a copy of the default entry in custom.cfg, booted once."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from .. import cmdline, files
from ..errors import HostError
from ..journal import Journal
from ..observe import commands
from . import grub_script
from .grub_script import Command, Entry, meaning

ENTRY_ID = "sidelab-trial"
BEGIN, END = "### BEGIN sidelab ###", "### END sidelab ###"
# The newline before BEGIN is ours, so that taking the block out leaves the file as it was.
_BLOCK = re.compile(rf"\n?{BEGIN}\n.*?{END}\n".encode(), re.DOTALL)
# These would make a trial's entry, or its failure, outlast the trial.
_LASTING_COMMANDS = ("savedefault", "recordfail")


class Grub:
    name = "grub"

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "boot/grub"
        self.config = self.folder / "grub.cfg"
        self.custom = self.folder / "custom.cfg"
        self.block = self.folder / "grubenv"

    @cached_property
    def menu(self) -> Entry:
        """grub.cfg, followed by the host's own part of custom.cfg."""
        try:
            script = self.config.read_bytes() + b"\n" + _BLOCK.sub(b"", _content(self.custom))
            return grub_script.parse(script.decode(errors="surrogateescape"))
        except PermissionError:
            raise HostError("only root can read GRUB's files. Let the login user use sudo") from None
        except HostError as error:
            raise HostError(f"/boot/grub/grub.cfg cannot be read: {error}. Run update-grub") from None

    def environment(self) -> dict[str, str]:
        lines = _content(self.block).decode(errors="replace").splitlines()
        return {name: value for name, equals, value in (x.partition("=") for x in lines) if equals}

    def default_entry(self) -> Entry:
        defaults = [value for value in self.menu.assignments("default") if "next_entry" not in value]
        default = grub_script.expand(defaults[-1], self.environment()) if defaults else "0"
        entry = grub_script.select(self.menu, default)
        if entry is None or not entry.linux_commands():
            title = f"'{entry.title}'" if entry else f"'{default}'"
            raise HostError(
                f"GRUB's default entry {title} does not load Linux directly. "
                "Point GRUB_DEFAULT at the running kernel and run update-grub"
            )
        return entry

    def arm(self, remove: Collection[str], add: Sequence[str], journal: Journal, dry_run: bool) -> bool:
        """Write the entry and have the next boot, and only that one, take it."""
        block = f"\n{BEGIN}\n{self.entry_text(remove, add)}{END}\n".encode(errors="surrogateescape")
        present = _content(self.custom)
        wanted = _BLOCK.sub(b"", present) + block
        next_entry = self.environment().get("next_entry")
        changed = wanted != present or next_entry != ENTRY_ID
        if changed and not dry_run:
            journal.remember("grub_drop_entry" if self.custom.exists() else "grub_drop_file", self.custom)
            journal.remember("grub_unset_flag" if next_entry is None else "grub_blank_flag", self.block)
            # As private as grub.cfg, whose arguments it repeats.
            files.replace(self.custom, wanted, self.config.stat().st_mode & 0o666)
            commands.output_of("grub-editenv", str(self.block), "set", f"next_entry={ENTRY_ID}")
            # GRUB does not replay the file system's journal.
            os.sync()
        return changed

    def entry_text(self, remove: Collection[str], add: Sequence[str]) -> str:
        stock = self.default_entry()
        loading = stock.linux_commands()
        body = [
            _edit_linux(command, remove, add) if command in loading else command
            for command in stock.commands
            if command[0] not in _LASTING_COMMANDS
        ]
        # `boot` returns only if no kernel was loaded. GRUB would then wait in its menu for good.
        lines = "".join(f"\t{' '.join(command)}\n" for command in [*body, ["boot"], ["reboot"]])
        return f"menuentry 'Sidelab trial (boots once)' --unrestricted --id {ENTRY_ID} {{\n{lines}}}\n"

    def leftovers(self) -> list[str]:
        found = ["an entry in /boot/grub/custom.cfg"] if _BLOCK.search(_content(self.custom)) else []
        if self.environment().get("next_entry") == ENTRY_ID:
            found.append("next_entry in /boot/grub/grubenv")
        return found


def undo(action: str, path: Path) -> None:
    """Carry out one of the journal's steps. Each may be repeated, and spares what others have added."""
    if action in ("grub_drop_entry", "grub_drop_file"):
        present = _content(path)
        remaining = _BLOCK.sub(b"", present)
        if action == "grub_drop_file" and not remaining:
            path.unlink(missing_ok=True)
        elif remaining != present:
            files.replace(path, remaining)
    elif re.search(rf"^next_entry=({ENTRY_ID})?$".encode(), _content(path), re.MULTILINE):
        change = ("unset", "next_entry") if action == "grub_unset_flag" else ("set", "next_entry=")
        commands.output_of("grub-editenv", str(path), *change)


def _edit_linux(command: Command, remove: Collection[str], add: Sequence[str]) -> Command:
    # GRUB itself puts double quotes round a word that holds a space.
    words = [grub_script.quote(token.replace('"', "")) for token in add]
    return [*command[:2], *cmdline.edit(command[2:], remove, words, meaning)]


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
