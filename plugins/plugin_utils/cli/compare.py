"""Show what changed between two runs, in cost and in state."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the earlier run folder or samples CSV")
    parser.add_argument("new", type=Path, metavar="NEW", help="the later one")
    options.add_reading(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..report.answers.comparison import build_section
    from ..results.decisions.comparison import compare

    old, new = (options.load_study(arguments, [path]) for path in (arguments.old, arguments.new))
    options.show(build_section(compare(old, new)), arguments)
