"""Make a report from run folders and samples CSVs, and print its tables."""

import argparse
from pathlib import Path

from ..model.errors import located
from ..runfolder import RunFolder
from ..settings import defaults, negligible_pct


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a run folder or a samples CSV")
    parser.add_argument("--baseline", metavar="NAME", help="the config to compare with (default: the first)")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: a run's own folder, else reports/NAME-report)",
    )
    parser.add_argument(
        "--negligible",
        metavar="PERCENT",
        default=defaults()["sidelab_negligible"],
        help="an interval within this margin is negligible (default: 1)",
    )
    parser.add_argument("--better", choices=["lower", "higher"], help="for a CSV that does not say")
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a CSV's decimal mark, . or ,")


def run(arguments: argparse.Namespace) -> None:
    # pandas takes a second to load, which the other commands need not wait for.
    from ..report import writer
    from ..samples.reading import Hints

    with located("--negligible"):
        margin = negligible_pct(arguments.negligible)
    out = arguments.out or _default_folder(arguments.inputs)
    hints = Hints(arguments.better, arguments.decimal)
    written = writer.write(writer.Request(arguments.inputs, out, arguments.baseline, margin, hints))
    print(written.printout())


def _default_folder(inputs: list[Path]) -> Path:
    if len(inputs) == 1 and RunFolder(inputs[0]).exists():
        return inputs[0]
    first = inputs[0].resolve().stem
    return Path("reports", f"{first}-report" if len(inputs) == 1 else f"{first}-and-{len(inputs) - 1}-more-report")
