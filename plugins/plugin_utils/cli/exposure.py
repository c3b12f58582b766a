"""Show what each config leaves open beside its cost, and the cheapest that leaves nothing open."""

import argparse

from ..common.errors import InputError
from ..common.values import choices_hint
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_threat_model(parser)
    parser.add_argument("--host", action="append", metavar="NAME", help="only this host")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..report.answers import exposure
    from ..results.decisions import choice

    machines = choice.assess_machines(options.load_study(arguments, arguments.inputs))
    if not machines:
        raise InputError(
            "the input has no vulnerability status from a proven trial. Give a run folder, not a CSV; "
            "`sidelab state` explains a saved report",
            code="needs-run-folder",
        )
    hosts = list({machine.host: None for machine in machines})
    for name in arguments.host or []:
        if name not in hosts:
            raise InputError(
                f"no host with a proven trial is named '{name}'. {choices_hint(name, hosts[:30])}", code="unknown-host"
            )
    chosen = [machine for machine in machines if not arguments.host or machine.host in arguments.host]
    options.show(exposure.build_section(chosen), arguments)
