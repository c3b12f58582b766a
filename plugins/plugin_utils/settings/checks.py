"""The commands that judge a config once it runs: the user's own, and spectre-meltdown-checker."""

import base64
import hashlib
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common import values
from ..common.errors import InputError, located
from ..common.text import read_bytes

MAX_CHECKS, MAX_FILE_MIB = 32, 8
DEFAULT_TIMEOUT_S = 600.0
CHECKER = "spectre-meltdown-checker"
_KEYS = ("name", "command", "root", "timeout")


@dataclass(frozen=True)
class Check:
    name: str
    command: str
    root: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    # A file to send along: its place in the folder that the command runs in, and its path here.
    file: tuple[str, Path] | None = None
    second_opinion: bool = False

    def for_host(self) -> dict[str, Any]:
        files = {self.file[0]: base64.b64encode(read_bytes(self.file[1], MAX_FILE_MIB)).decode()} if self.file else {}
        digest = hashlib.sha256(repr((self.command, self.root, files)).encode()).hexdigest()[:16]
        fields = ("name", "command", "root", "timeout_s", "second_opinion")
        return {name: getattr(self, name) for name in fields} | {"files": files, "digest": digest}


def parse(typed: object, project: Path) -> list[Check]:
    # A command may hold commas, so bare text is one command and no list.
    bare = isinstance(typed, str) and typed.strip() and not re.match(r'\s*(\[\s*["{\]]|\{\s*")', typed)
    entries = [typed] if bare else values.items(typed)
    if len(entries) > MAX_CHECKS:
        raise InputError(f"it has {len(entries)} checks, and the limit is {MAX_CHECKS}")
    checks = []
    for number, entry in enumerate(entries, 1):
        with located(f"check {number}"):
            checks.append(_check(entry if isinstance(entry, dict) else {"command": entry}, project))
    values.require_distinct((check.name for check in checks), "check")
    return checks


def second_opinion(typed: object, project: Path) -> list[Check]:
    """From true, false, or the script's path. With true, the controller's copy serves the hosts that have none."""
    try:
        wanted = typed not in (None, "") and values.boolean(typed)
    except InputError:
        named = _sendable(project / Path(values.text(typed)).expanduser())
        return [Check(CHECKER, "exec sh ./checker --batch json", True, file=("checker", named), second_opinion=True)]
    if not wanted:
        return []
    ours = shutil.which(CHECKER)
    command = (
        f"if command -v {CHECKER} >/dev/null; then exec {CHECKER} --batch json; fi\n"
        "if [ -f checker ]; then exec sh ./checker --batch json; fi\n"
        "echo 'it is installed neither on the host nor on the controller' >&2; exit 127"
    )
    return [Check(CHECKER, command, True, file=("checker", Path(ours)) if ours else None, second_opinion=True)]


def _check(typed: object, project: Path) -> Check:
    given = values.mapping(typed, _KEYS)
    with located("command"):
        command = values.text(given.get("command"))
        if not command.strip():
            raise InputError("it is empty")
        file = _named_file(command, project)
    with located("name"):
        name = values.name(given.get("name", " ".join(command.split())[:60]))
    with located("root"):
        root = values.boolean(given.get("root", False))
    with located("timeout"):
        return Check(name, command, root, values.seconds(given.get("timeout", DEFAULT_TIMEOUT_S)), file)


def _named_file(command: str, project: Path) -> tuple[str, Path] | None:
    """`./check.sh` means that file of the project, on every host."""
    try:
        first = next(iter(shlex.split(command, comments=True)), "")
    except ValueError:
        return None  # the shell will judge it
    if not re.fullmatch(r"[\w.+ -]+(/[\w.+ -]+)+", first):
        return None
    if ".." in Path(first).parts:
        raise InputError(f"{first} is outside the project. Move it in, or name its whole path on the host")
    return os.path.normpath(first), _sendable(project / first)


def _sendable(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Relative paths start where ansible-playbook runs")
    with located(str(path)):
        read_bytes(path, MAX_FILE_MIB)
    return path
