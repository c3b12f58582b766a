"""Where a host keeps a boot setting: a file, a variable in grubenv, or an EFI variable."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path

from .. import files
from ..bootloaders import efi, grub_env
from ..bootloaders.disks import Disks


class Place(ABC):
    """Its text is None while it does not exist."""

    # It is the same in every boot, and names the place in the record and in messages.
    name: str

    @abstractmethod
    def read(self) -> str | None: ...

    @abstractmethod
    def write(self, text: str | None) -> None: ...


class File(Place):
    def __init__(self, path: Path, disks: Disks, mode: int = 0o644) -> None:
        """`mode` is for a file that does not exist yet."""
        self.path, self.name, self._mode = path, disks.describe_path(path), mode

    def read(self) -> str | None:
        return self.path.read_bytes().decode(errors="surrogateescape") if self.path.exists() else None

    def write(self, text: str | None) -> None:
        if text is None:
            self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            files.replace(self.path, text.encode(errors="surrogateescape"), self._mode)


class GrubVariable(Place):
    def __init__(self, block: Path, variable: str, disks: Disks) -> None:
        self._block, self._variable = block, variable
        self.name = f"{variable} in {disks.describe_path(block)}"

    def read(self) -> str | None:
        return grub_env.read_environment(self._block).get(self._variable)

    def write(self, text: str | None) -> None:
        words = ("unset", self._variable) if text is None else ("set", f"{self._variable}={text}")
        grub_env.edit(self._block, *words)


class EfiVariable(Place):
    def __init__(self, variable: str, root: Path) -> None:
        self._path, self.name = efi.variable(root, variable), f"the EFI variable {variable}"

    def read(self) -> str | None:
        return efi.read_text(self._path) if self._path.exists() else None

    def write(self, text: str | None) -> None:
        if text is None:
            efi.delete(self._path)
        else:
            efi.write_text(self._path, text)
