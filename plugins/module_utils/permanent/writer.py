"""The interface behind which each way of keeping boot settings stands."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Optional

from ..observe import commands
from .parts import Part
from .places import Place

# By the name of its place, what each setting holds or would hold.
Texts = Mapping[str, Optional[str]]
# A generator may mount every disk, and look for other systems.
REGENERATE_S = 900


class Setting(NamedTuple):
    place: Place
    parts: Sequence[Part]


class Writer(ABC):
    # The command that makes the boot entries from the settings. Empty if the settings are the entries.
    regenerates_with: Sequence[str] = ()
    # The file that it writes, if that is only one.
    output: Path | None = None

    @abstractmethod
    def list_settings(self) -> list[Setting]: ...

    @abstractmethod
    def predict_kernel(self, texts: Texts) -> str:
        """Return the release that the default entry would boot."""

    @abstractmethod
    def predict_options(self, texts: Texts, entry: Sequence[str]) -> list[str]:
        """Return the options that the default entry would have. It has `entry` now."""

    def list_later_files(self) -> list[str]:
        """Return the files that are read after our settings, and may override them."""
        return []

    def regenerate(self) -> None:
        if self.regenerates_with:
            commands.read_output(*self.regenerates_with, timeout_s=REGENERATE_S)
