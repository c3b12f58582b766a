"""The ending that all modules share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .errors import HostError


def finish(module: Any, work: Callable[[], dict[str, object]]) -> None:
    """Report the work's result, or its one plain message."""
    try:
        result = {"changed": False, **work()}
    except (HostError, OSError) as error:
        result = {"failed": True, "msg": str(error)}
    # Ansible would mask a secret wherever its letters occur, in the kernel's words and our numbers too.
    # The runner masks workload output itself, and the arguments are not sent back.
    module.no_log_values.clear()
    module.params = {}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)
