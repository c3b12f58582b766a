"""GRUB's environment block, grubenv, and the names that GRUB's tools have on the host."""

from __future__ import annotations

import re
from pathlib import Path

from .. import files
from ..observe import commands

BLOCK_BYTES = 1024


def read_environment(block: Path) -> dict[str, str]:
    text = files.content(block).decode(errors="surrogateescape")
    if "\nenv_block=" in text and commands.find(name_editenv(block)):
        # Only the tool can read the second block.
        text += "\n" + edit(block, "list")
    pairs = re.findall(r"^([^#=\n][^=\n]*)=((?:\\.|[^\\\n])*)$", text, re.MULTILINE | re.DOTALL)
    return {name: re.sub(r"\\(.)", r"\1", value, flags=re.DOTALL) for name, value in pairs}


def edit(block: Path, *arguments: str) -> str:
    return commands.read_output(name_editenv(block), str(block), *arguments)


def name_editenv(block: Path) -> str:
    names = ["grub-editenv", "grub2-editenv"]
    if block.parent.name != "grub":
        names.reverse()
    return next(filter(commands.find, names), names[0])


def name_mkconfig(block: Path) -> str:
    return "update-grub" if block.parent.name == "grub" else "grub2-mkconfig"
