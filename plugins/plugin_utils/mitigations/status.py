"""What one line of /sys/devices/system/cpu/vulnerabilities/ means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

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

    @property
    def affected(self) -> bool:
        return self.status not in (NOT_AFFECTED, UNKNOWN)

    @property
    def remark(self) -> str:
        """What a reader could miss in the line."""
        raw = self.raw or ""
        remarks = {
            "newer than this release of Sidelab": self.name not in catalogue().vulnerabilities,
            "the file could not be read": self.raw is None,
            "wording not recognised": self.raw is not None and not OPENING.match(raw),
            "the mitigation runs and costs time, but does not protect": self.status == VULNERABLE and self.running,
            "needs newer microcode": "no microcode" in raw.lower(),
            "only for processes that ask for it": "via prctl" in raw,
            "only the hypervisor knows for sure": "Host state unknown" in raw or "hypervisor" in raw,
        }
        return "; ".join(remark for remark, applies in remarks.items() if applies)


@lru_cache(maxsize=4096)
def read(name: str, raw: str | None) -> Reading:
    known = catalogue().vulnerability(name)
    # lscpu writes "Mitigation; PTI" for the kernel's "Mitigation: PTI".
    line = re.sub(r"^Mitigation;", "Mitigation:", raw or "")

    def has(pattern: str | None) -> bool:
        return bool(pattern and re.search(pattern, line))

    status = _status(line)
    free = has(known.free)
    running = has(known.attempted) or (status in PROTECTING and not free)
    steady = re.sub(known.volatile, "", line) if known.volatile else line
    return Reading(name, raw, status, running, free, has(known.locked), steady)


def read_all(lines: Mapping[str, str | None]) -> dict[str, Reading]:
    return {name: read(name, raw) for name, raw in sorted(lines.items())}


def _status(line: str) -> str:
    opening = OPENING.match(line)
    word = opening[1].lower() if opening else UNKNOWN
    if word == "mitigation":
        if re.match(r"mitigation: none", line, re.IGNORECASE):
            return VULNERABLE
        return PARTIAL if re.search(catalogue().open_parts, line, re.IGNORECASE) else MITIGATED
    return {"not affected": NOT_AFFECTED, UNKNOWN: UNKNOWN}.get(word, VULNERABLE)
