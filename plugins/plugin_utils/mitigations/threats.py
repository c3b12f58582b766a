"""Threat models, and what the kernel's report leaves open to each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ..model import values
from ..model.text import read_yaml
from .catalogue import catalogue
from .status import NOT_AFFECTED, PROTECTING, UNKNOWN, VULNERABLE, read

CROSS_THREAD = "cross_thread"
STRICTEST = "untrusted_users_and_guests"


@dataclass(frozen=True)
class Opening:
    """A vulnerability, or one part of it, that an attacker could use."""

    vulnerability: str
    # Empty where all of it is open.
    part: str
    vectors: frozenset[str]
    needs_smt: bool = False
    # The kernel cannot tell whether it is open.
    unsure: bool = False
    # This kernel says nothing of it, while another on the same machine finds the CPU affected.
    unreported: bool = False
    within: str = ""

    @property
    def title(self) -> str:
        whole = catalogue().vulnerability(self.vulnerability).title
        marks = [self.part, "unknown" * self.unsure, "not reported" * self.unreported]
        return f"{whole} [{': '.join(filter(None, marks))}]" if any(marks) else whole

    def covers(self, other: "Opening") -> bool:
        same = self.vulnerability == other.vulnerability and self.part in ("", other.part, other.within)
        return same and self.vectors >= other.vectors


@dataclass(frozen=True)
class ThreatModel:
    name: str
    title: str
    # The kernel's attack vectors that an attacker has, such as `user_kernel`.
    vectors: frozenset[str]

    @property
    def vectors_off(self) -> list[str]:
        """The words after `mitigations=auto,` that drop what this model does not need."""
        return [f"no_{vector}" for vector in _data()["vectors"] if vector not in self.vectors]

    def needs(self, vulnerability: str) -> bool:
        """Whether this vulnerability must be mitigated."""
        return bool(self.vectors & reach(vulnerability))

    def minds(self, opening: Opening) -> bool:
        return bool(self.vectors & opening.vectors) and (CROSS_THREAD in self.vectors or not opening.needs_smt)


@cache
def models() -> dict[str, ThreatModel]:
    """From the most trusting to the strictest."""
    return {name: ThreatModel(name, row["title"], frozenset(row["vectors"])) for name, row in _data()["models"].items()}


def model(typed: object) -> ThreatModel:
    return models()[values.choice(typed, models(), "threat model")]


@cache
def reach(vulnerability: str) -> frozenset[str]:
    """The vectors over which a vulnerability can be attacked. One that Sidelab does not know has them all."""
    for rule in catalogue().attack_vectors:
        if vulnerability in rule.stops:
            return frozenset(vector.removeprefix("no_") for vector in rule.vectors)
    return frozenset(_data()["reach"].get(vulnerability, _data()["vectors"]))


def openings(lines: Mapping[str, str | None], smt_active: bool | None = None, cmdline: str = "") -> list[Opening]:
    """All that these status lines leave open, under any model."""
    patterns = (part["cmdline"] for part in _data()["parts"] if "cmdline" in part)
    asked = tuple(pattern for pattern in patterns if re.search(pattern, cmdline))
    return [each for name, raw in sorted(lines.items()) for each in _of_line(name, raw, smt_active, asked)]


def unreported(lines: Mapping[str, str | None], others: Iterable[Mapping[str, str | None]]) -> list[Opening]:
    """What other kernels on the same machine find it affected by, and these lines do not mention."""
    found = []
    for name, raw in (line for other in others for line in other.items() if read(*line).affected):
        if name not in lines:
            found.append(Opening(name, "", _whole_reach(name), unreported=True))
        elif read(name, lines[name]).status in PROTECTING:
            found += [
                Opening(name, part, _whole_reach(name, part), unreported=True)
                for part in _data()["newer_parts"].get(name, [])
                if re.search(rf"{part}(?![\w-]*:? Not affected)", raw or "") and part not in (lines[name] or "")
            ]
    return list(dict.fromkeys(found))


def _whole_reach(name: str, title: str | None = None) -> frozenset[str]:
    """With no Spectre v2 mitigation, processes and guests lose theirs from each other too."""
    parts = (part["vectors"] for part in _data()["parts"] if part.get("of") == name and title in (None, part["title"]))
    return (frozenset() if title else reach(name)).union(*parts)


@lru_cache(maxsize=4096)
def _of_line(name: str, raw: str | None, smt_active: bool | None, asked: tuple[str, ...]) -> tuple[Opening, ...]:
    status = read(name, raw).status
    if status == NOT_AFFECTED:
        return ()
    if status in (VULNERABLE, UNKNOWN):
        return (Opening(name, "", _whole_reach(name), unsure=status == UNKNOWN),)
    return tuple(_open_parts(name, raw or "", smt_active, asked))


def _open_parts(name: str, line: str, smt_active: bool | None, asked: tuple[str, ...]) -> Iterator[Opening]:
    for part in _data()["parts"]:
        if part.get("of", name) != name or ("cmdline" in part and part["cmdline"] not in asked):
            continue
        line, found = re.subn(part["line"], "", line)
        smt, unsure = part.get("smt", False), part.get("unsure", False)
        # "STIBP: disabled" is also what a machine without SMT says. A guest cannot see its host's SMT.
        if found and not (smt and smt_active is False and not unsure):
            vectors = frozenset(part.get("vectors", reach(name)))
            yield Opening(name, part["title"], vectors, smt, unsure, within=part.get("within", ""))
    if re.search(catalogue().open_parts, line, re.IGNORECASE):
        yield Opening(name, "in part", reach(name))


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
