"""The options that several commands share, and the printing of a command's answer."""

import argparse
import contextlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..common.errors import InputError, located
from ..common.text import one_line
from ..mitigations import threats
from ..results.samples.hints import ROLES, Hints, parse_columns
from ..settings import questions
from ..settings.kinds import parse_margin
from .messages import tell

# pandas takes a second to load, which `--help` and the other commands need not wait for.
if TYPE_CHECKING:
    from ..report.answers.section import Section
    from ..results.decisions.study import Study

_OWN_BASELINE = "the run's own, else the first"


def add_inputs(parser: argparse.ArgumentParser, baseline: str = _OWN_BASELINE) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a run folder, or a table as CSV or .xlsx"
    )
    add_reading(parser, baseline)


def add_reading(parser: argparse.ArgumentParser, baseline: str = _OWN_BASELINE) -> None:
    parser.add_argument("--baseline", metavar="NAME", help=f"the config to compare with (default: {baseline})")
    parser.add_argument("--better", choices=["lower", "higher"], help="for a CSV that does not say")
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a CSV's decimal mark, . or ,")
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=HEADING",
        help=f"what a table's column holds, as in config=Kernel; may be repeated. The roles: {', '.join(ROLES)}",
    )
    parser.add_argument("--sheet", metavar="NAME", help="read only this sheet of a workbook")


def read_hints(arguments: argparse.Namespace) -> Hints:
    return Hints(arguments.better, arguments.decimal, parse_columns(arguments.column), arguments.sheet, tell)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_title(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--title", default="", type=one_line, metavar="TEXT", help="the page's heading")


def add_threat_model(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(threats.models())
    parser.add_argument("--threat-model", metavar="NAME", help=f"{names} (default: the run's own, else the last)")


def add_budget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--budget",
        action="append",
        metavar="[METRIC=]PERCENT",
        help="the most overhead that a config may have; repeat it for single metrics, as in 'p99 latency=20' "
        "(default: the run's own)",
    )


def add_sizing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--hosts",
        action="append",
        metavar="[GROUP=]N",
        help="the hosts that you have; for each group, named by its pool, its CPU or its measured hosts, as in db=40 "
        "(default: the pools' sizes in the run's inventory)",
    )
    for flags, value, meaning in (
        (["--mix"], "WORKLOAD=SHARE,...", "shares of today's busy time"),
        (["--utilisation", "--utilization"], "PERCENT", "how busy the hosts are today"),
        (["--target"], "PERCENT", "how busy they may be (default: as busy as today)"),
        (["--price"], "AMOUNT", "what one host costs"),
    ):
        parser.add_argument(*flags, action="append", metavar=f"[GROUP=]{value}", help=meaning)


def read_overrides(arguments: argparse.Namespace) -> questions.Questions:
    """Read the questions from the options. They override the questions that a run has stored."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}

    def parsed(name: str, parse: Callable[[Any], Any]) -> Any:
        with located(f"--{name.replace('_', '-')}"):
            return parse(given[name]) if name in given else None

    sizing = {key: given[key] for key in questions.SIZING_KEYS if key in given}
    return questions.Questions(
        parsed("threat_model", threats.model),
        parsed("budget", questions.parse_budget),
        questions.parse_sizing(sizing, prefix="--") if sizing else None,
        given.get("since"),
        given.get("baseline"),
        parsed("negligible", parse_margin),
    )


def load_study(arguments: argparse.Namespace, paths: Sequence[Path]) -> "Study":
    from ..results.decisions.study import Study
    from ..results.evidence import inputs

    asked = read_overrides(arguments)
    study = Study.ask(inputs.load(paths, read_hints(arguments)), asked)
    if study.analysis.screenings and study.analysis.rows.empty:
        raise InputError(
            f"{study.dataset.title} is a screening, whose configs are not meant for production. `sidelab report` shows "
            "its costs. To decide on a config, measure it in a run of its own",
            code="only-a-screening",
        )
    return study


def show(section: "Section", arguments: argparse.Namespace) -> None:
    from ..report import terminal

    # The gate must keep its exit status even if the reader closes the pipe, as `| head` does.
    with contextlib.suppress(BrokenPipeError):
        print(
            json.dumps(section.data, indent=2, allow_nan=False) if arguments.json else terminal.render_section(section)
        )
