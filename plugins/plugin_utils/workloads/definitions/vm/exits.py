"""Time the two ways out of an x86-64 guest: to KVM in the host's kernel, and on to QEMU in its user space."""

import ctypes
import mmap
import sys
import time

EXITS_PER_CALL = 200
# The port for a BIOS's progress codes. QEMU answers it, and does nothing else.
PORT = 0x80
# Each is a function that makes as many exits as its argument says.
LOOPS = {
    # push rbx; again: xor eax, eax; xor ecx, ecx; cpuid; dec edi; jnz again; pop rbx; ret
    "exit to KVM": "53 31c0 31c9 0fa2 ffcf 75f6 5b c3",
    # again: in al, PORT; dec edi; jnz again; ret
    "exit to QEMU": f"e4{PORT:02x} ffcf 75fa c3",
}


def time_exit(code: bytes, seconds: float) -> float:
    """Return the mean time of one exit, in nanoseconds."""
    page = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    page.write(code)
    loop = ctypes.CFUNCTYPE(None, ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))
    loop(EXITS_PER_CALL)
    started, elapsed, calls = time.perf_counter_ns(), 0, 0
    while not calls or elapsed < seconds * 1e9:
        loop(EXITS_PER_CALL)
        elapsed, calls = time.perf_counter_ns() - started, calls + 1
    return elapsed / calls / EXITS_PER_CALL


if ctypes.CDLL(None).ioperm(ctypes.c_ulong(PORT), ctypes.c_ulong(1), 1):
    sys.exit("the guest's kernel lets no program read a port. Turn its lockdown off")
for name, code in LOOPS.items():
    print(f"{name}: {time_exit(bytes.fromhex(code), float(sys.argv[1])):.1f} ns")
