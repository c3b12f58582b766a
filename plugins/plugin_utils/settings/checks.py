"""Commands that test a config while it runs: the user's own, and spectre-meltdown-checker."""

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
    # A file to send with the command: its path in the command's folder on the host, and its path on the controller.
    file: tuple[str, Path] | None = None
    second_opinion: bool = False

    def for_host(self) -> dict[str, Any]:
        files = {self.file[0]: base64.b64encode(read_bytes(self.file[1], MAX_FILE_MIB)).decode()} if self.file else {}
        digest = hashlib.sha256(repr((self.command, self.root, files)).encode()).hexdigest()[:16]
        fields = ("name", "command", "root", "timeout_s", "second_opinion")
        return {name: getattr(self, name) for name in fields} | {"files": files, "digest": digest}


def parse_checks(typed: object, project: Path) -> list[Check]:
    # A command may contain commas, so plain text is one command and is not split.
    bare = isinstance(typed, str) and typed.strip() and not re.match(r'\s*(\[\s*["{\]]|\{\s*")', typed)
    entries = [typed] if bare else values.items(typed)
    if len(entries) > MAX_CHECKS:
        raise InputError(f"it has {len(entries)} checks, and the limit is {MAX_CHECKS}", code="too-many-checks")
    checks = []
    for number, entry in enumerate(entries, 1):
        with located(f"check {number}"):
            checks.append(_parse_check(entry if isinstance(entry, dict) else {"command": entry}, project))
    values.require_distinct((check.name for check in checks), "check")
    return checks


def parse_second_opinion(typed: object, project: Path) -> list[Check]:
    """Parse true, false, or the script's path. With true, a host without the script gets the controller's copy."""
    try:
        wanted = typed not in (None, "") and values.boolean(typed)
    except InputError:
        named = _require_sendable(project / Path(values.text(typed)).expanduser())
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


def _parse_check(typed: object, project: Path) -> Check:
    given = values.mapping(typed, _KEYS)
    with located("command"):
        command = values.text(given.get("command"))
        if not command.strip():
            raise InputError("it is empty", code="empty-value")
        file = _find_project_file(command, project)
    with located("name"):
        name = values.name(given.get("name", " ".join(command.split())[:60]))
    with located("root"):
        root = values.boolean(given.get("root", False))
    with located("timeout"):
        return Check(name, command, root, values.seconds(given.get("timeout", DEFAULT_TIMEOUT_S)), file)


def _find_project_file(command: str, project: Path) -> tuple[str, Path] | None:
    """Return the project's file that the command starts with, such as `./check.sh`. Every host gets a copy."""
    try:
        first = next(iter(shlex.split(command, comments=True)), "")
    except ValueError:
        return None  # the shell will report the error
    if not re.fullmatch(r"[\w.+ -]+(/[\w.+ -]+)+", first):
        return None
    if ".." in Path(first).parts:
        raise InputError(
            f"{first} is outside the project. Move it in, or name its whole path on the host", code="outside-project"
        )
    return os.path.normpath(first), _require_sendable(project / first)


def _require_sendable(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Relative paths start where ansible-playbook runs", code="not-a-file")
    with located(str(path)):
        read_bytes(path, MAX_FILE_MIB)
    return path
