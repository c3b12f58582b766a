"""Loaders with an entry file for each kernel: GRUB on the Red Hat family, and systemd-boot.

The entries get the options, and so do the files from which a new kernel's entry is made. On the Red Hat family, those
are the files that `grubby --update-kernel=ALL` changes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .. import cmdline
from ..bootloaders import bls, kernel_install
from ..bootloaders.disks import Disks
from ..bootloaders.grub import Grub
from ..bootloaders.systemd_boot import SystemdBoot
from ..errors import HostError
from ..files import read
from . import mkconfig, record
from .parts import Assignment, DefaultEntry, Options, Part, Past, Wanted, plain_options, shell_options, subtract
from .places import EfiVariable, File, GrubVariable, Place
from .writer import Setting, Texts, Writer

_ENTRY = Options(r"^[ \t]*options[ \t]+(?P<options>.*)$", "options {}\n")


class GrubEntries(Writer):
    def __init__(self, grub: Grub) -> None:
        self._grub, self._disks = grub, grub.disks
        self._shared = GrubVariable(grub.block, "kernelopts", grub.disks)
        self._saved = GrubVariable(grub.block, "saved_entry", grub.disks)
        self._files = grub.read_entry_files()
        default = next((file for file in self._files if file.path.stem in grub.default_entry().names), None)
        if default is None:
            raise HostError(
                "GRUB's default entry is not one of /boot/loader/entries. Make one of those the default, and reboot",
                code="not-an-entry-file",
            )
        self._default = default

    def list_settings(self) -> list[Setting]:
        root = self._disks.root
        own = [file for file in _select_own(self._files, self._default) if not _uses_shared(file)]
        options = shell_options("GRUB_CMDLINE_LINUX")
        # A kernel update makes its kernel the default, unless these say otherwise.
        keeps_default = Assignment("GRUB_UPDATE_DEFAULT_KERNEL", lambda _: "false", if_absent=False)
        return [
            *(Setting(File(file.path, self._disks), [_ENTRY]) for file in own),
            Setting(self._shared, [plain_options()]),
            _for_new_kernels(self._list_literal({}, self._default), self._disks),
            Setting(File(root / mkconfig.MAIN, self._disks), [_RequireEditable(options), options, keeps_default]),
            Setting(File(root / "etc/sysconfig/kernel", self._disks), [Assignment("UPDATEDEFAULT", lambda _: "no")]),
            Setting(self._saved, [DefaultEntry(self._grub.name_entry)]),
        ]

    def predict_kernel(self, texts: Texts) -> str:
        if texts[self._saved.name] == self._saved.read():
            return self._grub.read_default()[0].release
        return self._grub.read_release(texts[self._saved.name] or "")

    def predict_options(self, texts: Texts, entry: Sequence[str]) -> list[str]:
        # Such as those of TuneD's profile.
        from_variables = subtract(entry, self._list_literal({}, self._default))
        return [*self._list_literal(texts, self._default), *from_variables]

    def _list_literal(self, texts: Texts, file: bls.EntryFile) -> list[str]:
        place: Place = self._shared if _uses_shared(file) else File(file.path, self._disks)
        text = texts.get(place.name, place.read())
        tokens = cmdline.split(text or "") if _uses_shared(file) else _ENTRY.read(text)
        return [token for token in tokens if not token.startswith("$")]


class SystemdEntries(Writer):
    def __init__(self, loader: SystemdBoot, disks: Disks, regenerates_with: Sequence[str] = ()) -> None:
        """With `regenerates_with`, that command makes the entries from /etc/kernel/cmdline."""
        if loader.default_entry.is_unified:
            raise HostError(
                "its options are built into a unified kernel image, and Sidelab does not build or sign those. Put "
                "the options into /etc/kernel/cmdline, build the image again, and reboot. The audit then checks them",
                code="unified-image",
            )
        self._loader, self._disks, self.regenerates_with = loader, disks, regenerates_with
        self._named = EfiVariable("LoaderEntryDefault", disks.root)
        self._template = _for_new_kernels(loader.default_entry.list_options(), disks)

    def list_settings(self) -> list[Setting]:
        files = [entry.file for entry in self._loader.entries if entry.loads_linux and not entry.is_unified]
        own = [] if self.regenerates_with else _select_own(files, self._loader.default_entry.file)
        return [
            *(Setting(File(file.path, self._disks), [_ENTRY]) for file in own),
            self._template,
            Setting(self._named, [DefaultEntry(self._loader.name_entry)]),
        ]

    def predict_kernel(self, texts: Texts) -> str:
        return self._loader.read_release(texts[self._named.name] or "")

    def predict_options(self, texts: Texts, entry: Sequence[str]) -> list[str]:
        if self.regenerates_with:
            return plain_options().read(texts[self._template.place.name])
        text = texts[self._disks.describe_path(self._loader.default_entry.path)]
        return cmdline.edit(_ENTRY.read(text), ["initrd"], [])


class _RequireEditable(Part):
    """Refuse a line of /etc/default/grub that `options` cannot edit. A new line after it would replace its options.

    No trial would show that, because nothing reads the file before the next grub2-mkconfig.
    """

    def __init__(self, options: Options) -> None:
        self._options = options

    def change(self, own: str | None, wanted: Wanted) -> str | None:
        for number, line in enumerate((own or "").split("\n"), 1):
            assigned = re.match(r"[^#]*\b(GRUB_CMDLINE_LINUX(?:_DEFAULT)?)\+?=\S", line)
            if assigned and (wanted.remove or wanted.add) and not self._options.matches(line):
                raise HostError(
                    f'Sidelab cannot edit line {number} of /{mkconfig.MAIN}. Write it as {assigned[1]}="OPTIONS", '
                    "on one line",
                    code="cannot-edit",
                )
        return own

    def take_back(self, now: str, past: Past) -> str:
        return now


def _for_new_kernels(options: Sequence[str], disks: Disks) -> Setting:
    """Return /etc/kernel/cmdline. Where it is absent, it starts with what kernel-install would have used."""
    # kernel-install adds this option itself.
    seed = read(disks.root / kernel_install.VENDORS_FILE) or " ".join(cmdline.edit(options, ["systemd.machine_id"], []))
    # After an apply, the default entry's options are no longer the host's own.
    earlier = record.read(disks.root) or record.Record()
    seed = plain_options().take_back(seed, Past(None, None, earlier.added, earlier.removed))
    place = File(disks.root / kernel_install.OPTIONS_FILE, disks, kernel_install.MODE)
    return Setting(place, [plain_options(f"{seed}\n")])


def _select_own(files: Iterable[bls.EntryFile], default: bls.EntryFile) -> list[bls.EntryFile]:
    """Leave out the rescue entry, and the entries of other systems on the same disk."""

    def find_root(file: bls.EntryFile) -> str | None:
        return cmdline.last_value(file.split_options(), "root")

    roots = {None, find_root(default)}
    others = (file for file in files if "rescue" not in file.path.name and file.all("options"))
    return [
        default,
        *(file for file in others if file != default and (find_root(file) in roots or _uses_shared(default))),
    ]


def _uses_shared(file: bls.EntryFile) -> bool:
    """Return whether an entry takes its options from grubenv, as on RHEL 8."""
    return "kernelopts" in " ".join(file.all("options"))
