"""How each host's apply or revert has ended. The first failure stops the roll-out."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from ...common.errors import InputError
from ...common.text import count, one_line, some
from ...store.host_state import HostState
from ...store.run_folder import HostFolder, RunFolder
from ..fleet.overview import describe_host
from ..session.host_session import HostSession

DOCUMENT = "change"


def record_done(folder: HostFolder, text: str) -> None:
    folder.write(DOCUMENT, {"done": text})


def stop_roll_out(session: HostSession) -> None:
    # The host must be restored even if the controller's disk is full.
    with suppress(OSError):
        if not session.stop_reason:
            session.run.request_stop(f"the roll-out has stopped at {session.host}")


def summarise(run: RunFolder, hosts: Iterable[str]) -> str:
    """Say how each host was left. Raise unless all are as asked, and in service."""
    alike, missed = defaultdict(list), []
    for host in hosts:
        folder = run.host(host)
        state, done = HostState.read(folder), folder.read(DOCUMENT)["done"] if folder.has(DOCUMENT) else None
        if state.is_out:
            text = "; ".join(filter(None, [done, describe_host(state, folder)]))
        else:
            text = done or f"{'REFUSED' if state.refused else 'NOT CHANGED'}: {state.stopped}"
        alike[text].append(host)
        if state.is_out or not done:
            missed.append(host)
    lines = "\n".join(one_line(f"{some(names, 12)}: {text}") for text, names in alike.items())
    if missed:
        raise InputError(f"{count(len(missed), 'host')} did not end as asked.\n{lines}", code="not-all-changed")
    return lines
