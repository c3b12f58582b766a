"""The initrd of a test bed's boot: BusyBox and the probe."""

import hashlib
import subprocess
from functools import cache
from pathlib import Path

from ..image import cached
from .debian import Suite
from .packages import Kernel

PROBE, LOAD_KVM = (Path(__file__).with_name(name) for name in ("probe", "load-kvm"))
BUSYBOX_SUITE = "bookworm"


@cache
def pack_probe(architecture: str) -> Path:
    suite = Suite(BUSYBOX_SUITE, architecture)

    def build(folder: Path) -> None:
        tree = folder / "tree"
        for name in ("proc", "sys", "dev", "etc"):
            (tree / name).mkdir(parents=True)
        suite.unpack("busybox-static", tree, "*/bin/busybox")
        (tree / "etc/fstab").write_text("none /proc proc rw\nnone /sys sysfs rw\nnone /dev devtmpfs rw\n")
        (folder / "initrd").write_bytes(_pack(tree, PROBE, "init"))

    return cached(f"initrd-{architecture}-{_digest(PROBE)}", build) / "initrd"


@cache
def pack_probe_with_kvm(kernel: Kernel) -> Path:
    """Only KVM's core loads: QEMU does not emulate VMX."""
    probe = pack_probe("amd64")

    def build(folder: Path) -> None:
        tree = folder / "tree"
        tree.mkdir()
        kernel.suite.unpack(kernel.find_package("modules"), tree, "*/kvm.ko*", "*/irqbypass.ko*")
        for module in tree.glob("*.xz"):
            subprocess.run(["xz", "--decompress", module], check=True)
        (folder / "initrd").write_bytes(probe.read_bytes() + _pack(tree, LOAD_KVM, LOAD_KVM.name))

    return cached(f"initrd-{kernel.release}-{_digest(PROBE)}-{_digest(LOAD_KVM)}", build) / "initrd"


def _pack(tree: Path, script: Path, name: str) -> bytes:
    (tree / name).write_bytes(script.read_bytes())
    (tree / name).chmod(0o755)
    # In whole pages. QEMU then spares the last page of memory, where the firmware has put the ACPI tables.
    return subprocess.check_output("find . | cpio --quiet -o -H newc --io-size=4096", shell=True, cwd=tree)


def _digest(script: Path) -> str:
    return hashlib.sha256(script.read_bytes()).hexdigest()[:12]
