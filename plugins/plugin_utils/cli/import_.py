"""Turn other tools' result files into a samples CSV on standard output. Each file is a trial."""

import argparse
import io
import sys
from pathlib import Path

from ..common.errors import InputError
from ..common.text import one_line
from .messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a file, or a folder of them, "
        "from CrystalDiskMark, DiskSpd, fio, Cinebench, Geekbench, Phoronix, hyperfine or Factorio",
    )
    parser.add_argument("--host", required=True, help="the machine that the files are from")
    parser.add_argument("--config", required=True, help="the state that it was in, such as 'BIOS A15'")
    parser.add_argument("--workload", metavar="NAME", help="a name for what was measured, such as a drive's")
    parser.add_argument(
        "--system",
        action="append",
        default=[],
        metavar="NAME",
        help="take only this system of a Phoronix file, or this host of fio's clients; may be repeated",
    )


def run(arguments: argparse.Namespace) -> None:
    # pandas takes a second to load, which the other commands need not wait for.
    from ..results.importing import trials
    from ..results.samples.writing import write_rows

    for option in ("host", "config", "workload"):
        name = getattr(arguments, option)
        if name is not None and not 0 < len(one_line(name).strip()) <= trials.MAX_NAME_LENGTH:
            raise InputError(f"--{option} needs a name of 1 to {trials.MAX_NAME_LENGTH} characters", code="bad-name")
    imported = trials.load(
        trials.Request(arguments.files, arguments.host, arguments.config, arguments.workload, arguments.system)
    )
    for note in imported.notes:
        tell(note)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    write_rows(imported.rows, trials.COLUMNS, sys.stdout)
