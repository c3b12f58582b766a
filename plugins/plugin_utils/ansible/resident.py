"""The controller's side of the launcher: what is sent to run an operation from code that stays on the host."""

import base64
import hashlib
import io
import json
import shlex
import zipfile
from pathlib import Path
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils import launcher
from ...module_utils.operations import boot_entry, lock, measure, running_state, survey, workspace
from ..common.errors import InputError

OPERATIONS: dict[str, Any] = {
    each.__name__.rpartition(".")[2]: each for each in (boot_entry, lock, measure, running_state, survey, workspace)
}
_ROOT = Path(launcher.__file__).parent
# Read once, before Ansible forks its workers.
_SOURCES = {str(path.relative_to(_ROOT)): path.read_bytes() for path in sorted(_ROOT.rglob("*.py"))}
_VERSION = hashlib.sha256(repr(_SOURCES).encode()).hexdigest()[:12]


def command(python: str, assignments: str, home: str, operation: str) -> str:
    start = f"env {assignments} {python}" if assignments else python
    return f"{start} -ISc {shlex.join([_SOURCES['launcher.py'].decode(), home, _VERSION, operation])}"


def request(operation: str, args: dict[str, Any], with_code: bool) -> bytes:
    given = {name: value for name, value in args.items() if value is not None}
    checked = ArgumentSpecValidator(OPERATIONS[operation].ARGUMENTS).validate(given)
    if checked.error_messages:
        raise InputError("; ".join(checked.error_messages))
    return f"{_packed() if with_code else ''}\n{json.dumps(checked.validated_parameters)}".encode()


def answer(output: str) -> dict[str, Any] | None:
    """None if the code is not there yet, or is damaged."""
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
