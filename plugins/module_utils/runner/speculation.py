"""Per-process mitigations. Children inherit them, and no privilege is needed."""

from __future__ import annotations

import ctypes
import os

from ..errors import HostError

PR_SET_SPECULATION_CTRL = 53
PR_SPEC_DISABLE = 4
CONTROLS = {"store_bypass": 0, "indirect_branch": 1}
# What /proc/PID/status shows before and after a process has restricted itself.
UNRESTRICTED = {"store_bypass": "thread vulnerable", "indirect_branch": "conditional enabled"}
RESTRICTED = {"store_bypass": "thread mitigated", "indirect_branch": "conditional disabled"}


def restrict(control: str) -> None:
    arguments = (ctypes.c_ulong(value) for value in (CONTROLS[control], PR_SPEC_DISABLE, 0, 0))
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_SPECULATION_CTRL, *arguments):
        raise HostError(
            f"the kernel refused to mitigate {control}: {os.strerror(ctypes.get_errno())}", code="prctl-refused"
        )
