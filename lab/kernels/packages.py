"""The kernels of kernels.yml, ready to boot."""

import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from ..image import cached
from .debian import Suite

SUITES: dict[str, str] = yaml.safe_load(Path(__file__).with_name("kernels.yml").read_text())
_DECOMPRESSORS = {b"\x28\xb5": "zstd", b"\x02\x21": "lz4", b"\xfd7": "xz", b"\x1f\x8b": "gzip"}
# mov $0x10a into %ecx or %edi, soon followed by rdmsr, or by the call that a paravirtual kernel has in its place.
_READS_ARCH_CAPABILITIES = re.compile(rb"(?<=[\xb9\xbf])\x0a\x01\0\0(?=.{0,24}(?:\x0f\x32|\xff[\x14\x15]))", re.DOTALL)
_MICROCODE_REVISION = b"\x8b\0\0\0"


@dataclass(frozen=True)
class Kernel:
    release: str
    suite: Suite

    def find_package(self, part: str) -> str:
        """Since 6.19, the `binary` and the `modules` each have a package of their own."""
        own = f"linux-{part}-{self.release}"
        return own if own in self.suite.list_packages() else f"linux-image-{self.release}"

    def unpack_image(self) -> Path:
        def build(folder: Path) -> None:
            print(f"Downloading Linux {self.release} (once) ...", file=sys.stderr, flush=True)
            self.suite.unpack(self.find_package("binary"), folder, "*/vmlinuz*")
            packed = next(path for path in folder.glob("vmlinuz*") if not path.is_symlink())
            extract = _extract_elf if self.release.endswith("amd64") else _extract_arm_image
            (folder / "vmlinux").write_bytes(extract(packed.read_bytes()))
            packed.unlink()

        return cached(f"linux-{self.release}", build) / "vmlinux"

    def redirect_arch_capabilities(self) -> Path:
        """Return a copy of the image that reads IA32_ARCH_CAPABILITIES from the microcode revision's register.

        Intel announces Enhanced IBRS only there, and QEMU does not emulate it. It does let us set the other register,
        of which Linux uses only the upper half.
        """
        image = self.unpack_image()

        def build(folder: Path) -> None:
            (folder / "vmlinux").write_bytes(_READS_ARCH_CAPABILITIES.sub(_MICROCODE_REVISION, image.read_bytes()))

        return cached(f"linux-{self.release}-arch-capabilities", build) / "vmlinux"


@cache
def find_kernel(series: str, architecture: str) -> Kernel:
    suite = Suite(SUITES[series], architecture)
    start = r"\d" if series == "newest" else re.escape(f"{series}.")
    names = suite.list_packages()
    found = [m[1] for name in names if (m := re.fullmatch(rf"linux-image-({start}.*-cloud-{architecture})", name))]
    if not found:
        raise LookupError(f"Debian's {SUITES[series]} has no cloud kernel {series}. Correct lab/kernels/kernels.yml")
    return Kernel(max(found, key=lambda each: [int(number) for number in re.findall(r"\d+", each)]), suite)


def _extract_elf(image: bytes) -> bytes:
    """Unpack a bzImage here, which takes an emulated CPU longer than the rest of its boot."""
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1F1] + 1) * 512 + offset
    # The payload ends with its unpacked size.
    return _decompress(image[start : start + length - 4])


def _extract_arm_image(image: bytes) -> bytes:
    """Newer kernels come as an EFI program that unpacks the image."""
    if image[4:8] != b"zimg":
        return image
    start, length = struct.unpack_from("<II", image, 8)
    return _decompress(image[start : start + length])


def _decompress(payload: bytes) -> bytes:
    command = [_DECOMPRESSORS[payload[:2]], "-dc"]
    return subprocess.run(command, input=payload, stdout=subprocess.PIPE, check=True).stdout
