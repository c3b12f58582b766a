"""Arm the next boot, or undo what the journal lists."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING

from .. import cmdline, guards, locks, watchdog
from ..bootloaders import one_shot, stock
from ..journal import Journal
from ..observe import services, state
from . import Given, Result

if TYPE_CHECKING:
    from ..records.locks import Lock

_WORDS = {"type": "list", "elements": "str", "default": []}
ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "guarded", "absent"], "default": "present"},
    "add": _WORDS,
    "remove": _WORDS,
    "kernel": {"type": "str"},
    "early_initrd": {"type": "str"},
    "trial": {"type": "str", "default": "manual"},
    "unlocks_itself": {"type": "bool", "default": False},
    "hold": _WORDS,
    "services": {"type": "dict"},
    "keep_guards": {"type": "bool", "default": False},
    "lock": {"type": "dict"},
}
HAS_DRY_RUN = True


def run(given: Given, dry_run: bool) -> Result:
    # The watchdog must not undo half of an entry that is being written.
    with Journal().lock():
        result = _undo(given, dry_run) if given["state"] == "absent" else {"changed": _arm(given, dry_run)}
    return {**result, "boot_id": state.boot_id(), "in_trial_boot": one_shot.needs_reboot()}


def _arm(given: Given, dry_run: bool) -> bool:
    locks.renew(given["lock"])
    if given["services"] and not dry_run:
        guards.hold_services(given["services"])
    if given["state"] == "guarded":
        return True
    add = [*given["add"], f"{cmdline.TRIAL_OPTION}={given['trial']}", *map(services.masking, given["hold"])]
    if given["lock"]:
        watchdog.start(given["lock"])
        if services.has_systemd():
            add.append(watchdog.OPTION)
    return one_shot.arm(
        given["remove"],
        add,
        given["unlocks_itself"],
        dry_run,
        kernel=given["kernel"] or None,
        early_initrd=os.path.expanduser(given["early_initrd"]) if given["early_initrd"] else None,
    )


def _undo(given: Given, dry_run: bool) -> Result:
    changed = one_shot.restore(dry_run=True)
    if dry_run:
        return {"changed": changed}
    _keep_lock(given["lock"])
    undone = one_shot.undo(given["keep_guards"])
    if undone.problem:
        return {"failed": True, "msg": undone.problem}
    # A trial's boot keeps its watchdog, because the host must still reboot.
    if changed and not (given["keep_guards"] or stock.in_trial_boot()):
        watchdog.stop()
        guards.reload_units()
    return {"changed": changed}


def _keep_lock(lock: Lock | None) -> None:
    """Renew the lock, or take it again. The run that armed the host may restore it until another one takes over."""
    if lock is None:
        return
    try:
        with contextlib.suppress(OSError):
            locks.renew(lock)
            if Journal().lease.exists():
                watchdog.watch(lock)
    except locks.LockLostError:
        if locks.take(lock, 0, []) and not watchdog.is_watching(lock):
            raise
