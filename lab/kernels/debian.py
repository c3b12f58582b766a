"""Debian's packages, downloaded and unpacked into the lab's cache. Nothing is installed."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from ..image import cached

# Zen 4 and Zen 5 need QEMU 10. It comes with its own libraries, and so runs on any distribution.
QEMU_SUITE = "trixie"
INDEX_LIFETIME_S = 7 * 24 * 3600


@cache
def unpack_qemu() -> Path:
    def build(folder: Path) -> None:
        print("Unpacking QEMU for the kernel test bed (once) ...", file=sys.stderr, flush=True)
        # This machine's Debian mirror if it has one, else mmdebstrap's default.
        mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
        options = ("--quiet", "--mode=chrootless", "--variant=extract", "--aptopt=Acquire::Check-Date false")
        packages = "--include=qemu-system-x86,qemu-system-arm"
        _run("mmdebstrap", *options, packages, QEMU_SUITE, folder / "tree", *sorted(mirrors)[:1])

    return cached(f"qemu-{QEMU_SUITE}", build) / "tree"


class Suite:
    """One suite's packages for one architecture, through an apt that knows nothing of this machine's own."""

    def __init__(self, name: str, architecture: str) -> None:
        sources = (unpack_qemu() / "etc/apt/sources.list").read_text().split()
        mirror = next(word for word in sources if ":/" in word)
        self._source = f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {name} main\n"
        self._architecture = architecture
        week = int(time.time() // INDEX_LIFETIME_S)
        self._folder = cached(f"apt-{name}-{architecture}-{week}", self._update)

    def list_packages(self) -> list[str]:
        return (self._folder / "names").read_text().split()

    def unpack(self, package: str, into: Path, *members: str) -> None:
        """Unpack the files that match the patterns, without their folders."""
        _run("apt-get", *self._options(self._folder), "download", package, cwd=into)
        (archive,) = into.glob("*.deb")
        extract = 'dpkg-deb --fsys-tarfile "$1" | tar -x --wildcards --transform "s,.*/,," "${@:2}"'
        _run("bash", "-o", "pipefail", "-c", extract, "-", archive, *members, cwd=into)
        archive.unlink()

    def _update(self, folder: Path) -> None:
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "sources.list").write_text(self._source)
        _run("apt-get", *self._options(folder), "--error-on=any", "update")
        (folder / "names").write_text(_run("apt-cache", *self._options(folder), "pkgnames", "linux-"))

    def _options(self, folder: Path) -> list[str]:
        settings = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State": folder,
            "Dir::State::Status": os.devnull,
            "Dir::Cache": folder,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "APT::Architecture": self._architecture,
            "APT::Architectures": self._architecture,
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            # An old index only gives an older kernel. Its signature is still checked.
            "Acquire::Check-Date": "false",
        }
        return [f"-o{name}={value}" for name, value in settings.items()]


def _run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout
