"""Boot one kernel on one CPU with one command line."""

import hashlib
import json
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..image import find_cache
from .cpus import CPUS, Cpu
from .debian import QEMU_SUITE, unpack_qemu
from .initcalls import list_skipped_initcalls
from .initrd import LOAD_KVM, PROBE, pack_probe, pack_probe_with_kvm
from .packages import Kernel, find_kernel

TIMEOUT_S = 120
# A kernel with a longer command line hangs before it prints anything.
MAX_LINE_BYTES = 2047
_QUICK = "quiet panic=-1 cryptomgr.notests rodata=off init_on_alloc=0 lsm=capability audit=0 lpj=4000000"
_OWN_OPTIONS = {
    "amd64": "console=ttyS0 no_timer_check tsc_early_khz=2000000 tsc=reliable pci=off",
    "arm64": "console=ttyAMA0",
}
_MACHINES = {
    "amd64": ("-M", "microvm,pit=off,pic=off,rtc=on,ioapic2=off", "-smp", "2,cores=1,threads=2", "-m", "160"),
    "arm64": ("-M", "virt", "-m", "192"),
}
_FILE_NAME = re.compile(r"^==> (.*) <==\n", re.MULTILINE)
# The log never ends by itself. This is its last line that a boot is sure to have.
_LAST_LINE = b" as init process"
# What the kernel logs when it rejects an option. Its list of "unknown" parameters also has options that work.
REJECTION = re.compile(
    r"Unsupported mitigations|Malformed early|(?i:unknown|invalid) (?!kernel command)[^\n]*option|Switching to"
    r"|WARNING: (kernel not|CPU does not|retbleed=)|not supported, using default"
)


class BootError(Exception):
    """The kernel did not boot, or cannot boot with these options."""


@dataclass(frozen=True)
class Report:
    # By path, without the leading slash.
    files: dict[str, str]
    # What the boot took of the test machine's CPU.
    cpu_s: float

    def list_rejections(self) -> list[str]:
        """Return the lines of the kernel's log that reject an option."""
        messages = (record.partition(";")[2] for record in self.files["dev/kmsg"].splitlines())
        return [message for message in messages if REJECTION.search(message)]

    def write_tree(self, root: Path) -> Path:
        for name, text in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        return root


def boot(series: str, cpu_name: str, options: str = "", kvm: bool = False) -> Report:
    """Return what the kernel reports. The same boot is made only once, and then read from the lab's cache."""
    cpu = CPUS[cpu_name]
    skipped = ",".join(list_skipped_initcalls(series))
    line = f"{_QUICK} {_OWN_OPTIONS[cpu.architecture]} initcall_blacklist={skipped} {options}"
    scripts = [PROBE.read_text()]
    if kvm:
        line, scripts = f"rdinit=/{LOAD_KVM.name} {line}", [*scripts, LOAD_KVM.read_text()]
    if (excess := len(line.strip().encode()) - MAX_LINE_BYTES) > 0:
        raise BootError(
            f"with the test bed's own options, the command line is {excess} bytes longer than the "
            f"{MAX_LINE_BYTES} that a kernel takes. Give fewer options"
        )
    kernel = find_kernel(series, cpu.architecture)
    arguments = [*_MACHINES[cpu.architecture], "-cpu", cpu.model, "-append", line.strip()]
    digest = hashlib.sha256(repr((QEMU_SUITE, arguments, scripts)).encode()).hexdigest()[:24]
    stored = find_cache() / "boots" / kernel.release / f"{digest}.json"
    if not stored.exists():
        initrd = pack_probe_with_kvm(kernel) if kvm else pack_probe(cpu.architecture)
        report = _run(kernel, cpu, [*arguments, "-initrd", str(initrd)])
        stored.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=stored.parent, delete=False) as draft:
            json.dump(vars(report), draft)
        os.replace(draft.name, stored)
    return Report(**json.loads(stored.read_text()))


def _run(kernel: Kernel, cpu: Cpu, arguments: list[str]) -> Report:
    image = kernel.redirect_arch_capabilities() if "+arch-capabilities" in cpu.model else kernel.unpack_image()
    command = [*_qemu_command(cpu), *arguments, "-kernel", str(image)]
    lines = []
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as qemu:
        assert qemu.stdout
        for line in qemu.stdout:
            lines.append(line)
            if _LAST_LINE in line:
                break
        # Not terminate(), which may reap the process, and its CPU time with it.
        os.kill(qemu.pid, signal.SIGTERM)
        _, qemu.returncode, usage = os.wait4(qemu.pid, 0)
    text = (
        b"".join(line for line in lines if b"TCG doesn't support" not in line)
        .decode(errors="replace")
        .replace("\r", "")
    )
    if _LAST_LINE.decode() not in text:
        raise BootError(f"Linux {kernel.release} did not boot with {' '.join(arguments)}:\n{text[:6000]}")
    _, *pieces = _FILE_NAME.split(text)
    return Report(dict(zip(pieces[::2], pieces[1::2], strict=True)), usage.ru_utime + usage.ru_stime)


def _qemu_command(cpu: Cpu) -> list[str]:
    tree = unpack_qemu()
    (loader,) = tree.glob("usr/lib/*/ld-linux*")
    return [
        *("timeout", str(TIMEOUT_S), "env", f"QEMU_MODULE_DIR={loader.parent}/qemu"),
        *(str(loader), "--library-path", str(loader.parent), f"{tree}/usr/bin/qemu-system-{cpu.machine}"),
        *("-L", f"{tree}/usr/share/qemu", "-L", f"{tree}/usr/share/seabios", "-accel", "tcg,thread=single"),
        *("-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"),
    ]
