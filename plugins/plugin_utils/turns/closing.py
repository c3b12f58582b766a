"""Record how a host was left, and give its place to the next."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..fleet.care import Care
from ..model.errors import InputError
from ..planning.failures import failure_text
from ..runfolder import HostFolder, RunFolder
from .turn import DOCUMENT, Turn

NOT_RETURNED = "it is stock, but sidelab_undrain has not returned it to service"
_ALARMS = {"lost": "LOST", "not_stock": "NOT RESTORED", "drained": "STILL DRAINED"}


def open_turns(reports_dir: Path, host: str) -> Iterator[Turn]:
    """Those of every run, the latest first."""
    folders = [RunFolder(header.parent).host(host) for header in reports_dir.glob("*/run.json")]
    begun = [folder for folder in folders if folder.has(DOCUMENT)]
    for folder in sorted(begun, key=lambda each: -(each.path / f"{DOCUMENT}.json").stat().st_mtime):
        run_dir = str(folder.path.parents[1])
        try:
            yield replace(Turn.from_stored(folder.read(DOCUMENT)["turn"]), run_dir=run_dir)
        except (InputError, KeyError, TypeError):
            yield Turn(host, {}, run_dir)


def as_being_restored(turn: Turn, care: Care) -> None:
    """A host that was lost gets its full time again."""
    with suppress(OSError):
        turn.folder.set_status("stopped", _reason_for_gaps(turn.folder) or "the run was interrupted")
        turn.expect_word_within(care.pause_s + care.hook_s)


def as_not_begun(turn: Turn, reason: str, unreachable: bool) -> str:
    """Return a line for the user."""
    if turn.is_open:
        return as_failed(turn, {"msg": reason, "lost": unreachable})
    with suppress(OSError):
        turn.folder.set_status("refused", reason)
    leave(turn, is_lost=False)
    return f"{turn.host}: REFUSED: {reason}"


def as_stock(turn: Turn) -> None:
    try:
        # What stopped its trials, if anything did, explains the gaps in the report.
        turn.folder.set_status("stock", turn.notes().get("stopped_by") or _reason_for_gaps(turn.folder))
        turn.folder.remove(DOCUMENT)
    finally:
        leave(turn, is_lost=False)


def as_drained(turn: Turn, care: Care) -> None:
    """Before the hook that returns it to service, which may end in a way that Ansible tells us nothing of."""
    turn.note(stopped_by=turn.notes().get("stopped_by") or _reason_for_gaps(turn.folder))
    turn.folder.set_status("drained", NOT_RETURNED)
    turn.expect_word_within(care.hook_s + care.lease_s, in_hook=True)


def as_failed(turn: Turn, failure: Mapping[str, Any]) -> str:
    """Return a line for the user. The turn stays open, for a resumed run or the playbook sidelab.fleet.restore."""
    earlier = turn.folder.status() if turn.run_dir else {}
    state, detail = "lost" if failure.get("lost") else "not_stock", failure_text(failure)
    if earlier.get("state") == "drained":
        state, detail = "drained", f"{NOT_RETURNED}: {detail}"
    elif earlier.get("state") == state == "lost":
        detail = earlier["detail"]
    if turn.run_dir:
        with suppress(OSError):
            turn.folder.set_status(state, detail)
        leave(turn, is_lost=True)
    return f"{turn.host}: {_ALARMS[state]}: {detail}"


def leave(turn: Turn, is_lost: bool) -> None:
    with suppress(OSError), turn.board() as fleet:
        fleet.leave(turn.host, is_lost)


def _reason_for_gaps(folder: HostFolder) -> str:
    status = folder.status()
    return str(status.get("detail", "")) if status.get("state") != "drained" else ""
