"""Threat models, and what the kernel's report leaves open to each."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...module_utils.records.state import State
from ..common import values
from ..common.text import read_yaml
from . import controls, options
from .catalogue import catalogue
from .running import has_feature, read_state
from .status import NOT_AFFECTED, PROTECTING, UNKNOWN, VULNERABLE, Reading, has_warning, read

CROSS_THREAD = "cross_thread"
STRICTEST = "untrusted_users_and_guests"


@dataclass(frozen=True)
class Opening:
    """A vulnerability, or one part of it, that an attacker could use."""

    vulnerability: str
    # Empty if the whole vulnerability is open.
    part: str
    vectors: frozenset[str]
    needs_smt: bool = False
    # The kernel cannot tell whether it is open.
    unsure: bool = False
    # This kernel does not mention it, but another kernel on the same machine says that the CPU is affected.
    unreported: bool = False
    # The wider part that includes this one.
    within: str = ""
    # The CVE numbers that fit the status line, where all of the vulnerability is open.
    line_cves: tuple[str, ...] = field(default=(), compare=False)

    @property
    def title(self) -> str:
        whole = catalogue().vulnerability(self.vulnerability).title
        marks = [self.part] if self.part else []
        if self.unsure:
            marks.append("unknown")
        if self.unreported:
            marks.append("not reported")
        return f"{whole} [{': '.join(marks)}]" if marks else whole

    @property
    def cves(self) -> list[str]:
        return list(
            _data()["cves"].get(self.part) or self.line_cves or catalogue().vulnerability(self.vulnerability).cves
        )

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
        """List the words for `mitigations=auto,` that turn off the vectors that this model does not have."""
        return [f"no_{vector}" for vector in _data()["vectors"] if vector not in self.vectors]

    def needs(self, vulnerability: str) -> bool:
        """Return whether this model needs a vulnerability to be mitigated."""
        return bool(self.vectors & find_vectors(vulnerability))

    def minds(self, opening: Opening) -> bool:
        return bool(self.vectors & opening.vectors) and (CROSS_THREAD in self.vectors or not opening.needs_smt)


@cache
def models() -> dict[str, ThreatModel]:
    """Return the threat models, from the most trusting to the strictest."""
    return {name: ThreatModel(name, row["title"], frozenset(row["vectors"])) for name, row in _data()["models"].items()}


def model(typed: object) -> ThreatModel:
    return models()[values.choice(typed, models(), "threat model")]


@cache
def find_vectors(vulnerability: str) -> frozenset[str]:
    """Return the vectors over which a vulnerability can be attacked. An unknown one has all vectors."""
    for rule in catalogue().attack_vectors:
        if vulnerability in rule.stops:
            return frozenset(vector.removeprefix("no_") for vector in rule.vectors)
    return frozenset(_data()["reach"].get(vulnerability, _data()["vectors"]))


def list_cves(reading: Reading) -> list[str]:
    """Return the CVE numbers that fit a line, and those of the parts that the line says the CPU is affected by."""
    of_parts = [cve for part, cves in _data()["cves"].items() if _is_affected_by(part, reading) for cve in cves]
    return list(dict.fromkeys([*_list_line_cves(reading), *of_parts]))


def _list_line_cves(reading: Reading) -> list[str]:
    usual = catalogue().vulnerability(reading.name).cves
    if not reading.affected:
        return list(usual)
    patterns = _data()["line_cves"].get(reading.name, {})
    return [cve for cve in sorted({*usual, *patterns}) if re.search(patterns.get(cve, ""), reading.meaning)]


def _is_affected_by(part: str, reading: Reading) -> bool:
    return bool(re.search(rf"{part}(?![\w-]*:? Not affected)", reading.meaning))


def describe_open_parts(reading: Reading, lines: Mapping[str, str | None]) -> list[str]:
    """Say what a line that begins with Mitigation leaves open, and to whom. Only the status lines are known."""
    if reading.status not in PROTECTING:
        return []
    found = [_describe(each) for each in find_line_openings(lines) if each.vulnerability == reading.name]
    for at, part in enumerate(_data()["parts"]):
        if "cmdline" in part:
            own = (each for each in _find_in_line(reading, None, (at,)) if each.part == part["title"])
            found += [f"{_describe(each)} {part['when']}" for each in own]
    return found


def _describe(opening: Opening) -> str:
    attackers = " and ".join(who for who in ("users", "guests") if models()[f"untrusted_{who}"].minds(opening))
    text = f"{'may be open' if opening.unsure else 'open'} to untrusted {attackers}"
    if opening.needs_smt:
        text += " while SMT is on"
    return text if opening.part in ("users", "guests", "SMT") else f"{text} [{opening.part}]"


def find_openings(state: State) -> list[Opening]:
    """Return all that a machine's state leaves open, under any model."""
    parts = tuple(at for at, part in enumerate(_data()["parts"]) if _may_apply(part, state))
    found = (
        each for reading in read_state(state).values() for each in _find_in_line(reading, state["smt_active"], parts)
    )
    return [narrowed for each in found if (narrowed := _apply_immunities(each, state)).vectors]


