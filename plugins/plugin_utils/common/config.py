"""A config: one named machine state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from .values import as_typed

FIRMWARE = "firmware"
BiosValue = str | int | bool
# On, off, or "default", which leaves the choice to the edition of Windows.
Switches = dict[str, bool | str]


@dataclass(frozen=True)
class Bios:
    """A BIOS version and settings. Whatever is not named stays as the host was found."""

    version: str | None = None
    # Identifies the image. Its path on the controller is not stored.
    sha256: str | None = None
    settings: dict[str, BiosValue] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["version"], stored["sha256"], dict(stored["settings"]))

    @property
    def summary(self) -> str:
        words = [f"{name}={as_typed(value)}" for name, value in self.settings.items()]
        return " ".join(["BIOS", *filter(None, [self.version]), *words])


@dataclass(frozen=True)
class Microcode:
    # `firmware`, or a file or folder as it was typed.
    source: str
    # What the plan found for this host. The firmware's revision cannot always be known beforehand.
    revision: int | None = None
    sha256: str | None = None

    @property
    def is_from_bios(self) -> bool:
        return self.source == FIRMWARE

    @property
    def summary(self) -> str:
        revision = None if self.revision is None else f"{self.revision:#x}"
        if self.is_from_bios:
            return "the BIOS's microcode" + (f" ({revision})" if revision else "")
        return f"microcode {revision or self.source}"


@dataclass(frozen=True)
class Config:
    """Each axis has the field of its name. See axes/registry.py.

    Two axes have a second field, which no user writes: `smt` belongs to `bios`, and `takes_back` to `cmdline`.
    """

    name: str
    # None leaves the stock line as it is. A list, even an empty one, replaces its mitigation options.
    cmdline: list[str] | None = None
    per_process: list[str] = field(default_factory=list)
    # The statuses that each named vulnerability may have.
    expect: dict[str, list[str]] = field(default_factory=dict)
    # As typed, this may be only the start of a release. In a plan it is a whole release.
    kernel: str | None = None
    microcode: Microcode | None = None
    bios: Bios | None = None
    # Whether `bios` asks for SMT on or off. In a plan, `bios` has that setting under the vendor's name.
    smt: bool | None = None
    # What a person must do before the trial's boot. With it, `bios` is proven but not set.
    manual: str | None = None
    # The config's name in the matrix, if `sidelab_kernels` made a copy of it for each kernel.
    copy_of: str | None = None
    # None leaves the registry as it is. A mapping, even an empty one, replaces its override and mask.
    windows: Switches | None = None
    # By path, the value of each run-time switch.
    sysfs: dict[str, str] | None = None
    # Only in a plan of apply or revert: the names to `remove` and the tokens to `add`, before `cmdline` counts.
    # That edit takes back the options of an earlier apply.
    takes_back: dict[str, list[str]] | None = None

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        microcode, bios = stored.get("microcode"), stored.get("bios")
        return cls(
            **{key: stored[key] for key in stored.keys() - {"microcode", "bios"}},
            microcode=Microcode(**microcode) if microcode else None,
            bios=Bios.from_stored(bios) if bios else None,
        )

    @property
    def sets_bios(self) -> bool:
        return self.bios is not None and self.manual is None
