"""On this machine: prove, measure and store one trial, prepare the next, and ask for a reboot."""

import argparse
import os
import socket
from pathlib import Path

from ...module_utils.errors import HostError
from ..common import values
from ..common.errors import HostRefusedError, InputError, located
from ..common.text import one_line
from ..run.planning.latest import NoCandidateError
from ..run.stepping import settings_file
from ..run.stepping.machine import ThisMachine, find_sudo_uid
from ..run.stepping.stepper import Stepper
from ..settings.parsing import Settings
from ..store.run_folder import RunFolder
from .messages import tell

DEFAULT_RUN = "steps"
FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        default=Path("group_vars/fleet.yml"),
        metavar="FILE",
        help="the sidelab_* settings, in YAML (default: group_vars/fleet.yml)",
    )
    parser.add_argument("--host", metavar="NAME", help="the machine's name in the report (default: its host name)")
    parser.add_argument("--stop", action="store_true", help="leave out the remaining trials, and put the machine back")


def run(arguments: argparse.Namespace) -> int:
    settings = settings_file.load(arguments.file, Path.cwd())
    with located("--host"):
        host = values.name(arguments.host or socket.gethostname())
    if os.geteuid() != 0 and settings.may_reboot:
        raise InputError(
            "the matrix needs boot entries or switches that only root can write. Run this with sudo", code="needs-root"
        )
    folder = RunFolder(settings.reports_dir / (settings.run or DEFAULT_RUN))
    stepper = Stepper(settings, folder, host, ThisMachine(settings, folder.key(host)), _say)
    made = [path for path in (settings.reports_dir, folder.path) if not path.exists()]
    try:
        return _write_report(folder, host, settings) if stepper.step(arguments.stop) else 0
    except NoCandidateError as error:
        _say(f"{host}: {error}")
        return 0
    except (HostRefusedError, HostError) as error:
        raise InputError(f"{host}: {error}", code=error.code) from None
    finally:
        _give_to_user([*made, folder.path, *folder.path.rglob("*")])


def _say(text: str) -> None:
    print("\n".join(map(one_line, text.split("\n"))), flush=True)


def _write_report(folder: RunFolder, host: str, settings: Settings) -> int:
    # pandas takes a second to load, which the steps before the last need not wait for.
    from ..report.conclusion import conclude

    ended = conclude(folder.path, settings, [host])
    print(ended.written.printout())
    for problem in ended.problems:
        tell(problem)
    return FAILED if ended.problems else 0


def _give_to_user(paths: list[Path]) -> None:
    """Give the files to the user who ran sudo. Otherwise `sidelab report` would need sudo too."""
    if uid := find_sudo_uid():
        for path in filter(os.path.lexists, paths):
            os.lchown(path, uid, int(os.environ.get("SUDO_GID", -1)))