def find_new(before: Sequence[Opening], after: Iterable[Opening]) -> list[Opening]:
    """Return what is open in `after`, and was not in `before`."""
    found = []
    for each in after:
        earlier = [other for other in before if other.covers(each)]
        if not earlier:
            found.append(each)
        elif not each.unsure and all(other.unsure for other in earlier):
            found.append(replace(each, unsure=True))
    return found


def find_line_openings(
    lines: Mapping[str, str | None], smt_active: bool | None = None, cmdline: str = ""
) -> list[Opening]:
    """Return what status lines leave open, where the rest of the state is not known."""
    return find_openings(
        {
            "boot_id": None,
            "kernel": "",
            "arch": "",
            "cmdline": cmdline,
            "vulnerabilities": dict(lines),
            "smt_control": None,
            "smt_active": smt_active,
            "online_cpus": 0,
            "microcode": [],
            "flags": [],
            "bios_version": None,
            "per_process": {},
        }
    )


def find_unreported_lines(lines: Mapping[str, str | None], others: Iterable[Mapping[str, str | None]]) -> list[Opening]:
    """Return the flaws that other kernels report on the same machine, and that these lines do not mention."""
    found = []
    for name, raw in (line for other in others for line in other.items() if read(*line).affected):
        if name not in lines:
            found.append(Opening(name, "", _find_all_vectors(name), unreported=True))
        elif read(name, lines[name]).status in PROTECTING:
            found += [
                Opening(name, part, _find_all_vectors(name, part), unreported=True)
                for part in _data()["newer_parts"].get(name, [])
                if _is_affected_by(part, read(name, raw)) and part not in read(name, lines[name]).meaning
            ]
    return list(dict.fromkeys(found))


def find_unreported(state: State, others: Sequence[State]) -> list[Opening]:
    """Return the flaws that only `others` report. An old kernel may also say "Not affected" of a newer CPU."""
    lines = state["vulnerabilities"]
    found = find_unreported_lines(lines, [other["vulnerabilities"] for other in others])
    for other in others:
        if _knows_better(other, state):
            found += [
                Opening(name, "", _find_all_vectors(name), unreported=True)
                for name, raw in other["vulnerabilities"].items()
                if read(name, raw).affected and read(name, lines.get(name)).status == NOT_AFFECTED
            ]
    return [_apply_immunities(each, state) for each in dict.fromkeys(found)]


def _knows_better(other: State, state: State) -> bool:
    if other["microcode"] != state["microcode"] or not controls.is_older(state, other["kernel"] or ""):
        return False
    return not any(effect and effect.forces for effect in map(options.find_effect, other["cmdline"].split()))


def _may_apply(part: Mapping[str, Any], state: State) -> bool:
    lines = state["vulnerabilities"]
    wanted = part.get("beside", {})
    beside = all(re.search(pattern, read(name, lines.get(name)).meaning) for name, pattern in wanted.items())
    return beside and bool(re.search(part.get("cmdline", ""), state["cmdline"]))


def _apply_immunities(opening: Opening, state: State) -> Opening:
    immunities = _data()["immunities"].get(opening.vulnerability, {})
    closed = {vector for feature, vector in immunities.items() if has_feature(state, feature)}
    if not closed:
        return opening
    left = opening.vectors - closed
    return replace(opening, vectors=left, part="guests" if left == {"guest_host"} else opening.part)


def _find_all_vectors(name: str, title: str | None = None) -> frozenset[str]:
    """Return the vectors of a vulnerability and of all its parts, or those of the one part with this title."""
    parts = (part["vectors"] for part in _data()["parts"] if part.get("of") == name and title in (None, part["title"]))
    return (frozenset() if title else find_vectors(name)).union(*parts)


@lru_cache(maxsize=4096)
def _find_in_line(reading: Reading, smt_active: bool | None, applying: tuple[int, ...]) -> tuple[Opening, ...]:
    name = reading.name
    parts = [part for at in applying if (part := _data()["parts"][at]).get("of", name) == name]
    if reading.status == NOT_AFFECTED:
        return ()
    if reading.status in (VULNERABLE, UNKNOWN):
        narrower = (each["vectors"] for each in parts if "narrows" in each and re.search(each["line"], reading.meaning))
        vectors, cves = frozenset(next(narrower, _find_all_vectors(name))), tuple(_list_line_cves(reading))
        return (Opening(name, "", vectors, unsure=reading.status == UNKNOWN, line_cves=cves),)
    return tuple(_find_open_parts(reading, smt_active, parts))


def _find_open_parts(reading: Reading, smt_active: bool | None, parts: list[dict[str, Any]]) -> Iterator[Opening]:
    name, line = reading.name, reading.meaning
    for part in parts:
        line, found = re.subn(part["line"], "", line, flags=re.IGNORECASE)
        smt, unsure = part.get("smt", False), part.get("unsure", False)
        # "STIBP: disabled" is also what a machine without SMT says. A guest cannot see its host's SMT.
        if found and not (smt and smt_active is False and not unsure):
            vectors = frozenset(part.get("vectors", find_vectors(name)))
            yield Opening(name, part["title"], vectors, smt, unsure, within=part.get("within", ""))
    warns = not reading.known and has_warning(name, reading.meaning)
    if warns or re.search(catalogue().open_parts, line, re.IGNORECASE):
        yield Opening(name, "in part", find_vectors(name))


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
