"""Have a run start no more trials, restore its hosts and write its report."""

import argparse
from pathlib import Path

from ..common.errors import InputError
from ..run.fleet.overview import ELSEWHERE, RUNNING, Overview
from .status import find_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="the run's folder, or its name under reports/")


def run(arguments: argparse.Namespace) -> None:
    folder = find_run(arguments.folder)
    overview = Overview.read(folder)
    if overview.is_over:
        print(f"The run {folder.path.name} has ended already, and every host is in service.")
        return
    if overview.is_stepped or overview.state not in (RUNNING, ELSEWHERE):
        print(overview.describe())
        raise InputError(
            "no playbook is running this run, so nothing was stopped and no host was restored", code="not-running"
        )
    folder.request_stop()
    if overview.state == RUNNING:
        print(f"The run {folder.path.name} will finish the trials in hand, and restore its hosts.")
    else:
        print(
            f"The run {folder.path.name} was started on another machine. If it is still running, it will finish the "
            "trials in hand, and restore its hosts. If not, run the playbook sidelab.fleet.restore."
        )
