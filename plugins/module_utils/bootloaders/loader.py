"""What every boot loader offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .changes import Changes


class Request(NamedTuple):
    """How one boot is to differ from the default entry's."""

    remove: Collection[str] = ()
    add: Sequence[str] = ()
    # One of the loader's `kernels`.
    kernel: str | None = None
    early_initrd: bytes | None = None


class Target(NamedTuple):
    """What an entry would boot."""

    title: str
    # As the loader's `running` would name it in that boot.
    kernel: str
    # As `uname -r` would; empty where the image is not to be found.
    release: str
    # As the kernel would receive them. None stands for what only the loader knows: any tokens, or none.
    options: Sequence[str | None]


class Loader(ABC):
    """A loader reads when asked, and raises HostError where it cannot. It writes only through `Changes`."""

    # What messages call it.
    title: str

    @abstractmethod
    def find_hazards(self) -> Iterator[str]:
        """Reasons why the host might not come back, or not as it was."""

    @abstractmethod
    def read_default(self) -> list[Target]:
        """What a reset would boot. Several, where the entry chooses among them as it runs."""

    @abstractmethod
    def read_running(self) -> tuple[str, list[str]]:
        """The running kernel and its options, without those that the loader adds itself."""

    @abstractmethod
    def list_kernels(self) -> list[str]:
        """The releases of the installed kernels that it can boot."""

    @abstractmethod
    def arm(self, request: Request, changes: Changes) -> None:
        """Write an entry and have the next boot, and only that one, take it."""

    @abstractmethod
    def find_leftovers(self) -> list[str]:
        """What `arm` has made and is still there."""
