"""The interface that every boot loader implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .changes import Changes

NO_BOOT_NEEDED = "The per_process preset needs no reboot, and nor does turning SMT off at run time"


class Request(NamedTuple):
    """How the trial's boot differs from a boot of the default entry."""

    remove: Collection[str] = ()
    add: Sequence[str] = ()
    # A release from `list_kernels`.
    kernel: str | None = None
    early_initrd: bytes | None = None


class Target(NamedTuple):
    """What an entry would boot."""

    title: str
    # The name that `read_running` would give the kernel in that boot.
    kernel: str
    # What `uname -r` would print. Empty if the image cannot be found.
    release: str
    # The tokens that the kernel would get. None is a variable that only the loader knows: any tokens, or none.
    options: Sequence[str | None]

    @property
    def known_options(self) -> list[str]:
        return [token for token in self.options if token]


class Loader(ABC):
    """A loader raises HostError if it cannot read its files. It writes only through `Changes`."""

    # The loader's name in messages.
    title: str

    @abstractmethod
    def find_hazards(self) -> Iterator[str]:
        """Yield each reason why the host might not boot, or might boot something else. Each names its fix."""

    @abstractmethod
    def read_default(self) -> list[Target]:
        """Return what a reset would boot. Return several targets if the entry chooses among them at boot."""

    @abstractmethod
    def read_one_shot(self) -> str | None:
        """Return the entry that the loader's own one-shot flag names, whoever has set it."""

    @abstractmethod
    def read_running(self) -> tuple[str, list[str]]:
        """Return the running kernel and its options, without the options that the loader adds itself."""

    @abstractmethod
    def list_kernels(self) -> list[str]:
        """List the releases of the installed kernels that the loader can boot."""

    def list_unified_kernels(self) -> list[str]:
        """List those that are unified kernel images, and so take no early initrd."""
        return []

    def list_fixed_options(self) -> list[str]:
        """List the options that the kernel gets whatever an entry says."""
        return []

    @abstractmethod
    def arm(self, request: Request, changes: Changes) -> None:
        """Write an entry, and make the next boot use it. Later boots must use the default entry again."""

    @abstractmethod
    def find_leftovers(self) -> list[str]:
        """Describe each thing that `arm` has made and that still exists."""
