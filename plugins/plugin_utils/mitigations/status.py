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
# The next three judge the words that Sidelab does not know. They err on the side of "open".
_FIRMWARE = re.compile(r"(micro|u|µ)-?code|firmware|\b(bios|uefi|updates?)\b", re.I)
_LACKING = re.compile(r"\b(not?\b|without|old|outdated|absent|unavail|unsupport|miss|need|requir|lack)", re.I)
_WARNING = re.compile(
    r"vuln|expos|affected|exploit|suscept|leak|risk|remain|partial|partly|incomplete|ineffect|inactive|insufficient"
    r"|unsafe|insecure|unknown|fail|\b(open|only|but|except|unless|none)\b|[;,].*:\s*(disabled|off)\b",
    re.I,
)


@dataclass(frozen=True)
class Reading:
    name: str
    raw: str | None
    # How exposed the host is. `running` says whether the mitigation costs time.
    status: str
    running: bool
    free: bool
    locked: bool
    # The line without the parts that can change during one boot.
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
    def shortfall(self) -> str:
        """Say what is wrong with a mitigation that runs although its status is `vulnerable`."""
        if "Safe RET, no microcode" in self.meaning:
            return "protects only the kernel, and maybe not user tasks"
        return "does not protect"

    @property
    def remark(self) -> str:
        """Say what a reader could miss in the line."""
        if self.name not in catalogue().vulnerabilities:
            return "newer than this release of Sidelab"
        old_words = wordings.respell(self.name, self.raw or "")
        renamed = old_words is not None and self.status != _rate(old_words) and not self.note
        line = self.meaning
        remarks = {
            f"newer kernels call this '{line}'": renamed,
            self.note: bool(self.note),
            "says nothing of guests that start later: see kvm.nx_huge_pages": "VMX disabled" in line,
            "the file could not be read": self.raw is None,
            "wording not recognised": self.raw is not None and not self.known,
            f"the mitigation runs and costs time, but {self.shortfall}": self.status == VULNERABLE and self.running,
            "needs newer microcode": "no microcode" in line.lower(),
            "only for processes that ask for it": "via prctl" in line,
            "only the hypervisor knows for sure": "Host state unknown" in line or "hypervisor" in line,
        }
        return "; ".join(remark for remark, applies in remarks.items() if applies)


@lru_cache(maxsize=4096)
def read(name: str, raw: str | None) -> Reading:
    rules = catalogue().vulnerability(name)
    printed = _restore_colon(raw or "")
    respelt = wordings.respell(name, printed)
    line = wordings.modernise(name, respelt or printed)

    def has(pattern: str | None) -> bool:
        return bool(pattern and re.search(pattern, line))

    status = _rate(line) if respelt else _rate_unknown_wording(name, line)
    free = has(rules.free)
    running = has(rules.attempted) or (_rate(line) in PROTECTING and not free)
    steady = re.sub(rules.volatile, "", printed) if rules.volatile else printed
    return Reading(name, raw, status, running, free, has(rules.locked), steady, line, bool(respelt))


def read_all(lines: Mapping[str, str | None]) -> dict[str, Reading]:
    return {name: read(name, raw) for name, raw in sorted(lines.items())}


def has_warning(name: str, line: str) -> bool:
    """Return whether the words of a line that Sidelab does not know may say that something is open."""
    unknown_words = wordings.remove_known_words(name, line)
    return bool(_WARNING.search(unknown_words) or _LACKING.search(unknown_words))


def _restore_colon(line: str) -> str:
    """Undo a change by lscpu, which writes "Mitigation; PTI" for the kernel's "Mitigation: PTI"."""
    return re.sub(r"^Mitigation;", "Mitigation:", line)


def _rate(line: str) -> str:
    """Return a line's status, by its first word and by the parts that it calls open."""
    opening = OPENING.match(line)
    word = opening[1].lower() if opening else UNKNOWN
    has_open_part = re.search(catalogue().open_parts, line, re.IGNORECASE)
    if word == "mitigation":
        if re.match(r"mitigation\W+(none|off|disabled)\b", line, re.IGNORECASE):
            return VULNERABLE
        return PARTIAL if has_open_part else MITIGATED
    if word == "not affected":
        return UNKNOWN if has_open_part else NOT_AFFECTED
    return UNKNOWN if word == UNKNOWN else VULNERABLE


def _rate_unknown_wording(name: str, line: str) -> str:
    status = _rate(line)
    details = re.sub("not affected", "", line, flags=re.IGNORECASE)
    is_ineffective = "attempt" in details.lower() or (_FIRMWARE.search(details) and _LACKING.search(details))
    if status in PROTECTING and is_ineffective:
        return VULNERABLE
    if is_ineffective or has_warning(name, line):
        return {MITIGATED: PARTIAL, NOT_AFFECTED: UNKNOWN}.get(status, status)
    return status
