"""Write an uncompressed cpio that holds an empty ACPI table, named SIDELAB. Usage: make_initrd.py FILE.

The kernel finds such a table by the same scan as microcode, which ends at the first compressed initrd.
"""

import struct
import sys
from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.microcode import initrd

table = bytearray(struct.pack("<4sIBB6s8sI4sI", b"SSDT", 36, 2, 0, b"LAB", b"SIDELAB", 1, b"LAB", 1))
table[9] = -sum(table) % 256
Path(sys.argv[1]).write_bytes(initrd.archive("kernel/firmware/acpi/lab.aml", bytes(table)))
