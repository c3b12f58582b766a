"""The stored result of the playbook sidelab.fleet.audit: `audit/audit.json` in the reports' folder."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from ...module_utils import files
from .run_folder import FORMAT

FOLDER, FILE = "audit", "audit.json"

When = Literal["running", "next_boot"]
Kind = Literal["cmdline", "kernel", "bios", "one_shot", "boot_files", "vulnerability"]


@dataclass(frozen=True)
class Difference:
    """One way in which a host differs from sidelab_desired."""

    when: When
    kind: Kind
    # A sentence for people.
    text: str


@dataclass(frozen=True)
class HostAudit:
    host: str
    # Its sidelab_pool. Empty if it has none.
    pool: str
    # What sidelab_desired sets, such as `nosmt + kernel 6.12`.
    desired: str
    differences: list[Difference] = field(default_factory=list)
    # Why the host, or a part of it, could not be read. It may then differ in more ways than are listed.
    problem: str | None = None
    # What it runs. Empty if it could not be read.
    kernel: str = ""
    microcode: str = ""
    # The vulnerabilities that are open under its threat model, accepted or not, by the kernel's names.
    open: list[str] = field(default_factory=list)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "differences": [Difference(**each) for each in stored["differences"]]})

    @property
    def passed(self) -> bool:
        return not (self.differences or self.problem)


@dataclass(frozen=True)
class Audit:
    # In UTC, such as 2030-01-31T06:00:00Z.
    date: str
    # The hosts of the play that have a sidelab_desired.
    hosts: list[HostAudit]

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files.replace(folder / FILE, json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode() + b"\n")
