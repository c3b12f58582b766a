"""One revision of microcode, and the CPU that may take it."""

import hashlib
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cpu:
    vendor: str
    # CPUID.1:EAX
    signature: int
    # Intel's platform flag: one bit that names the kind of socket. None if the host does not show it.
    platform: int | None = None

    def __str__(self) -> str:
        return f"signature {self.signature:#x}" + (f", platform {self.platform:#x}" if self.platform else "")


@dataclass(frozen=True)
class Patch:
    vendor: str
    revision: int
    # The CPUs that it is for: pairs of a signature and a mask of Intel's platform flags.
    targets: tuple[tuple[int, int], ...]
    # A whole file in the vendor's format, with this patch alone.
    content: bytes = field(repr=False)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def platforms(self, cpu: Cpu) -> list[int]:
        """Return the platform masks that the patch lists for this CPU's signature."""
        return [mask for signature, mask in self.targets if (self.vendor, signature) == (cpu.vendor, cpu.signature)]

    def fits(self, cpu: Cpu) -> bool:
        platform = cpu.platform
        return any(platform is None or mask & platform or mask == platform for mask in self.platforms(cpu))


def signature(family: int, model: int, stepping: int) -> int:
    base = min(family, 15)
    return (family - base) << 20 | (model >> 4) << 16 | base << 8 | (model & 15) << 4 | stepping
