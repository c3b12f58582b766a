"""Which per-process controls this machine's kernel offers. Many hypervisors pass none on, and QEMU emulates none."""

from pathlib import Path

_STATUS = Path("/proc/self/status").read_text()
CONTROLS_STORE_BYPASS = "\tthread vulnerable" in _STATUS
HAS_A_CONTROL = CONTROLS_STORE_BYPASS or "\tconditional enabled" in _STATUS
