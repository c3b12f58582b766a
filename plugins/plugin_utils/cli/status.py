"""Show where each host of a run stands."""

import argparse
import json
from pathlib import Path

from ..common.errors import InputError
from ..common.values import choices_hint
from ..run.fleet.overview import Overview, count_trials
from ..store.run_folder import RunFolder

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
    named = RunFolder(REPORTS / typed)
    folder = named if named.exists() else RunFolder(typed)
    names = sorted(header.parent.name for header in REPORTS.glob("*/run.json"))
    if names and not folder.path.exists():
        raise InputError(
            f"there is no run '{typed}' under {REPORTS.resolve()}. {choices_hint(str(typed), names[-20:])}",
            code="unknown-run",
        )
    folder.header()
    return folder


def _read_unfinished_or_latest() -> list[Overview]:
    headers = sorted(REPORTS.glob("*/run.json"), key=lambda path: path.stat().st_mtime)
    if not headers:
        raise InputError(f"there is no run under {REPORTS.resolve()}. Give the run's folder", code="no-run")
    every = [Overview.read(RunFolder(header.parent)) for header in headers]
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
