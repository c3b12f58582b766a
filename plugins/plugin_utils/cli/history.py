"""Show each pool's runs over time, and where its cost or its state changed. Also write a page with charts."""

import argparse
from pathlib import Path

from ...module_utils import files
from ..common.errors import InputError
from . import options

PAGE = "history.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="a run, or a folder of runs")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help=f"the page (default: {PAGE} beside the last run; none with --json)"
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..report.history.text import build_section
    from ..results.history.runs import read_runs
    from ..results.history.timeline import build_history

    history = build_history(*read_runs(arguments.folders))
    options.show(build_section(history), arguments)
    if arguments.json and not arguments.out:
        return
    from ..report.history import page

    path = arguments.out or history.runs[-1].path.resolve().with_name(PAGE)
    _write_page(path, page.render(history))
    if not arguments.json:
        print(f"\nCharts: {path}")


def _write_page(path: Path, text: str) -> None:
    try:
        if path.is_file() and path.stat().st_size and not _is_history(path):
            raise InputError(f"{path} exists and is not a history. Name another file with --out", code="file-exists")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Name one with --out, such as {PAGE}", code="not-a-file")
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, text.encode(errors="replace"))
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Name another file with --out", code="unwritable-file"
        ) from None


def _is_history(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>Sidelab history</title>" in file.read(4096)
