"""Time the two ways out of an x86-64 guest: to KVM in the host's kernel, and on to QEMU in its user space."""

import ctypes
import fcntl
import mmap
import os
import sys
import termios
import time
from collections.abc import Callable
from itertools import repeat, starmap

EXITS = 200
# push rbx; again: xor eax, eax; xor ecx, ecx; cpuid; dec edi; jnz again; pop rbx; ret
CPUID_LOOP = bytes.fromhex("53 31c0 31c9 0fa2 ffcf 75f6 5b c3")


def print_time(name: str, batch: Callable[[], object]) -> None:
    batch()
    started, elapsed, batches = time.perf_counter_ns(), 0, 0
    while not batches or elapsed < float(sys.argv[1]) * 1e9:
        batch()
        elapsed, batches = time.perf_counter_ns() - started, batches + 1
    print(f"{name}: {elapsed / batches / EXITS:.1f} ns")


page = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
page.write(CPUID_LOOP)
run_cpuid = ctypes.CFUNCTYPE(None, ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))
print_time("exit to KVM", lambda: run_cpuid(EXITS))

# The kernel reads one register of QEMU's serial port for each call. A program may not read ports under lockdown.
read_status = os.open("/dev/ttyS1", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK), termios.TIOCMGET, bytearray(4)
print_time("exit to QEMU", lambda: max(starmap(fcntl.ioctl, repeat(read_status, EXITS))))
