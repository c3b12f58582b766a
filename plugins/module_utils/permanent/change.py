"""One change of a host's permanent boot settings: worked out first, and then written whole or not at all."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from functools import partial
from typing import Any

from .. import cmdline, cmdline_masking, files
from ..bootloaders import proxmox
from ..bootloaders.disks import Disks
from ..bootloaders.grub import Grub
from ..bootloaders.loader import Loader
from ..bootloaders.systemd_boot import SystemdBoot
from ..errors import HostError
from . import record
from .entry_files import GrubEntries, SystemdEntries
from .mkconfig import Mkconfig
from .parts import Options, Past, Wanted, is_same, select, subtract
from .record import Record
from .writer import Setting, Texts, Writer

_PROXMOX = ("proxmox-boot-tool", "refresh")


class Change:
    """`now`, `own` and `new` are the settings as they are, without any apply, and as wanted."""

    def __init__(self, loader: Loader, disks: Disks, wanted: Wanted, pins_kernel: bool = True) -> None:
        """Without `pins_kernel`, the wanted kernel is named only if it would not be the default anyway."""
        self.writer, self.record = _choose_writer(loader, disks), record.read(disks.root)
        self._root = disks.root
        self._output: bytes | None = None
        self.settings = self.writer.list_settings()
        self.now = {each.place.name: each.place.read() for each in self.settings}
        self.own = {each.place.name: self._find_own(each) for each in self.settings}
        default = loader.read_default()[0]
        self._release, self._options = default.release, default.known_options
        if wanted.kernel and not pins_kernel and wanted.kernel == self.writer.predict_kernel(self.own):
            wanted = wanted._replace(kernel=None)
        if wanted.kernel and self.writer.regenerates_with == _PROXMOX:
            raise HostError(
                "proxmox-boot-tool chooses its kernel. Leave `kernel` out of sidelab_desired, and run: "
                f"proxmox-boot-tool kernel pin {wanted.kernel}",
                code="cannot-pin",
            )
        self.wanted = wanted
        # The options that this apply or the last one adds. They are shown in clear.
        self._ours = [*wanted.add, *(self.record.added if self.record else [])]
        self.new = {each.place.name: self._make_new(each) for each in self.settings}

    def list_taken_back(self) -> tuple[list[str], list[str]]:
        """Return the edit that takes an earlier apply's options back: the names to remove, and the tokens to add."""
        now, own = self._predict(self.now), self._predict(self.own)
        names = sorted({*map(cmdline.parse_name, [*subtract(now, own), *subtract(own, now)])})
        return names, select(own, names)

    def expect_kernel(self) -> str:
        """Return the release that the trial must boot, and the default entry afterwards."""
        is_pinned = self.record is not None and self.record.wanted.kernel is not None
        return self.wanted.kernel or (self.writer.predict_kernel(self.own) if is_pinned else self._release)

    def expect_options(self) -> list[str]:
        return cmdline.edit(cmdline.edit(self._options, *self.list_taken_back()), self.wanted.remove, self.wanted.add)

    def describe_effect(self) -> str | None:
        return describe_change(self._release, self.expect_kernel(), self._options, self.expect_options(), self._ours)

    def find_surprise(self) -> str | None:
        """Say how the default entry would differ from what a trial proves, if it would."""
        release, options = self.writer.predict_kernel(self.new), self._predict(self.new)
        return describe_change(self.expect_kernel(), release, self.expect_options(), options, self.wanted.add)

    def find_pending(self) -> str | None:
        """Say what the next run of the generator would change, as after a hand edit that nothing has read yet."""
        release, options = self.writer.predict_kernel(self.now), self._predict(self.now)
        return describe_change(self._release, release, self._options, options, self.wanted.add)

    def list_diffs(self) -> dict[str, str]:
        """Return the lines that would change in each place, with secrets hidden."""
        diffs = {}
        for setting in self._list_changed():
            name = setting.place.name
            before, after = (self._hide(setting, texts[name]).splitlines() for texts in (self.now, self.new))
            diffs[name] = "".join(
                f"{line}\n" for line in difflib.unified_diff(before, after, name, name, n=0, lineterm="")
            )
        return diffs

    def make_record(self, notes: dict[str, Any]) -> Record:
        own, new = self._predict(self.own), self._predict(self.new)
        # The present texts are listed too, so that the record is true at every moment of the writing.
        written = {name: [self.now[name], self.new[name]] for name in self.new}
        return Record(self.wanted, self.own, written, subtract(new, own), subtract(own, new), notes)

    def write(self) -> None:
        self._output = files.content(self.writer.output) if self.writer.output else None
        self._write_places(self.new)
        self.writer.regenerate()

    def undo(self) -> None:
        """Undo `write`. The menu gets its old bytes back, because the generator may be what has gone wrong."""
        self._write_places(self.now)
        record.write(self.record, self._root)
        if self.writer.output and self._output:
            files.replace(self.writer.output, self._output)
        else:
            self.writer.regenerate()

    def _write_places(self, texts: Texts) -> None:
        for setting in self._list_changed():
            setting.place.write(texts[setting.place.name])

    def _list_changed(self) -> list[Setting]:
        return [each for each in self.settings if self.now[each.place.name] != self.new[each.place.name]]

    def _predict(self, texts: Texts) -> list[str]:
        return self.writer.predict_options(texts, self._options)

    def _find_own(self, setting: Setting) -> str | None:
        name, earlier = setting.place.name, self.record or Record()
        text, written = self.now[name], earlier.written.get(name, [])
        if text in written:
            return earlier.own[name]
        past = Past(earlier.own.get(name), written[-1] if written else None, earlier.added, earlier.removed)
        for part in setting.parts:
            text = text and part.take_back(text, past)
        return text

    def _make_new(self, setting: Setting) -> str | None:
        now, new = self.now[setting.place.name], self.own[setting.place.name]
        for part in setting.parts:
            new = part.change(new, self.wanted)
        # Another tool may have written our options in another order.
        is_as_good = any(self.wanted) and now and new and _normalise(setting, now) == _normalise(setting, new)
        return now if is_as_good else new

    def _hide(self, setting: Setting, text: str | None) -> str:
        for part in setting.parts:
            if isinstance(part, Options):
                text = part.map_lines(text or "", partial(cmdline_masking.hide, keep=self._ours))
        return (text or "").encode(errors="replace").decode()


def _choose_writer(loader: Loader, disks: Disks) -> Writer:
    if isinstance(loader, SystemdBoot):
        return SystemdEntries(loader, disks, _PROXMOX if (disks.root / proxmox.ESP_LIST).exists() else ())
    if isinstance(loader, proxmox.MirroredGrub):
        return Mkconfig(loader.first, _PROXMOX)
    if isinstance(loader, Grub):
        return GrubEntries(loader) if loader.has_entry_files else Mkconfig(loader)
    raise HostError(f"Sidelab cannot write {loader.title}'s settings. Change them by hand", code="unsupported-loader")


def _normalise(setting: Setting, text: str) -> str:
    for part in setting.parts:
        text = part.normalise(text)
    return text


def describe_change(
    release: str, new_release: str, options: Sequence[str], new_options: Sequence[str], keep: Sequence[str]
) -> str | None:
    changes = [f"boot the kernel {new_release} in place of {release}"] if release != new_release else []
    for verb, tokens in (("gain", subtract(new_options, options)), ("lose", subtract(options, new_options))):
        if tokens:
            changes.append(f"{verb} {' '.join(cmdline_masking.hide(tokens, keep=keep))}")
    if not (changes or is_same(options, new_options)):
        changes.append("have the values of one option in another order")
    return " and ".join(changes) or None
