"""A trial's menu entry: the default one with other options, another kernel or an early initrd."""

from __future__ import annotations

from .. import cmdline, cmdline_masking
from . import grub_script
from .grub_menu import Variables
from .grub_script import INITRD_COMMANDS, LINUX_COMMANDS, Command, Entry, meaning, quote
from .loader import Request

ENTRY_ID = "sidelab-trial"
# These would make a trial's entry, or its failure, outlast the trial.
_LASTING_COMMANDS = ("savedefault", "recordfail")


def expand_variables(entry: Entry, variables: Variables) -> Entry:
    """Expand the variables in an entry's linux and initrd lines. $tuned_params may hold options to drop."""

    def expand_word(word: str) -> Command:
        names = grub_script.list_variables(word)
        if not names or not all(name in variables and not entry.assignments(name) for name in names):
            return [word]
        text = grub_script.expand(meaning(word), variables)
        return [quote(part) for part in ([text] if '"' in word else text.split())]

    loading = (*LINUX_COMMANDS, *INITRD_COMMANDS)
    commands = [[part for word in c for part in expand_word(word)] if c[0] in loading else c for c in entry.commands]
    return Entry(entry.header, commands)


def text(stock: Entry, request: Request, other_kernel: Entry | None, early_initrd: str | None) -> str:
    """Return the text of the trial's menu entry. `early_initrd` is a path in GRUB's syntax."""
    body: list[Command] = []
    for at, command in enumerate(stock.commands):
        if command in stock.linux_commands():
            image = (other_kernel.linux_commands()[0] if other_kernel else command)[1]
            initrds = other_kernel.initrds() if other_kernel else _find_initrds(stock.commands[at + 1 :])
            initrds = [early_initrd, *initrds] if early_initrd else initrds
            # GRUB itself puts double quotes round a word that holds a space.
            added = [quote(token.replace('"', "")) for token in cmdline_masking.mark_added(request.add)]
            body.append([command[0], image, *cmdline.edit(command[2:], request.remove, added, meaning)])
            if initrds and (other_kernel or early_initrd):
                body.append([command[0].replace("linux", "initrd"), *initrds])
        elif command[0] in INITRD_COMMANDS and (other_kernel or early_initrd):
            # A later initrd command would replace ours. A branch may not be empty.
            body.append(["true"])
        elif command[0] not in _LASTING_COMMANDS:
            body.append(command)
    # `boot` returns only if no kernel was loaded. GRUB would then wait in its menu for ever.
    lines = "".join(f"\t{' '.join(command)}\n" for command in [*body, ["boot"], ["reboot"]])
    return f"menuentry 'Sidelab trial (boots once)' --unrestricted --id {ENTRY_ID} {{\n{lines}}}\n"


def _find_initrds(following: list[Command]) -> list[str]:
    """Return the initrds of the kernel that was loaded just before these commands."""
    for command in following:
        if command[0] in INITRD_COMMANDS:
            return command[1:]
        if command[0] in LINUX_COMMANDS:
            break
    return []
