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
    loader = {"microcode_loader": microcode.describe()} if given["microcode_loader"] else {}
    return {"state": {**state.running_state(keep=given["keep"]), **loader}}
