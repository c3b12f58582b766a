"""Make one page for management from several runs and a survey. Each run keeps its own verdict."""

import argparse
from pathlib import Path

from ...module_utils import files
from ..common.errors import InputError
from ..common.text import read_bytes
from . import options

MAX_PAGE_MIB = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a run folder, a samples CSV, or reports/survey"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("reports/summary.html"), metavar="FILE", help="default: %(default)s"
    )
    options.add_title(parser)
    options.add_reading(parser)
    options.add_threat_model(parser)
    options.add_budget(parser)
    options.add_sizing(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..report.content import compose
    from ..report.summary import page, survey
    from ..report.summary.pools import summarise
    from ..results.evidence import inputs

    out = arguments.out / page.FILE if arguments.out.is_dir() else arguments.out
    if out.exists() and not (out.is_file() and page.MARK.encode() in read_bytes(out, MAX_PAGE_MIB)):
        raise InputError(f"{out} exists and is not a summary. Name another file with --out", code="file-exists")
    given = {path: survey.find_file(path) for path in {each.resolve(): each for each in arguments.inputs}.values()}
    surveys = [file for file in given.values() if file]
    if len(surveys) > 1:
        raise InputError("there are several surveys. Give only the latest", code="several-surveys")
    asked, hints = options.read_overrides(arguments), options.read_hints(arguments)
    summaries = [
        summarise(compose(inputs.load([path], hints), asked, hints=hints)) for path in given if not given[path]
    ]
    measured = {host for summary in summaries for host in summary.hosts}
    text = page.render(summaries, arguments.title, survey.read(surveys[0], asked.model, measured) if surveys else None)
    out.parent.mkdir(parents=True, exist_ok=True)
    files.replace(out, text.encode(errors="replace"))
    print(f"Summary: {out.resolve()}")
