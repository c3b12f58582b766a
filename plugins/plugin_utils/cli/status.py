"""Show where each host of a run stands."""

import argparse
import json
from pathlib import Path

from ..common.errors import InputError
from ..common.values import choices_hint
from ..run.fleet.overview import Overview, count_trials
from ..store.run_folder import CHANGES, RunFolder, list_runs

REPORTS = Path("reports")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="RUN",
        help="the run's folder, or its name under reports/ (default: every unfinished run there, or else the latest)",
    )
    parser.add_argument("--json", action="store_true", help="print a list of runs, as JSON")


def run(arguments: argparse.Namespace) -> None:
    overviews = [Overview.read(find_run(arguments.folder))] if arguments.folder else _read_unfinished_or_latest()
    if arguments.json:
        print(json.dumps([*map(_describe_for_json, overviews)], indent=1))
    else:
        print("\n\n".join(overview.describe() for overview in overviews))


def find_run(typed: Path) -> RunFolder:
    named = (RunFolder(parent / typed) for parent in (REPORTS, REPORTS / CHANGES))
    folder = next((each for each in named if each.exists()), RunFolder(typed))
    names = sorted(each.path.name for each in list_runs(REPORTS))
    if names and not folder.path.exists():
        raise InputError(
            f"there is no run '{typed}' under {REPORTS.resolve()}. {choices_hint(str(typed), names[-20:])}",
            code="unknown-run",
        )
    folder.header()
    return folder


def _read_unfinished_or_latest() -> list[Overview]:
    every = [*map(Overview.read, list_runs(REPORTS))]
    if not every:
        raise InputError(f"there is no run under {REPORTS.resolve()}. Give the run's folder", code="no-run")
    return [each for each in every if not each.is_over] or every[-1:]


def _describe_for_json(overview: Overview) -> dict[str, object]:
    hosts = [
        {
            "host": name,
            "phase": state.phase.value,
            "status": state.word,
            "detail": state.detail or None,
            "trials": count_trials(overview.run.host(name)),
            "at": state.at or None,
        }
        for name, state in overview.hosts.items()
    ]
    return {"run": overview.run.path.name, "state": overview.state, "hosts": hosts}
