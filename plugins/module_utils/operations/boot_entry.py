"""Arm the next boot, or undo what the journal lists."""

from __future__ import annotations

import os

from .. import cmdline, lease, locks
from ..bootloaders import one_shot, stock
from ..observe import services, state
from . import Given, Result

_WORDS = {"type": "list", "elements": "str", "default": []}
ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "add": _WORDS,
    "remove": _WORDS,
    "cmdline": {"type": "raw"},
    "windows": {"type": "raw"},
    "kernel": {"type": "str"},
    "early_initrd": {"type": "str"},
    "trial": {"type": "str", "default": "manual"},
    "unlocks_itself": {"type": "bool", "default": False},
    "hold": _WORDS,
    "lock": {"type": "dict"},
}


def run(given: Given, dry_run: bool) -> Result:
    locks.renew(given["lock"])
    changed = _undo(dry_run) if given["state"] == "absent" else _arm(given, dry_run)
    return {"changed": changed, "boot_id": state.boot_id(), "in_trial_boot": stock.in_trial_boot()}


def _arm(given: Given, dry_run: bool) -> bool:
    add = [*given["add"], f"{cmdline.TRIAL_OPTION}={given['trial']}", *map(services.masking, given["hold"])]
    if given["lock"] and services.has_systemd():
        lease.start(given["lock"])
        add.append(lease.OPTION)
    return one_shot.arm(
        given["remove"],
        add,
        given["unlocks_itself"],
        dry_run,
        kernel=given["kernel"] or None,
        early_initrd=os.path.expanduser(given["early_initrd"]) if given["early_initrd"] else None,
    )


def _undo(dry_run: bool) -> bool:
    changed = one_shot.restore(dry_run)
    # A trial's boot keeps its watchdog, for the reboot that is still owed.
    if not dry_run and not stock.in_trial_boot():
        lease.stop()
    return changed
