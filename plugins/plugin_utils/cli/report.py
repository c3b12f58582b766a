"""Make a report from run folders and samples CSVs, and print its decision."""

import argparse
from pathlib import Path

from ..store.run_folder import RunFolder
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: a run's own folder, else reports/NAME-report)",
    )
    parser.add_argument(
        "--negligible",
        metavar="PERCENT",
        help="an interval within this margin is negligible (default: the run's own, else 1)",
    )
    options.add_title(parser)
    parser.add_argument("--full", action="store_true", help="print every finding, and each host's tables")
    options.add_threat_model(parser)
    options.add_budget(parser)
    options.add_sizing(parser)
    parser.add_argument("--since", type=Path, metavar="OLD", help="an earlier run or samples CSV to compare with")


def run(arguments: argparse.Namespace) -> None:
    # pandas takes a second to load, which the other commands need not wait for.
    from ..report import writer

    out = arguments.out or _choose_folder(arguments.inputs)
    hints = options.read_hints(arguments)
    overrides = options.read_overrides(arguments)
    written = writer.write(writer.Request(arguments.inputs, out, overrides, hints=hints, title=arguments.title))
    print(written.printout(arguments.full, "add --full to this command"))


def _choose_folder(inputs: list[Path]) -> Path:
    if len(inputs) == 1 and RunFolder(inputs[0]).exists():
        return inputs[0]
    first = inputs[0].resolve().stem
    return Path("reports", f"{first}-report" if len(inputs) == 1 else f"{first}-and-{len(inputs) - 1}-more-report")
