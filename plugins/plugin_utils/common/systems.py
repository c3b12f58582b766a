"""The operating systems that a host may run."""

from collections.abc import Mapping
from typing import Any

LINUX, WINDOWS = SYSTEMS = ("linux", "windows")


def find_system(state: Mapping[str, Any]) -> str:
    """A Windows host's state has its kernel's raw answers under this key."""
    return WINDOWS if WINDOWS in state else LINUX


INTEL, AMD = "GenuineIntel", "AuthenticAMD"
X86, ARM = "x86_64", "aarch64"
