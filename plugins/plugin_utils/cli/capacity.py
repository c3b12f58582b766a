"""Count the extra hosts that each config takes for the same work."""

import argparse

from ..model.errors import InputError
from ..questions import Sizing
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, baseline="the stock config, else the first")
    options.add_sizing(parser, required=True)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..decisions import capacity
    from ..report.answers.capacity import section, why_not

    sizing = options.sizing(arguments) or Sizing()
    study = options.study(arguments, arguments.inputs)
    found = capacity.count(study if arguments.baseline else study.from_stock(), sizing)
    if not found.counted:
        raise InputError(" ".join([why_not(found), *found.notes]))
    options.show(section(found), arguments)
