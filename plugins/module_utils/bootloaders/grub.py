"""GRUB, in any distribution's layout: a copy of the default entry in custom.cfg, booted once."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from .. import cmdline, files
from ..errors import HostError
from ..observe import state
from . import (
    bls,
    grub_bls,
    grub_checks,
    grub_entry,
    grub_env,
    grub_flags,
    grub_initrdless,
    grub_menu,
    grub_script,
    images,
    kernel_install,
    raid,
)
from .changes import INITRD_NAME, Changes
from .disks import Disks
from .grub_flags import NextEntry
from .grub_own_flag import OwnFlag
from .grub_script import Entry, has_variable, meaning, quote
from .loader import NO_BOOT_NEEDED, Loader, Request, Target

DROP_ENTRY, DROP_CUSTOM_FILE = "grub_drop_entry", "grub_drop_file"
BEGIN, END = "### BEGIN sidelab ###", "### END sidelab ###"
# The newline before BEGIN is ours, so that taking the block out leaves the file as it was.
_BLOCK = re.compile(rf"\n?{BEGIN}\n.*?{END}\n".encode(), re.DOTALL)
_DEVICE = re.compile(r"^\(.*?\)")


class Grub(Loader):
    title = "GRUB"

    def __init__(self, disks: Disks, folder: Path, boot: Path, flag: OwnFlag | None = None) -> None:
        """`folder` holds grub.cfg, and `boot` the kernels."""
        self.disks, self.folder, self.boot = disks, folder, boot
        self.config = folder / "grub.cfg"
        self.custom = folder / "custom.cfg"
        self.block = folder / "grubenv"
        self._given_flag = flag

    @cached_property
    def script(self) -> Entry:
        """Parse grub.cfg, followed by the host's own part of custom.cfg."""
        try:
            script = self.config.read_bytes() + b"\n" + _BLOCK.sub(b"", files.content(self.custom))
            return grub_script.parse(script.decode(errors="surrogateescape"))
        except HostError as error:
            shown, tool = self.disks.describe_path(self.config), grub_env.name_mkconfig(self.block)
            raise HostError(f"{shown} cannot be read: {error}. Make it anew with {tool}", code=error.code) from None

    @cached_property
    def menu(self) -> grub_menu.Menu:
        def blscfg(variables: grub_menu.Variables) -> list[Entry]:
            return grub_bls.make_entries(self._read_entry_files(variables), variables)

        return grub_menu.evaluate(self.script, grub_env.read_environment(self.block), blscfg)

    @cached_property
    def flag(self) -> NextEntry | OwnFlag:
        return self._given_flag or grub_flags.choose(self.block, self.disks)

    def default_entry(self) -> Entry:
        default = self.menu.variables.get("default") or "0"
        entry = grub_script.select(self.menu.top, default)
        if entry and any(re.search(r"\b(multiboot2?|xen_loader|xen_hypervisor)\b", c[0]) for c in entry.commands):
            raise HostError(
                f"GRUB's default entry '{entry.title}' starts a hypervisor such as Xen, whose own mitigations "
                f"Sidelab cannot set or prove. {NO_BOOT_NEEDED}",
                code="unsupported-loader",
            )
        if entry is None or not entry.linux_commands():
            raise HostError(
                f"GRUB's default entry '{entry.title if entry else default}' does not load Linux directly. "
                f"Point GRUB_DEFAULT at the running kernel and run {grub_env.name_mkconfig(self.block)}",
                code="not-linux",
            )
        return grub_entry.expand_variables(entry, self.menu.variables)

    def read_default(self) -> list[Target]:
        entry = self.default_entry()
        targets = []
        for _, image, *words in entry.linux_commands():
            found = self._locate(image)
            options = [None if has_variable(word) else meaning(word) for word in words]
            targets.append(
                Target(entry.title, _strip_device(image).name, images.read_release(found) if found else "", options)
            )
        return targets

    def read_one_shot(self) -> str | None:
        return grub_env.read_environment(self.block).get("next_entry") or None

    def read_release(self, default: str) -> str:
        """Return the release that GRUB would boot if its variable `default` had this value."""
        return self._read_entry_release(grub_script.select(self.menu.top, default or "0"))

    def name_entry(self, release: str) -> str:
        """Return a value for `default` that goes on meaning this kernel when others are installed."""
        for path in self.menu.top.list_paths():
            if self._read_entry_release(path[-1]) == release and any(release in name for name in path[-1].names):
                # Versions of blscfg differ in the ids that they give.
                names = [
                    each.title if self.has_entry_files else min(each.names - {each.title}, default=each.title)
                    for each in path
                ]
                return ">".join(name.replace(">", ">>") for name in names)
        raise HostError(
            f"GRUB's menu has no entry that is named after the kernel {release}. "
            f"Make it anew with {grub_env.name_mkconfig(self.block)}",
            code="no-such-kernel",
        )

    def read_entry_files(self) -> list[bls.EntryFile]:
        return self._read_entry_files(self.menu.variables)

    def read_running(self) -> tuple[str, list[str]]:
        tokens = state.running_tokens(self.disks.root)
        # With bootconfig the kernel puts options of its own before BOOT_IMAGE.
        start = next((at for at, token in enumerate(tokens) if cmdline.parse_name(token) == "BOOT_IMAGE"), -1)
        return _strip_device(cmdline.last_value(tokens, "BOOT_IMAGE") or "").name, tokens[start + 1 :]

    def lists_running_kernel(self) -> bool:
        booted = _strip_device(cmdline.last_value(state.running_tokens(self.disks.root), "BOOT_IMAGE") or "")
        return any(_strip_device(c[1]) == booted for entry in self.menu.top.leaves() for c in entry.linux_commands())

    def find_hazards(self) -> Iterator[str]:
        yield from self.flag.find_hazards(self.script)
        yield from raid.find_hazards([self.folder, self.boot, *self.boot.glob("efi/EFI")], self.disks)
        yield from self.disks.check_writable(self.folder)
        yield from grub_checks.check_environment(self.block, self.disks.describe_path(self.block))
        yield from grub_checks.check_script(self.script, self.default_entry(), self.block)
        if self.has_entry_files:
            yield from kernel_install.hazards(self.disks)

    def list_kernels(self) -> list[str]:
        return list(self._kernel_entries)

    def arm(self, request: Request, changes: Changes) -> None:
        if self.has_entry_files:
            # GRUB puts double quotes round a word that holds a space.
            options = [f'"{each}"' if " " in each else each for each in self.read_default()[0].known_options]
            kernel_install.pin_options(options, self.disks.root, changes)
        self.write_entry(request, changes)
        self.flag.set(changes)

    def write_entry(self, request: Request, changes: Changes) -> None:
        stock, early = self.default_entry(), None
        if request.early_initrd is not None:
            # Put the initrd beside the kernel. GRUB's path to it is then known on any partition or subvolume.
            image = stock.linux_commands()[0][1]
            found = self._locate(image)
            if found is None:
                raise HostError(f"GRUB loads {meaning(image)}, which is not in /boot. Mount /boot", code="missing-file")
            changes.write_initrd(found.parent, request.early_initrd)
            early = "".join(_DEVICE.findall(meaning(image))) + quote(str(_strip_device(image).with_name(INITRD_NAME)))
        stock, request = grub_initrdless.choose_attempt(stock, request, state.running_tokens(self.disks.root))
        other = self._kernel_entries[request.kernel] if request.kernel else None
        text = grub_entry.text(stock, request, other, early) + self.flag.script()
        block = f"\n{BEGIN}\n{text}{END}\n".encode(errors="surrogateescape")
        changes.write(
            self.custom,
            _BLOCK.sub(b"", files.content(self.custom)) + block,
            # Use the mode of grub.cfg, because the entry repeats that file's kernel options.
            self.config.stat().st_mode & 0o666,
            DROP_ENTRY if self.custom.exists() else DROP_CUSTOM_FILE,
        )

    def find_leftovers(self) -> list[str]:
        found = (
            [f"an entry in {self.disks.describe_path(self.custom)}"]
            if _BLOCK.search(files.content(self.custom))
            else []
        )
        return [*found, *map(self.disks.describe_path, self.boot.glob(INITRD_NAME)), *self.flag.find_leftovers()]

    @property
    def has_entry_files(self) -> bool:
        """Return whether the menu comes from BLS files, which kernel-install writes on the Red Hat family."""
        return any(command[0] == "blscfg" for command in self.script.commands)

    @cached_property
    def _kernel_entries(self) -> dict[str, Entry]:
        """Map each installed kernel to the first entry that loads it and whose files all exist."""
        found: dict[str, Entry] = {}
        for listed in [self.default_entry(), *self.menu.top.leaves()]:
            entry = grub_entry.expand_variables(listed, self.menu.variables)
            image = self._locate(entry.linux_commands()[0][1]) if entry.linux_commands() else None
            whole = all(has_variable(initrd) or self._locate(initrd) for initrd in entry.initrds())
            if image and whole and images.is_installed(image, self.disks.root):
                found.setdefault(images.read_release(image), entry)
        return found

    def _read_entry_files(self, variables: grub_menu.Variables) -> list[bls.EntryFile]:
        folder = self._locate(variables.get("blsdir") or "/loader/entries")
        return [file for file in bls.read_entry_files(folder) if file.first("linux")] if folder else []

    def _read_entry_release(self, entry: Entry | None) -> str:
        loading = grub_entry.expand_variables(entry, self.menu.variables).linux_commands() if entry else []
        image = self._locate(loading[0][1]) if loading else None
        return images.read_release(image) if image else ""

    def _locate(self, word: str) -> Path | None:
        """Find a file by GRUB's path. That starts at the top of a file system, which is /boot or a folder above it."""
        parts = _strip_device(word).parts[1:]
        paths = (self.boot.joinpath(*parts[skipped:]) for skipped in range(len(parts)))
        return next((path for path in paths if path.exists()), None)


def drop_entry(action: str, custom: Path) -> None:
    """Remove our entry from custom.cfg, and keep what others have added."""
    present = files.content(custom)
    remaining = _BLOCK.sub(b"", present)
    if action == DROP_CUSTOM_FILE and not remaining:
        custom.unlink(missing_ok=True)
    elif remaining != present:
        files.replace(custom, remaining)


def _strip_device(word: str) -> PurePosixPath:
    """Return a file's path without a leading device such as (hd0,gpt2)."""
    return PurePosixPath(_DEVICE.sub("", meaning(word)))
