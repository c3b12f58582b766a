"""The controller's side of the launcher: what is sent to run an operation from code that stays on the host."""

import base64
import hashlib
import importlib
import io
import json
import pkgutil
import shlex
import zipfile
from pathlib import Path
from typing import Any

from ...module_utils import launcher, operations
from . import arguments

OPERATIONS: dict[str, Any] = {
    each.name: importlib.import_module(f"{operations.__name__}.{each.name}")
    for each in pkgutil.iter_modules([str(Path(operations.__file__).parent)])
}
_ROOT = Path(launcher.__file__).parent
# Read once, before Ansible forks its workers.
_SOURCES = {str(path.relative_to(_ROOT)): path.read_bytes() for path in sorted(_ROOT.rglob("*.py"))}
_VERSION = hashlib.sha256(repr(_SOURCES).encode()).hexdigest()[:12]


def build_command(python: str, assignments: str, home: str, operation: str) -> str:
    start = f"env {assignments} {python}" if assignments else python
    return f"{start} -ISc {shlex.join([_SOURCES['launcher.py'].decode(), home, _VERSION, operation])}"


def encode_arguments(operation: str, args: dict[str, Any]) -> str:
    """Return an operation's arguments as JSON, with its defaults."""
    return json.dumps(arguments.validate(OPERATIONS[operation].ARGUMENTS, args))


def build_request(operation: str, args: dict[str, Any], with_code: bool) -> bytes:
    return f"{_packed() if with_code else ''}\n{encode_arguments(operation, args)}".encode()


def parse_answer(output: str) -> dict[str, Any] | None:
    """Parse the launcher's output. Return None if the code is not on the host yet, or is damaged."""
    _, found, rest = output.rpartition(f"\n{launcher.MARK}")
    try:
        return dict(json.loads(rest.partition("\n")[0])) if found else None
    except ValueError:
        return None


def _packed() -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, source in _SOURCES.items():
            archive.writestr(name, source)
    return base64.b64encode(packed.getvalue()).decode()
