"""Compare the JSON output of spectre-meltdown-checker with the kernel's report."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ...mitigations.catalogue import catalogue
from ...mitigations.threats import Opening

_MOST_STARTS = 200


@dataclass(frozen=True)
class Verdict:
    cve: str
    name: str
    vulnerable: bool | None
    reason: str


@dataclass(frozen=True)
class Disagreement:
    title: str
    # None where the kernel has no line for it.
    kernel: str | None
    vulnerable: bool
    reason: str


@dataclass(frozen=True)
class Opinion:
    agreed: int = 0
    disagreements: tuple[Disagreement, ...] = ()
    # Vulnerabilities that affect the CPU but have no verdict from the checker, which may be too old to know them.
    undecided: tuple[str, ...] = ()
    failure: str = ""


def judge(run: Mapping[str, Any], lines: Mapping[str, str | None], openings: Sequence[Opening]) -> Opinion:
    by_file = defaultdict(list)
    for verdict in parse(run["stdout"]):
        if verdict.vulnerable is not None:
            by_file[_map_cves_to_files().get(verdict.cve, f"{verdict.name} ({verdict.cve})")].append(verdict)
    if not by_file:
        return Opinion(failure=run["failure"] or "printed no verdict that could be read")
    disagreements = []
    for name, verdicts in by_file.items():
        found = next((each for each in verdicts if each.vulnerable), verdicts[0])
        own = [each for each in openings if each.vulnerability == name]
        # The checker ignores a partial opening, such as SMT, unless it runs in paranoid mode.
        agrees = any(not each.unsure for each in own) if found.vulnerable else all(each.part for each in own)
        if not agrees:
            title = catalogue().vulnerability(name).title
            disagreements.append(Disagreement(title, lines.get(name), bool(found.vulnerable), found.reason))
    undecided = (name for name, raw in lines.items() if name not in by_file and raw != "Not affected")
    return Opinion(
        len(by_file) - len(disagreements),
        tuple(disagreements),
        tuple(catalogue().vulnerability(name).title for name in undecided),
    )


def parse(text: str) -> list[Verdict]:
    """Read the verdicts.

    Different releases print an array, a stream of objects, or one object with `vulnerabilities`.
    """
    verdicts = []
    for document in _find_documents(text):
        listed = document.get("vulnerabilities", [document]) if isinstance(document, dict) else document
        for entry in listed if isinstance(listed, list) else []:
            fields = {str(key).lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
            if "cve" in fields and "vulnerable" in fields:
                vulnerable = fields["vulnerable"] if isinstance(fields["vulnerable"], bool) else None
                reason = str(fields.get("infos") or fields.get("info") or "")[:300]
                verdicts.append(Verdict(str(fields["cve"]), str(fields.get("name", ""))[:100], vulnerable, reason))
    return verdicts


def _find_documents(text: str) -> Iterator[Any]:
    """Yield each JSON value that starts a line. There may be warnings between them."""
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in [match.start() for match in re.finditer(r"^[\[{]", text, re.MULTILINE)][:_MOST_STARTS]:
        if start >= end:
            try:
                document, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            yield document


@cache
def _map_cves_to_files() -> dict[str, str]:
    """Map each CVE to its file in sysfs. Some that the checker knows, such as Zenbleed, have no file."""
    return {cve: name for name, known in catalogue().vulnerabilities.items() for cve in known.cves}
