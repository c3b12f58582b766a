"""Processors, by the names that they and the kernel give them."""

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
X86, ARM = "x86_64", "aarch64"
