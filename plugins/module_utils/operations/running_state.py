"""Read the running kernel."""

from __future__ import annotations

from ..observe import microcode, state
from . import Given, Result

ARGUMENTS = {
    "microcode_loader": {"type": "bool", "default": False},
    "keep": {"type": "list", "elements": "str", "default": []},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    found = state.running_state(keep=given["keep"])
    if given["microcode_loader"]:
        found["microcode_loader"] = microcode.describe()
    return {"state": found}
