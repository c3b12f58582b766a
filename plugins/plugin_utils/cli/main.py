"""The `sidelab` command. Bad input exits 2 with one plain message."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..common.errors import InputError
from ..common.text import one_line
from . import capacity, compare, exposure, gate, import_, init, report, state, status, step, stop, workloads

BAD_INPUT = 2
COLLECTION = Path(__file__).parents[3]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="sidelab",
        description="What CPU-vulnerability mitigations cost. To measure: ansible-playbook run-matrix.yml",
    )
    parser.add_argument("--version", action="version", version=f"sidelab {_find_version()}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in (init, report, exposure, capacity, gate, compare, import_, state, status, step, stop, workloads):
        name = command.__name__.rpartition(".")[2].rstrip("_")
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    parsed = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    exit_status = 0
    try:
        exit_status = parsed.run(parsed) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        print(f"sidelab: {one_line(error)} [{error.code}]", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(f"sidelab: {one_line(error)}", file=sys.stderr)
        return BAD_INPUT
    return exit_status


def _find_version() -> str:
    """Read the version from galaxy.yml, or from the MANIFEST.json that ansible-galaxy installs in its place."""
    source = next(filter(Path.exists, (COLLECTION / name for name in ("galaxy.yml", "MANIFEST.json"))))
    return str(re.findall(r'\bversion"?: "?([\w.+-]+)', source.read_text())[0])
