"""Processors, by the names that they and the kernel give them."""

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
X86 = "x86_64"
