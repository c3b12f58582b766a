"""Summarise a stored survey: what is open today, and which hosts no run speaks for."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ...common.errors import InputError, located
from ...common.text import count, read_text, some
from ...mitigations.threats import ThreatModel
from ..findings import CAUTION, Finding
from .exposed import describe_share, name_attackers
from .model import NOT_MEASURED, ConfigSummary, Decision, Exposed, PoolSummary, Summary, Vulnerability

FILE = "survey.json"
MAX_MIB = 64


@dataclass(frozen=True)
class Survey:
    summary: Summary
    attackers: str
    # Over all its hosts, measured or not. Each has its share.
    open: list[Vulnerability]


def find_file(path: Path) -> Path | None:
    file = path / FILE if path.is_dir() else path
    return file if file.name == FILE and file.is_file() else None


def read(file: Path, model: ThreatModel, measured: Collection[str]) -> Survey:
    with located(str(file)):
        text = read_text(file, MAX_MIB)
        try:
            return _summarise(json.loads(text), model, measured)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(
                "it is damaged, or is no fleet survey of this release. Run the playbook sidelab.fleet.survey again",
                code="not-a-survey",
            ) from None


def _summarise(stored: Any, model: ThreatModel, measured: Collection[str]) -> Survey:
    titles: dict[str, list[str]] = {
        host: group["open"][model.name] if model.vectors else []
        for group in stored["groups"]
        for host in group["hosts"]
    }
    attackers, cves, taken = name_attackers([model]), stored["cves"], datetime.fromisoformat(stored["taken"])

    def list_open(hosts: Collection[str]) -> list[Vulnerability]:
        found = Counter(title for host in hosts for title in {*titles[host]})
        return [
            Vulnerability(title, tuple(map(str, cves[title])), describe_share(number, len(hosts)))
            for title, number in sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))
        ]

    pools = []
    for pool in stored["pools"]:
        if hosts := [host for host in pool["hosts"] if host not in measured]:
            size = count(len(hosts), "host" if len(hosts) == len(pool["hosts"]) else "more host")
            decision = Decision(NOT_MEASURED, "No run covers these hosts, so their cost is not known.")
            today = ConfigSummary("As surveyed", is_baseline=True, is_stock=True, exposed=Exposed(list_open(hosts)))
            pools.append(PoolSummary(str(pool["pool"]), [size], "", [decision], [today], attackers, []))
    missing = [str(each["host"]) for each in stored["missing"]]
    warnings = [Finding(CAUTION, f"The survey could not read {some(missing)}.")] if missing else []
    scope = f"{count(len(titles), 'host')}, read on {taken.date()}"
    return Survey(Summary("a survey", scope, warnings, pools), attackers, list_open(titles))
