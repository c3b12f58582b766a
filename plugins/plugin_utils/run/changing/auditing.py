"""Audit one host, and say what the audit of a fleet has found."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....module_utils import files
from ....module_utils.records.state import State
from ...axes.registry import describe_config
from ...common.config import Config
from ...common.text import MAX_STEM_BYTES, count, file_name, one_line, some
from ...mitigations import threats
from ...settings.changing import ChangeSettings
from ...store import audit
from ...store.audit import Audit, Difference, HostAudit
from ...store.run_folder import now
from . import drift, exposure
from .reading import Reading

_WHEN = {"running": "now", "next_boot": "next boot"}


def describe_good_state(target: Config, state: State) -> dict[str, Any]:
    """Return a state in which a host was as desired. An audit reports each vulnerability that has opened since."""
    return {"desired": describe_config(target), "date": now(), "state": state}


def audit_host(host: str, target: Config, reading: Reading, settings: ChangeSettings, dry_run: bool) -> HostAudit:
    state, differences = reading.state, drift.find_drift(reading)
    memory = settings.reports_dir / audit.FOLDER / "hosts" / f"{file_name(host, MAX_STEM_BYTES)}.json"
    known = [
        each
        for each in (reading.notes.get("good"), _recall(memory))
        if each and each["desired"] == describe_config(target)
    ]
    if known and not reading.survey["boot"]["touched"]:
        differences += _find_reopened(max(known, key=lambda each: each["date"]), state, settings)
    if not (dry_run or any(each.when == "running" for each in differences)):
        memory.parent.mkdir(parents=True, exist_ok=True)
        files.replace(memory, json.dumps(describe_good_state(target, state)).encode())
    still_open = {each.vulnerability for each in threats.find_openings(state) if settings.threat_model.minds(each)}
    return HostAudit(
        host,
        settings.pool or "",
        describe_config(target),
        differences,
        kernel=state["kernel"],
        microcode=", ".join(state["microcode"]),
        open=sorted(still_open),
    )


def describe_audit(found: Audit) -> str:
    alike = defaultdict(list)
    for each in found.hosts:
        verdict = "NOT as desired" if each.differences else "NOT audited" if each.problem else ""
        alike[verdict, each.desired, tuple(_list_findings(each))].append(each.host)
    lines = []
    for (verdict, desired, findings), hosts in sorted(alike.items(), key=lambda item: item[0][0]):
        heading = f"{', '.join(hosts)}: {verdict}" if verdict else f"{some(hosts, 12)}: as desired"
        lines += [f"{heading} ({desired})", *(f"  {line}" for line in findings)]
    return "\n".join(map(one_line, lines))


def describe_failure(found: Audit) -> str | None:
    drifted = [each.host for each in found.hosts if each.differences]
    unread = [each.host for each in found.hosts if each.problem]
    parts = [(drifted, "not as desired"), (unread, "not audited")]
    return " ".join(f"{count(len(hosts), 'host')} {what}: {some(hosts)}." for hosts, what in parts if hosts) or None


def _list_findings(found: HostAudit) -> Iterator[str]:
    yield from (f"{_WHEN[each.when]}: {each.text}" for each in found.differences)
    if found.problem:
        yield f"it could not be audited: {found.problem}"


def _recall(path: Path) -> dict[str, Any] | None:
    # Without it, this audit's state takes its place.
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(path.read_bytes())
        return {key: stored[key] for key in ("desired", "date", "state")}
    return None


def _find_reopened(good: dict[str, Any], state: State, settings: ChangeSettings) -> list[Difference]:
    then: State = good["state"]
    opened = exposure.list_unaccepted(exposure.find_opened(then, state, settings), settings)
    fields = {
        "the microcode": (", ".join(then["microcode"]), ", ".join(state["microcode"])),
        "the kernel": (then["kernel"], state["kernel"]),
        "the BIOS": (then["bios_version"], state["bios_version"]),
    }
    changes = " and ".join(f"{what} has gone from {old} to {new}" for what, (old, new) in fields.items() if old != new)
    since = f". Since then, {changes}" if changes else ""
    return [
        Difference(
            "running",
            "vulnerability",
            f"{exposure.describe([each])} is open, and was closed on {good['date'][:10]}{since}",
        )
        for each in opened
    ]
