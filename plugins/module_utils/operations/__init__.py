"""What the controller can ask of a host. Each file here is one operation, with ARGUMENTS, HAS_DRY_RUN and `run`."""

from __future__ import annotations

import importlib
from typing import Any

from ..errors import SidelabError
from ..locks import LockLostError

Given = dict[str, Any]
Result = dict[str, Any]


def perform(name: str, given: Given, dry_run: bool) -> Result:
    """Run an operation. Return its result, or a failed one with a plain message."""
    operation = importlib.import_module(f"{__package__}.{name}")
    if dry_run and not operation.HAS_DRY_RUN:
        return {"changed": False, "skipped": True, "msg": f"check mode leaves out the operation {name}"}
    try:
        return {"changed": False, **operation.run(given, dry_run)}
    except LockLostError as error:
        return {"failed": True, "lock_lost": True, "msg": str(error)}
    except SidelabError as error:
        return {"failed": True, "msg": str(error), "code": error.code}
    except OSError as error:
        return {"failed": True, "msg": str(error)}
