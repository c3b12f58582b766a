"""GRUB with a menu that grub-mkconfig makes from /etc/default/grub, as on Debian, Ubuntu, Proxmox and SUSE."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import cmdline, files
from ..bootloaders import grub_env, grub_script
from ..bootloaders.grub import Grub
from ..errors import HostError
from ..observe import commands
from .parts import Assignment, Part, Past, Wanted, holds, select, shell_options, subtract
from .places import File
from .writer import Setting, Texts, Writer

MAIN, FOLDER = "etc/default/grub", "etc/default/grub.d"
DROP_IN = f"{FOLDER}/zz-sidelab.cfg"
_HEADING = "# Written by the playbook sidelab.fleet.apply. The playbook sidelab.fleet.revert removes it.\n"
_VARIABLES = ("GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT")
# The options that grub-mkconfig adds by itself.
_GENERATED = re.compile(r"(root|rootflags|boot|vt\.handoff)=.*|ro|rw|panic=-1")


class _Sources(NamedTuple):
    # The name of the default entry.
    default: str
    options: Sequence[str]


class Mkconfig(Writer):
    def __init__(self, grub: Grub, regenerates_with: Sequence[str] = ()) -> None:
        self._grub, self._root = grub, grub.disks.root
        tool = "grub-mkconfig" if grub.folder.name == "grub" else "grub2-mkconfig"
        found = commands.find(tool)
        if found is None:
            raise HostError(f"{tool} is missing. Install GRUB's tools", code="missing-program")
        self._reads_folder = b"default/grub.d" in files.content(Path(found))
        self._place = File(self._root / (DROP_IN if self._reads_folder else MAIN), grub.disks)
        usual = ["update-grub"] if commands.find("update-grub") else [tool, "-o", str(grub.config)]
        self.regenerates_with = regenerates_with or usual
        self.output = None if regenerates_with else grub.config
        self._sources: dict[str | None, _Sources] = {}

    def list_settings(self) -> list[Setting]:
        if self._reads_folder:
            drop_in = _DropIn(lambda text: self._read_sources(text).options, self._grub)
            return [Setting(self._place, [drop_in])]
        default = Assignment("GRUB_DEFAULT", lambda release: shlex.quote(self._grub.name_entry(release)))
        return [Setting(self._place, [shell_options("GRUB_CMDLINE_LINUX_DEFAULT"), default])]

    def list_later_files(self) -> list[str]:
        later = [path for path in sorted((self._root / FOLDER).glob("*.cfg")) if path > self._place.path]
        found = [path for path in later if re.search(rb"GRUB_(CMDLINE_LINUX|DEFAULT)", files.content(path))]
        return [f"/{path.relative_to(self._root)}" for path in found] if self._reads_folder else []

    def predict_kernel(self, texts: Texts) -> str:
        default = self._read_sources(texts[self._place.name]).default
        saved = grub_env.read_environment(self._grub.block).get("saved_entry", "")
        return self._grub.read_release(saved if default == "saved" else default)

    def predict_options(self, texts: Texts, entry: Sequence[str]) -> list[str]:
        now = self._read_sources(self._place.read()).options
        new = self._read_sources(texts[self._place.name]).options
        return [*filter(_GENERATED.fullmatch, subtract(entry, now)), *new]

    def _read_sources(self, text: str | None) -> _Sources:
        """Return what the settings come to if our file has this text. They may run slow commands, so keep that."""
        if text not in self._sources:
            self._sources[text] = self._run_sources(text)
        return self._sources[text]

    def _run_sources(self, text: str | None) -> _Sources:
        """Run the settings as grub-mkconfig does."""
        others = {*(self._root / FOLDER).glob("*.cfg"), self._place.path} if self._reads_folder else set()
        ours = f"eval {shlex.quote(text or '')}"
        paths = [path for path in (self._root / MAIN, *sorted(others)) if path.exists() or path == self._place.path]
        steps = [ours if path == self._place.path else f". {shlex.quote(str(path))}" for path in paths]
        printing = f'printf "%s\\0" "$GRUB_DEFAULT" "${_VARIABLES[0]} ${_VARIABLES[1]}"'
        default, line, _ = commands.read_output("sh", "-c", f"{{ {'; '.join(steps)}; }} >&2; {printing}").split("\0")
        words = grub_script.parse(f"linux {' '.join(line.splitlines())}").commands[0][1:]
        return _Sources(default, [grub_script.meaning(word) for word in words if not grub_script.has_variable(word)])


class _DropIn(Part):
    """A file of our own, which is read last. Lines that somebody else has added to it are the host's own."""

    def __init__(self, read_options: Callable[[str | None], Sequence[str]], grub: Grub) -> None:
        self._read_options, self._grub = read_options, grub

    def change(self, own: str | None, wanted: Wanted) -> str | None:
        lines, options = [], self._read_options(own)
        if not holds(options, wanted):
            if names := sorted({*map(cmdline.parse_name, select(options, wanted.remove))}):
                pattern = "|".join(name.replace(".", r"\.").replace("_", "[-_]") for name in names)
                script = shlex.quote(f"s/(^|[[:space:]])({pattern})(=[^[:space:]]*)?([[:space:]]|$)/ /")
                lines.append(f'sidelab_drop() {{ printf %s "$1" | sed -E -e :again -e {script} -e "t again"; }}')
                lines += [f'{name}=$(sidelab_drop "${name}")' for name in _VARIABLES]
            if wanted.add:
                lines.append(f'{_VARIABLES[1]}="${_VARIABLES[1]} {" ".join(wanted.add)}"')
        if wanted.kernel:
            lines.append(f"GRUB_DEFAULT={shlex.quote(self._grub.name_entry(wanted.kernel))}")
        return _HEADING + "".join(f"{line}\n" for line in [*(own or "").splitlines(), *lines]) if lines else own

    def take_back(self, now: str, past: Past) -> str | None:
        if past.after is None and now.startswith(_HEADING):
            # Without the record, nothing tells our lines from others.
            return None
        ours = {*(past.after or "").splitlines()} - {*(past.before or "").splitlines()}
        theirs = "".join(f"{line}\n" for line in now.splitlines() if line not in ours)
        theirs = shell_options(_VARIABLES[1]).take_back(theirs, past._replace(removed=()))
        return theirs if theirs.strip() else None
