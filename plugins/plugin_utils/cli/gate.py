"""Hold each config against the baseline. Exit 0: within the budget, 3: over it or unsafe, 4: cannot tell."""

import argparse
from pathlib import Path

from ..common.errors import InputError
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_budget(parser)
    parser.add_argument("--config", action="append", default=[], metavar="NAME", help="judge only this config")
    options.add_threat_model(parser)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the tests as JUnit XML")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..report.answers.gate import build_section, render_junit
    from ..results.decisions import gate
    from ..store.last_result import EXIT_STATUS

    if arguments.junit and arguments.junit.resolve() in [path.resolve() for path in arguments.inputs]:
        raise InputError(f"--junit: {arguments.junit} is an input. Name another file", code="overwrites-input")
    study = options.load_study(arguments, arguments.inputs)
    if not study.inquiry.has_budget:
        raise InputError("the input has no budget of its own. Give one, such as --budget 3", code="no-budget")
    judged = gate.judge(study, arguments.config)
    if arguments.junit:
        arguments.junit.parent.mkdir(parents=True, exist_ok=True)
        arguments.junit.write_bytes(render_junit(judged))
    options.show(build_section(judged), arguments)
    return EXIT_STATUS[judged.outcome]
