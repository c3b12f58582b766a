"""The `sidelab` command. Bad input exits 2 with one plain message."""

import argparse
import importlib
import io
import keyword
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..common.errors import InputError
from .messages import tell

BAD_INPUT = 2
COLLECTION = Path(__file__).parents[3]
# Each command has a module of its name. Only the chosen one is imported, so that --help answers at once.
COMMANDS = {
    "init": "write a starting project",
    "report": "make a report from runs and CSV files",
    "summary": "make one page for management from several runs and a survey",
    "exposure": "show what each config leaves open, and its cost",
    "capacity": "count the extra hosts that each config needs",
    "gate": "pass or fail each config against a budget",
    "compare": "show what changed between two runs",
    "history": "show runs over time, and where cost or state changed",
    "import": "turn other tools' results into a samples CSV",
    "state": "explain a saved vulnerability report",
    "status": "show where each host of a run stands",
    "step": "run one trial on this machine, without Ansible",
    "stop": "end a run early, and restore its hosts",
    "workloads": "list the workloads and their options",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parsed = _build_parser(arguments).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    exit_status = 0
    try:
        exit_status = parsed.run(parsed) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        tell(f"{error} [{error.code}]")
        return BAD_INPUT
    except OSError as error:
        tell(error)
        return BAD_INPUT
    return exit_status


def _build_parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sidelab",
        description="Find out what CPU-vulnerability mitigations cost on your hosts.",
        epilog="To measure, run: ansible-playbook run-matrix.yml",
    )
    parser.add_argument("--version", action="version", version=f"sidelab {_find_version()}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    chosen = next((word for word in arguments if not word.startswith("-")), None)
    for name, purpose in COMMANDS.items():
        subparser = commands.add_parser(name, help=purpose)
        if name == chosen:
            command = importlib.import_module(f".{name}_" if keyword.iskeyword(name) else f".{name}", __package__)
            subparser.description = command.__doc__
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser


def _find_version() -> str:
    """Read the version from galaxy.yml, or from the MANIFEST.json that ansible-galaxy installs in its place."""
    source = next(filter(Path.exists, (COLLECTION / name for name in ("galaxy.yml", "MANIFEST.json"))))
    return str(re.findall(r'\bversion"?: "?([\w.+-]+)', source.read_text())[0])
