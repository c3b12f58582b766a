"""systemd-boot: one more entry file, named in an EFI variable that the loader deletes as it reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from .. import cmdline, cmdline_masking
from ..errors import HostError
from ..files import read
from ..observe import state
from . import bls, efi, images, kernel_install
from .bls import EntryFile, make_sort_key
from .changes import INITRD_NAME, Changes
from .disks import XBOOTLDR, Disks
from .loader import Loader, Request, Target

# With no sort key and a leading dash it sorts after every other entry, and so never becomes the default.
ENTRY_ID = "-sidelab-trial.conf"
DROP_ONE_SHOT = "systemd_boot_drop_one_shot"
# The versions from which that order holds, and from which `sort-key` counts.
DASH_SORTS_LAST, READS_SORT_KEY = 248, 251
_BOOT_COUNTER = re.compile(r"\+(\d+)(?:-\d+)?(?=\.\w+$)")


class SystemdBoot(Loader):
    title = "systemd-boot"

    def __init__(self, disks: Disks) -> None:
        self._disks, self._root = disks, disks.root
        self._one_shot = efi.variable(disks.root, "LoaderEntryOneShot")
        version = re.search(r"\d+", self._read_variable("LoaderInfo"))
        self._version = int(version[0]) if version else 0

    def find_hazards(self) -> Iterator[str]:
        entry = self._default_entry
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
        unified = any(not file.lines for file in self._entries)
        if (unified or self._version < DASH_SORTS_LAST) and not self._find_named_default():
            yield "systemd-boot has no default set, and its choice is uncertain. Run: bootctl set-default @current"
        if self._version < DASH_SORTS_LAST and any(fnmatchcase(ENTRY_ID, p) for p in self._list_default_patterns()):
            yield (
                "systemd-boot's default pattern would match a trial's entry. Name one entry as `default` in "
                f"loader.conf, or install systemd-boot {DASH_SORTS_LAST} or newer and reboot"
            )
        if _BOOT_COUNTER.search(entry.path.name):
            yield "systemd-boot still counts the default entry's boots. Run: /usr/lib/systemd/systemd-bless-boot good"

    def read_default(self) -> list[Target]:
        entry = self._default_entry
        release = images.read_release(_locate_file(entry, entry.last("linux")))
        return [Target(_get_id(entry), release, release, _list_options(entry))]

    def read_running(self) -> tuple[str, list[str]]:
        release = read(self._root / "proc/sys/kernel/osrelease") or ""
        return release, cmdline.edit(state.running_tokens(self._root), ["initrd"], [])

    def list_kernels(self) -> list[str]:
        return list(self._kernel_entries)

    def arm(self, request: Request, changes: Changes) -> None:
        stock = self._default_entry
        source = self._kernel_entries[request.kernel] if request.kernel else stock
        if missing := _list_missing_files(source):
            raise HostError(
                f"the entry {_get_id(source)} loads {missing[0]}, which is missing. Install its kernel again",
                code="missing-file",
            )
        # An entry can load files only from the partition that it lies on.
        partition = _get_partition(source)
        initrds = _list_initrds(source)
        if request.early_initrd is not None:
            changes.write_initrd(partition, request.early_initrd)
            initrds.insert(0, f"/{INITRD_NAME}")
        lines = [
            ("title", "Sidelab trial (boots once)"),
            *((key, value) for key, value in source.lines if key == "linux" or key.startswith("devicetree")),
            *(("initrd", initrd) for initrd in initrds),
            (
                "options",
                " ".join(cmdline.edit(_list_options(stock), request.remove, cmdline_masking.mark_added(request.add))),
            ),
        ]
        if any(re.search("[\r\n]", value) for _, value in lines):
            raise HostError("a kernel option may not hold a line break", code="line-break")
        content = "".join(f"{key} {value}\n" for key, value in lines).encode(errors="surrogateescape")
        kernel_install.pin_options(_list_options(stock), self._root, changes)
        path = partition / "loader/entries" / ENTRY_ID
        for earlier in self._list_own_entries():
            if earlier != path:
                changes.drop(earlier)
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
    def _entries(self) -> list[EntryFile]:
        """Return the entries in the menu's order. A unified image has no lines, and its place is unknown."""
        found = []
        for partition in self._partitions:
            for entry in bls.read_entry_files(partition / "loader/entries"):
                program = entry.last("linux") or entry.last("efi")
                if entry.path.name != ENTRY_ID and program and _locate_file(entry, program).is_file():
                    found.append(entry)
            found += [EntryFile(path, []) for path in partition.glob("EFI/Linux/*.efi")]
        found.sort(key=lambda entry: make_sort_key(_get_id(entry)), reverse=True)
        keyed = [entry for entry in found if entry.last("sort-key") and self._version >= READS_SORT_KEY]
        keyed.sort(key=lambda entry: make_sort_key(entry.last("version")), reverse=True)
        keyed.sort(key=lambda entry: (entry.last("sort-key"), entry.last("machine-id")))
        return sorted([*keyed, *(entry for entry in found if entry not in keyed)], key=_has_no_tries_left)

    def _list_default_patterns(self) -> list[str]:
        given = [self._read_variable("LoaderEntryDefault"), self._settings.last("default").strip('"')]
        return [(self._read_variable("LoaderEntryLastBooted") if p == "@saved" else p).lower() for p in given]

    def _find_named_default(self) -> EntryFile | None:
        matches = (
            e for pattern in self._list_default_patterns() for e in self._entries if fnmatchcase(_get_id(e), pattern)
        )
        return next(matches, None)

    @cached_property
    def _default_entry(self) -> EntryFile:
        entry = self._find_named_default() or next(iter(self._entries), None)
        # Windows, the shell and the firmware's set-up are entries without a file.
        if entry is None or next(filter(None, self._list_default_patterns()), "").startswith("auto-"):
            raise HostError(
                "systemd-boot's default entry does not load Linux. Run: bootctl set-default @current", code="not-linux"
            )
        if not entry.last("linux") or ".linux" in images.list_efi_sections(_locate_file(entry, entry.last("linux"))):
            raise HostError(
                f"systemd-boot's default entry {_get_id(entry)} is a unified kernel image or another EFI program, "
                "which brings its own options and initrd. Make an entry with `linux` and `options` lines "
                "the default, or use the per_process preset",
                code="unified-image",
            )
        return entry

    @cached_property
    def _kernel_entries(self) -> dict[str, EntryFile]:
        """Map each kernel that can surely start to its entry. If one cannot, systemd-boot returns to the firmware."""
        found: dict[str, EntryFile] = {}
        for entry in [self._default_entry, *self._entries]:
            if entry.last("linux") and not _list_missing_files(entry) and not _has_no_tries_left(entry):
                image = _locate_file(entry, entry.last("linux"))
                sections = images.list_efi_sections(image)
                starts = sections and (images.is_signed(image) or not efi.is_secure_boot(self._root))
                if starts and ".linux" not in sections and images.is_installed(image, self._root):
                    found.setdefault(images.read_release(image), entry)
        return found


