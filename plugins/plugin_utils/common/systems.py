"""Operating systems, CPU vendors and architectures."""

from ...module_utils.records.state import State

LINUX, WINDOWS = SYSTEMS = ("linux", "windows")


def find_system(state: State) -> str:
    """Return the operating system of a state. Only a Windows host's state has the key `windows`."""
    return WINDOWS if WINDOWS in state else LINUX


INTEL, AMD = "GenuineIntel", "AuthenticAMD"
X86, ARM = "x86_64", "aarch64"
