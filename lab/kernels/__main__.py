"""Boot a real kernel on an emulated CPU, and print its status lines as `sidelab state -` reads them."""

import argparse
import sys

from .boot import BootError, boot
from .cpus import CPUS
from .packages import SUITES

parser = argparse.ArgumentParser(prog="python -m lab.kernels", description=__doc__)
parser.add_argument("kernel", choices=SUITES)
parser.add_argument("cpu", choices=CPUS)
parser.add_argument("options", nargs="*", help="for the kernel's command line")
parser.add_argument("--kvm", action="store_true", help="load KVM's core module first")
parser.add_argument("--all", action="store_true", help="also print the CPU's flags, the log and the other files")
arguments = parser.parse_intermixed_args()
try:
    report = boot(arguments.kernel, arguments.cpu, " ".join(arguments.options), arguments.kvm)
except BootError as error:
    sys.exit(f"{parser.prog}: {error}")
for message in report.list_rejections():
    print(f"the kernel rejected an option: {message}", file=sys.stderr)
for name, text in report.files.items():
    if arguments.all or "/vulnerabilities/" in name:
        print(*(f"/{name}:{line}" for line in text.splitlines() if line), sep="\n")
