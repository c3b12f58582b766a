"""What one line of /sys/devices/system/cpu/vulnerabilities/ means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from . import wordings
from .catalogue import catalogue

NOT_AFFECTED, MITIGATED, PARTIAL, VULNERABLE, UNKNOWN = STATUSES = (
    "not_affected",
    "mitigated",
    "partial",
    "vulnerable",
    "unknown",
)
PROTECTING = (MITIGATED, PARTIAL)
OPENING = re.compile(r"(?:KVM: )?(not affected|mitigation|vulnerable|processor vulnerable|unknown)\b", re.I)
_MICROCODE = re.compile(r"(micro|u|µ)-?code", re.I)
_LACKING = re.compile(r"\b(not?\b|without|old|outdated|absent|unavail|unsupport|miss|need|requir|lack|attempt)", re.I)


@dataclass(frozen=True)
class Reading:
    name: str
    raw: str | None
    # How exposed the machine is. Whether the mitigation costs time is another matter: `running`.
    status: str
    running: bool
    free: bool
    locked: bool
    # The line without the parts that change by themselves within a boot.
    steady: str
    # The line in the words that today's kernel has for this state.
    meaning: str
    # Whether wordings.yml has the line.
    known: bool
    # What the rest of the machine's state adds to the line.
    note: str = ""

    @property
    def affected(self) -> bool:
        return self.status not in (NOT_AFFECTED, UNKNOWN)

    @property
    def remark(self) -> str:
        """What a reader could miss in the line."""
        raw = self.raw or ""
        if self.name not in catalogue().vulnerabilities:
            return "newer than this release of Sidelab"
        renamed = self.status != _status(_restore_colon(raw), known=True) and self.known and not self.note
        remarks = {
            f"newer kernels call this '{self.meaning}'": renamed,
            self.note: bool(self.note),
            "says nothing of guests that start later: see kvm.nx_huge_pages": "VMX disabled" in self.meaning,
            "the file could not be read": self.raw is None,
            "wording not recognised": self.raw is not None and not self.known,
            "the mitigation runs and costs time, but does not protect": self.status == VULNERABLE and self.running,
            "needs newer microcode": "no microcode" in raw.lower(),
            "only for processes that ask for it": "via prctl" in raw,
            "only the hypervisor knows for sure": "Host state unknown" in raw or "hypervisor" in raw,
        }
        return "; ".join(remark for remark, applies in remarks.items() if applies)


@lru_cache(maxsize=4096)
def read(name: str, raw: str | None) -> Reading:
    known = catalogue().vulnerability(name)
    printed = _restore_colon(raw or "")
    line, is_known = wordings.modernise(name, printed), wordings.is_known(name, printed)

    def has(pattern: str | None) -> bool:
        return bool(pattern and re.search(pattern, line))

    status = _status(line, is_known)
    free = has(known.free)
    running = has(known.attempted) or (_status(line, known=True) in PROTECTING and not free)
    steady = re.sub(known.volatile, "", printed) if known.volatile else printed
    return Reading(name, raw, status, running, free, has(known.locked), steady, line, is_known)


def read_all(lines: Mapping[str, str | None]) -> dict[str, Reading]:
    return {name: read(name, raw) for name, raw in sorted(lines.items())}


def _restore_colon(line: str) -> str:
    """lscpu writes "Mitigation; PTI" for the kernel's "Mitigation: PTI"."""
    return re.sub(r"^Mitigation;", "Mitigation:", line)


def _status(line: str, known: bool) -> str:
    opening = OPENING.match(line)
    word = opening[1].lower() if opening else UNKNOWN
    lacks_microcode = not known and _MICROCODE.search(line) and _LACKING.search(line[opening.end() if opening else 0 :])
    has_open_part = re.search(catalogue().open_parts, line, re.IGNORECASE)
    if word == "mitigation":
        if lacks_microcode or re.match(r"mitigation: none", line, re.IGNORECASE):
            return VULNERABLE
        return PARTIAL if has_open_part else MITIGATED
    if word == "not affected" and (lacks_microcode or has_open_part):
        return UNKNOWN
    return {"not affected": NOT_AFFECTED, UNKNOWN: UNKNOWN}.get(word, VULNERABLE)
