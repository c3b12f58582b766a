"""Build a guest's whole system as an initramfs, from the host's own kernel and packages. This needs no root."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import HostError
from ..observe import commands
from . import installed, kit

# What the steps of any workload may count on, if the host has it.
PROGRAMS = ("sh", "bash", "env", "mount", "insmod", "cat", "sed", "grep", "awk", "find", "tar", "gzip")
MODULES = ("virtio_pci", "virtio_blk", "ext4")
_ALSO = ("/bin/sh", "/sbin", "/etc/ld.so.cache")
_WANTED = re.compile(r"/(usr|bin|sbin|lib\w*|opt|etc)/(?!share/(doc|man|info|locale|i18n)/)")
_FOLDERS = {"/dev": 0o755, "/proc": 0o755, "/sys": 0o755, "/etc": 0o755, "/root": 0o700, "/run": 0o755, "/var": 0o755}
_FOLDERS |= {kit.MOUNT: 0o755, "/tmp": 0o1777, "/var/tmp": 0o1777}
_TEXTS = {
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
    "/etc/group": "root:x:0:\nnobody:x:65534:\n",
    "/etc/hosts": "127.0.0.1 localhost\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_INIT = """#!/bin/sh -e
export HOME=/root PATH={path}
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -m 1777 /dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
# Some are alternatives, of which this CPU runs only one.
for module in {modules}; do insmod "$module" 2>/dev/null || true; done
{start}
"""


class Kernel(NamedTuple):
    release: str
    image: Path


def find_kernel(wanted: str) -> Kernel:
    """Find an installed kernel, by default the newest. The running one would not do: a config may change it."""
    found = {
        modules.name: image
        for modules in Path("/lib/modules").glob("*")
        for image in (modules / "vmlinuz", Path(f"/boot/vmlinuz-{modules.name}"))
        if image.is_file()
    }
    if not found:
        raise HostError("it has no installed kernel to give a guest. Set image", code="no-guest-kernel")
    release = wanted or max(found, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    if release not in found:
        raise HostError(f"it has no kernel {release}. Choose from: {', '.join(sorted(found))}", code="no-guest-kernel")
    if not os.access(found[release], os.R_OK):
        raise HostError(f"only root may read {found[release]}. Give the workload user: root", code="no-guest-kernel")
    return Kernel(release, found[release])


def build(target: Path, kernel: Kernel, needs: dict[str, list[str]], search_path: str, start: str) -> None:
    """Write a system that has what a workload needs, and whose init ends with the commands in `start`."""
    depends = commands.read_output("modprobe", "--all", "--show-depends", "--set-version", kernel.release, *MODULES)
    modules = list(dict.fromkeys(re.findall(r"^insmod (\S+)", depends, re.MULTILINE)))
    search_path += ":/usr/sbin:/sbin"
    names = [name for need in (*PROGRAMS, *needs["programs"]) for name in need.split("|")]
    programs = [Path(path) for name in names if (path := shutil.which(name, path=search_path)) and path[0] == "/"]
    files = [Path(path) for need in needs.get("files", []) for each in need.split("|") for path in glob.glob(each)]
    named = [*programs, *kit.list_libraries(programs), *files]
    packaged = (path for path in installed.list_files_needed(named) if _WANTED.match(str(path)))
    below = (path for folder in files for path in folder.rglob("*"))
    init = _INIT.format(path=shlex.quote(search_path), modules=shlex.join(modules), start=start)
    with target.open("wb") as file:
        archive = _Archive(file)
        for name, mode in _FOLDERS.items():
            archive.add(name, stat.S_IFDIR | mode)
        for name, text in {**_TEXTS, "/init": init}.items():
            archive.add(name, stat.S_IFREG | 0o755, text.encode())
        archive.copy([*map(Path, [*_ALSO, *modules]), *named, *below, *packaged])
        archive.add("/TRAILER!!!", 0)


class _Archive:
    """A cpio archive in the format `newc`, in which root owns everything. The first entry of a name counts."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._names: set[str] = set()

    def add(self, name: str, mode: int, content: bytes = b"", modified: int = 0) -> None:
        self._names.add(name)
        path = os.fsencode(name[1:]) + b"\0"
        fields = (len(self._names), mode, 0, 0, 1, modified, len(content), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + path, content):
            self._file.write(part)
            self._file.write(bytes(-len(part) % 4))

    def copy(self, paths: Iterable[Path]) -> None:
        seen: dict[str, str] = {"/": "/"}
        for path in paths:
            # A package may list a file that is gone, or that only root may read.
            with contextlib.suppress(OSError):
                for step in _follow(str(path), seen):
                    if step not in self._names:
                        self._copy_one(step)

    def _copy_one(self, path: str) -> None:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            self.add(path, found.st_mode, os.fsencode(os.readlink(path)))
        elif stat.S_ISDIR(found.st_mode):
            self.add(path, stat.S_IFDIR | 0o755)
        elif stat.S_ISREG(found.st_mode):
            self.add(path, stat.S_IFREG | (found.st_mode & 0o777), Path(path).read_bytes(), int(found.st_mtime))


def _follow(path: str, seen: dict[str, str]) -> Iterator[str]:
    """Yield each folder and link on the way to a file, and the file. `seen` maps known paths to their real ones."""
    if path in seen:
        return
    seen[path] = os.path.realpath(path)
    parent, name = os.path.split(path)
    yield from _follow(parent, seen)
    here = os.path.normpath(os.path.join(seen[parent], name))
    if here != "/":
        yield here
    if os.path.islink(here):
        yield from _follow(os.path.join(seen[parent], os.readlink(here)), seen)
