"""What several commands take, and how those that answer a question print it."""

import argparse
import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import questions
from ..mitigations import threats
from ..model.errors import located

# pandas takes a second to load, which `--help` and the other commands need not wait for.
if TYPE_CHECKING:
    from ..decisions.study import Study
    from ..report.answers.section import Section


def add_inputs(parser: argparse.ArgumentParser, baseline: str = "the first") -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a run folder or a samples CSV")
    add_reading(parser, baseline)


def add_reading(parser: argparse.ArgumentParser, baseline: str = "the first") -> None:
    parser.add_argument("--baseline", metavar="NAME", help=f"the config to compare with (default: {baseline})")
    parser.add_argument("--better", choices=["lower", "higher"], help="for a CSV that does not say")
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a CSV's decimal mark, . or ,")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_threat_model(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(threats.models())
    parser.add_argument("--threat-model", metavar="NAME", default=threats.STRICTEST, help=f"{names} (the default)")


def threat_model(arguments: argparse.Namespace) -> threats.ThreatModel:
    with located("--threat-model"):
        return threats.model(arguments.threat_model)


def add_budget(parser: argparse.ArgumentParser, required: bool) -> None:
    meaning = "the most overhead that a config may have on any workload"
    parser.add_argument("--budget", metavar="PERCENT", required=required, help=meaning)


def budget_pct(arguments: argparse.Namespace) -> float:
    with located("--budget"):
        return questions.budget_pct(arguments.budget)


def add_sizing(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--hosts",
        action="append",
        required=required,
        metavar="[GROUP=]N",
        help="the hosts that you have; for each group, named by its CPU or by its measured hosts, as in 'db*=40'",
    )
    parser.add_argument("--mix", action="append", metavar="WORKLOAD=SHARE,...", help="shares of today's busy time")
    parser.add_argument("--utilisation", "--utilization", metavar="PERCENT", help="how busy the hosts are today")
    parser.add_argument("--target", metavar="PERCENT", help="how busy they may be (default: as busy as today)")
    parser.add_argument("--price", metavar="AMOUNT", help="what one host costs")


def sizing(arguments: argparse.Namespace) -> questions.Sizing | None:
    given = {key: value for key in questions.SIZING_KEYS if (value := getattr(arguments, key)) is not None}
    return questions.sizing(given, prefix="--") if given else None


def study(arguments: argparse.Namespace, paths: Sequence[Path]) -> "Study":
    from ..decisions.study import Study
    from ..evidence import inputs
    from ..samples.reading import Hints

    return Study.of(inputs.load(paths, Hints(arguments.better, arguments.decimal)), arguments.baseline)


def show(section: "Section", arguments: argparse.Namespace) -> None:
    from ..report import terminal

    # A reader that leaves early, as `| head` does, must not cost the gate its exit status.
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(section.data, indent=2, allow_nan=False) if arguments.json else terminal.answer(section))