def drop_one_shot(variable: Path) -> None:
    """Delete our one-shot choice, but keep a choice that somebody else has made since."""
    if efi.read_text(variable) in ("", ENTRY_ID):
        efi.delete(variable)


def _get_id(entry: EntryFile) -> str:
    return _BOOT_COUNTER.sub("", entry.path.name).lower()


def _has_no_tries_left(entry: EntryFile) -> bool:
    counter = _BOOT_COUNTER.search(entry.path.name)
    return counter is not None and int(counter[1]) == 0


def _get_partition(entry: EntryFile) -> Path:
    return entry.path.parents[2]


def _locate_file(entry: EntryFile, path: str) -> Path:
    return _get_partition(entry) / PurePosixPath(path.replace("\\", "/").lstrip("/"))


def _split_options(entry: EntryFile) -> list[str]:
    return cmdline.split(" ".join(entry.all("options")))


def _list_options(entry: EntryFile) -> list[str]:
    return cmdline.edit(_split_options(entry), ["initrd"], [])


def _list_initrds(entry: EntryFile) -> list[str]:
    """List an entry's initrds. They may also be given as options, where they would compete with an early initrd."""
    named = [
        cmdline.parse_value(token) or "" for token in _split_options(entry) if cmdline.parse_name(token) == "initrd"
    ]
    return entry.all("initrd") or [path.replace("\\", "/") for path in named]


def _list_missing_files(entry: EntryFile) -> list[str]:
    return [path for path in [entry.last("linux"), *_list_initrds(entry)] if not _locate_file(entry, path).is_file()]
