"""Build the menu entries that GRUB's blscfg makes from BLS files, as on the Red Hat family.

A trial copies one of these entries to custom.cfg, and never adds a BLS file. Such a file could become the default,
`early_initrd` would load before its initrds, and it could not reboot if its kernel failed to load.
"""

from __future__ import annotations

from pathlib import PurePosixPath

from . import bls, grub_script
from .grub_menu import Variables
from .grub_script import Command, Entry, quote

# Only GRUB knows the values of these variables, so they are not expanded.
_DEVICES = {"root": "$root", "boot": "$boot"}


def make_entries(files: list[bls.EntryFile], variables: Variables) -> list[Entry]:
    found = sorted(files, key=lambda file: bls.make_sort_key(file.path.stem), reverse=True)
    return [_make_entry(file, variables) for file in found]


def _make_entry(file: bls.EntryFile, variables: Variables) -> Entry:
    def words(text: str) -> Command:
        # blscfg pastes each variable's text into a script, so quotes in it count.
        commands = grub_script.parse(f"line {grub_script.expand(text, variables | _DEVICES)}").commands
        return commands[0][1:]

    kernel = file.first("linux")
    initrds = words(" ".join(file.all("initrd")))
    beside = PurePosixPath(initrds[0] if initrds else kernel).parent
    initrds = [*(str(beside / name) for name in words("$early_initrd")), *initrds]
    commands = [
        ["load_video"],
        ["set", "gfxpayload=keep"],
        ["insmod", "gzio"],
        ["linux", kernel, *words(file.first("options") or "$default_kernelopts")],
    ]
    loaded = {"initrd": initrds, "devicetree": words(file.first("devicetree"))}
    commands += [[command, *paths] for command, paths in loaded.items() if paths]
    title = file.first("title") or kernel
    return Entry(["menuentry", quote(title), *file.all("grub_arg"), "--id", quote(file.path.stem)], commands)
