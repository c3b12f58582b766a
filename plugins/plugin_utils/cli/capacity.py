"""Count the extra hosts that each config takes for the same work."""

import argparse

from ..common.errors import InputError
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, baseline="the stock config, else the first")
    options.add_sizing(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..report.answers.capacity import build_section, explain_no_count
    from ..results.decisions import capacity

    study = options.load_study(arguments, arguments.inputs)
    if study.rows.empty:
        raise InputError("the input has no result to count hosts from", code="cannot-count")
    asked = study.inquiry
    is_stored = not asked.overrides.sizing and any(each.sizing for each in asked.for_all())
    if not (arguments.hosts or is_stored or any(scope.is_counted for scope in study.scopes.values())):
        raise InputError("say how many hosts you have, such as --hosts 100", code="no-host-count")
    found = capacity.count_as_asked(study if arguments.baseline else study.from_stock())
    if not any(each.counted for each in found):
        raise InputError(" ".join([explain_no_count(found[0]), *found[0].notes]), code="cannot-count")
    options.show(build_section(found), arguments)
