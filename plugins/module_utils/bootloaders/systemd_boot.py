"""systemd-boot: one more entry file, named in an EFI variable that the loader deletes as it reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from .. import cmdline, cmdline_masking
from ..errors import HostError
from ..files import read
from ..observe import state
from . import bls, efi, images, kernel_install, systemd_entry
from .bls import EntryFile, make_sort_key
from .changes import INITRD_NAME, Changes
from .disks import XBOOTLDR, Disks
from .loader import NO_BOOT_NEEDED, Loader, Request, Target
from .systemd_entry import MenuEntry

# With no sort key and a leading dash it sorts after every other entry, and so never becomes the default.
ENTRY_ID = "-sidelab-trial.conf"
NO_EARLY_INITRD = (
    "its kernel is a unified kernel image, which takes no other initrd, so it cannot load a microcode file. "
    "Compare `microcode: firmware` with stock, or install the kernel as a plain entry"
)
DROP_ONE_SHOT = "systemd_boot_drop_one_shot"
# The versions from which that order holds, and from which `sort-key` counts.
DASH_SORTS_LAST, READS_SORT_KEY = 248, 251


class SystemdBoot(Loader):
    title = "systemd-boot"

    def __init__(self, disks: Disks) -> None:
        self._disks, self._root = disks, disks.root
        self._one_shot = efi.variable(disks.root, "LoaderEntryOneShot")
        version = re.search(r"\d+", self._read_variable("LoaderInfo"))
        self._version = int(version[0]) if version else 0

    def find_hazards(self) -> Iterator[str]:
        entry = self.default_entry
        if not entry.takes_options:
            yield (
                f"Secure Boot is on, and its default entry {entry.id} is a unified kernel image with its options "
                "signed into it, so it would ignore a trial's options. Turn Secure Boot off on the hosts that you "
                f"measure, or sign an image without built-in options and give them in an entry file. {NO_BOOT_NEEDED}"
            )
        yield from self._disks.check_writable(entry.path)
        yield from self._disks.check_writable(self._one_shot)
        yield from kernel_install.hazards(self._disks)
        if efi.read_text(self._one_shot) not in ("", ENTRY_ID):
            yield (
                f"somebody has already chosen '{efi.read_text(self._one_shot)}' for the next boot. "
                "Reboot first, or run: bootctl set-oneshot ''"
            )
        if (self._read_variable("LoaderConfigTimeout") or self._settings.last("timeout")) in (
            "menu-force",
            "4294967295",
        ):
            yield "systemd-boot's menu waits for a key. Run: bootctl set-timeout 3"
        sure_from = READS_SORT_KEY if any(each.is_unified for each in self.entries) else DASH_SORTS_LAST
        if self._version < sure_from and not self._find_named_default():
            yield "systemd-boot has no default set, and its choice is uncertain. Run: bootctl set-default @current"
        if self._version < DASH_SORTS_LAST and any(fnmatchcase(ENTRY_ID, p) for p in self._list_default_patterns()):
            yield (
                "systemd-boot's default pattern would match a trial's entry. Name one entry as `default` in "
                f"loader.conf, or install systemd-boot {DASH_SORTS_LAST} or newer and reboot"
            )
        if entry.tries_left is not None:
            yield "systemd-boot still counts the default entry's boots. Run: /usr/lib/systemd/systemd-bless-boot good"

    def read_default(self) -> list[Target]:
        entry = self.default_entry
        release = images.read_release(entry.program)
        return [Target(entry.id, release, release, [*entry.list_options(), *entry.list_appended_options()])]

    def read_one_shot(self) -> str | None:
        return efi.read_text(self._one_shot) or None

    def read_release(self, default: str) -> str:
        """Return the release that would boot if the variable LoaderEntryDefault had this value."""
        entry = self._find_named_default(default) or self.entries[0]
        return images.read_release(entry.program)

    def name_entry(self, release: str) -> str:
        if release not in self._kernel_entries:
            raise HostError(
                f"systemd-boot has no entry that can start the kernel {release}. Install that kernel again",
                code="no-such-kernel",
            )
        return self._kernel_entries[release].id

    def read_running(self) -> tuple[str, list[str]]:
        release = read(self._root / "proc/sys/kernel/osrelease") or ""
        return release, cmdline.edit(state.running_tokens(self._root), ["initrd"], [])

    def list_kernels(self) -> list[str]:
        return list(self._kernel_entries)

    def list_unified_kernels(self) -> list[str]:
        return [release for release, entry in self._kernel_entries.items() if entry.is_unified]

    def list_fixed_options(self) -> list[str]:
        return self.default_entry.list_appended_options()

    def arm(self, request: Request, changes: Changes) -> None:
        stock = self.default_entry
        source = self._kernel_entries[request.kernel] if request.kernel else stock
        if missing := source.list_missing_files():
            raise HostError(
                f"the entry {source.id} loads {missing[0]}, which is missing. Install its kernel again",
                code="missing-file",
            )
        initrds = source.list_initrds()
        if request.early_initrd is not None:
            if source.is_unified:
                raise HostError(NO_EARLY_INITRD, code="unified-image")
            changes.write_initrd(source.partition, request.early_initrd)
            initrds.insert(0, f"/{INITRD_NAME}")
        # Another kernel's program may not load the addons that stock's does.
        lost = [each for each in stock.list_appended_options() if each not in source.list_appended_options()]
        options = cmdline.edit([*stock.list_options(), *lost], request.remove, cmdline_masking.mark_added(request.add))
        lines = [
            ("title", "Sidelab trial (boots once)"),
            source.program_line,
            *((key, value) for key, value in source.file.lines if key.startswith("devicetree")),
            *(("initrd", initrd) for initrd in initrds),
            ("options", " ".join(options)),
        ]
        if any(re.search("[\r\n]", value) for _, value in lines):
            raise HostError("a kernel option may not hold a line break", code="line-break")
        content = "".join(f"{key} {value}\n" for key, value in lines).encode(errors="surrogateescape")
        kernel_install.pin_options(stock.list_options(), self._root, changes)
        path = source.partition / "loader/entries" / ENTRY_ID
        for earlier in self._list_own_entries():
            if earlier != path:
                changes.drop(earlier)
        changes.make_folder(path.parent)
        changes.write(path, content, stock.path.stat().st_mode & 0o666)
        if efi.read_text(self._one_shot) != ENTRY_ID:
            changes.make(lambda: efi.write_text(self._one_shot, ENTRY_ID), DROP_ONE_SHOT, self._one_shot)

    def find_leftovers(self) -> list[str]:
        initrds = [path for partition in self._partitions for path in partition.glob(INITRD_NAME)]
        found = [self._disks.describe_path(path) for path in [*self._list_own_entries(), *initrds]]
        return [*found, "the EFI variable LoaderEntryOneShot"] if efi.read_text(self._one_shot) == ENTRY_ID else found

    def _read_variable(self, name: str) -> str:
        return efi.read_text(efi.variable(self._root, name))

    def _list_own_entries(self) -> list[Path]:
        return [path for partition in self._partitions for path in partition.glob(f"loader/entries/{ENTRY_ID}")]

    @cached_property
    def _partitions(self) -> list[Path]:
        """Return the ESP that the loader was started from, and then the extended boot partition of that disk."""
        esp = self._disks.find("PARTUUID", self._read_variable("LoaderDevicePartUUID").lower() or "unknown")
        if esp is None:
            raise HostError(
                "the partition that systemd-boot was started from is not there. See: bootctl status", code="disk-gone"
            )
        extended = self._disks.list_partitions(self._root / "sys/class/block" / esp.name, XBOOTLDR)
        return [self._disks.open(partition) for partition in [esp, *extended[:1]]]

    @cached_property
    def _settings(self) -> EntryFile:
        return bls.parse(self._partitions[0] / "loader/loader.conf")

    @cached_property
    def entries(self) -> list[MenuEntry]:
        """Return the entries in the menu's order."""
        listed = (entry for each in self._partitions for entry in systemd_entry.read_entries(each, self._root))
        found = sorted((e for e in listed if e.id != ENTRY_ID), key=lambda e: make_sort_key(e.id), reverse=True)
        keyed = [entry for entry in found if entry.file.last("sort-key") and self._version >= READS_SORT_KEY]
        keyed.sort(key=lambda entry: make_sort_key(entry.file.last("version")), reverse=True)
        keyed.sort(key=lambda entry: (entry.file.last("sort-key"), entry.file.last("machine-id")))
        return sorted([*keyed, *(entry for entry in found if entry not in keyed)], key=lambda e: e.tries_left == 0)

    def _list_default_patterns(self, variable: str | None = None) -> list[str]:
        variable = self._read_variable("LoaderEntryDefault") if variable is None else variable
        given = [variable, self._settings.last("default").strip('"')]
        return [(self._read_variable("LoaderEntryLastBooted") if p == "@saved" else p).lower() for p in given]

    def _find_named_default(self, variable: str | None = None) -> MenuEntry | None:
        patterns = self._list_default_patterns(variable)
        matches = (entry for pattern in patterns for entry in self.entries if fnmatchcase(entry.id, pattern))
        return next(matches, None)

    @cached_property
    def default_entry(self) -> MenuEntry:
        entry = self._find_named_default() or next(iter(self.entries), None)
        named = next(filter(None, self._list_default_patterns()), "")
        if ".efi@" in named:
            raise HostError(
                f"systemd-boot's default entry {named} is a later profile of a unified kernel image, and only the "
                f"first is supported. Make the first profile the default, and reboot. {NO_BOOT_NEEDED}",
                code="unified-image",
            )
        # Windows, the shell and the firmware's set-up are entries without a file.
        if entry is None or named.startswith("auto-") or not entry.loads_linux:
            raise HostError(
                "systemd-boot's default entry does not load Linux. Run: bootctl set-default @current", code="not-linux"
            )
        return entry

    @cached_property
    def _kernel_entries(self) -> dict[str, MenuEntry]:
        """Map each kernel that a trial can boot to its entry."""
        found: dict[str, MenuEntry] = {}
        for entry in [self.default_entry, *self.entries]:
            if entry.can_start and entry.takes_options and images.is_installed(entry.program, self._root):
                found.setdefault(images.read_release(entry.program), entry)
        return found


def drop_one_shot(variable: Path) -> None:
    """Delete our one-shot choice, but keep a choice that somebody else has made since."""
    if efi.read_text(variable) in ("", ENTRY_ID):
        efi.delete(variable)
