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
    """Whatever it leaves out is as the host was found."""

    version: str | None = None
    # Stands for the image, whose path is the controller's own business.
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
    def is_firmwares(self) -> bool:
        return self.source == FIRMWARE

    @property
    def summary(self) -> str:
        revision = None if self.revision is None else f"{self.revision:#x}"
        if self.is_firmwares:
            return "the BIOS's microcode" + (f" ({revision})" if revision else "")
        return f"microcode {revision or self.source}"


@dataclass(frozen=True)
class Config:
    """Each axis has the field of its name. See axes/registry.py."""

    name: str
    # None leaves the stock line as it is. A list, even an empty one, replaces its mitigation options.
    cmdline: list[str] | None = None
    per_process: list[str] = field(default_factory=list)
    # The statuses that each named vulnerability may have.
    expect: dict[str, list[str]] = field(default_factory=dict)
    # The start of a release as typed; in a plan, a whole one.
    kernel: str | None = None
    microcode: Microcode | None = None
    bios: Bios | None = None
    # What `bios` asks of SMT, which a plan has under the vendor's name.
    smt: bool | None = None
    # What a person must do before the trial's boot. With it, `bios` is proven but not set.
    manual: str | None = None
    # Its name in the matrix, of which `sidelab_kernels` made one config for each kernel.
    copy_of: str | None = None
    # None leaves the registry as it is. A mapping, even an empty one, replaces its override and mask.
    windows: Switches | None = None
    # By path, the value of each run-time switch.
    sysfs: dict[str, str] | None = None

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
