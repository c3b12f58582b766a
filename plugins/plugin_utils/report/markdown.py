"""The report as Markdown that can be pasted into a ticket."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..common.text import one_line
from . import fleet
from .answers.section import Section
from .content import Content
from .hosts import HostSection, describe_gap
from .tables import NUMBER, Table

# GitHub takes 65,536 characters in a comment, and Jira half of that.
TICKET_CHARACTERS = 32_000
HOSTS_FILE = "report-hosts.md"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word is no emphasis, and a leading + or - matters only where a line starts with it.
_MARKUP = re.compile(r"[&<>\\`*\[\]|$~#@{}]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")


def render(content: Content) -> dict[str, str]:
    """The files by name. Hosts move to a file of their own where they would not fit a ticket."""
    title = f"# Mitigation overhead: {text(content.dataset.title)}"
    opening = [title, "", f"{content.scope}.", ""]
    opening += [_item(f.text, bold=f.kind == "alarm") for f in content.findings]
    if overview := fleet.table(content.analysis):
        opening += ["", "## Fleet", *_table(overview)]
    answers = ["\n".join(answer(section)) for section in content.answers.sections]
    hosts = "\n".join(line for host in content.hosts for line in _host(host))
    method = f"\n\n## Method\n\n{content.method}\n"
    whole = "\n".join([*opening, *answers, hosts]) + method
    if len(whole) <= TICKET_CHARACTERS or len(content.hosts) == 1:
        return {"report.md": whole}
    troubled = [_item(f"{host.name}: {host.trouble}") for host in content.hosts if host.trouble]
    pointer = ["", "## Hosts", "", f"Each host's tables, warnings and gaps are in {HOSTS_FILE}.", ""]
    pointer += troubled[: fleet.FEW_HOSTS]
    if len("\n".join([*opening, *answers, *pointer]) + method) > TICKET_CHARACTERS:
        titles = ", ".join(f"'{section.title}'" for section in content.answers.sections)
        answers, hosts = ["", f"In {HOSTS_FILE} too: {text(titles)}."], "\n".join([*answers, hosts])
    return {
        "report.md": "\n".join([*opening, *answers, *pointer]).rstrip() + method,
        HOSTS_FILE: f"{title}\n{hosts}\n",
    }


@lru_cache(maxsize=4096)
def text(raw: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(raw))


def _item(raw: str, bold: bool = False) -> str:
    escaped = re.sub(r"^(\d*)([-+.)=])", r"\1\\\2", text(raw))
    return f"- **{escaped}**" if bold else f"- {escaped}"


def answer(section: Section) -> Iterator[str]:
    yield from ["", f"## {text(section.title)}", "", *map(_item, [*section.sentences, *section.notes])]
    for table in section.tables:
        yield from _table(table)


def _host(host: HostSection) -> Iterator[str]:
    yield from ["", f"## {text(host.name)}"]
    if facts := [fact for fact in (host.trouble, host.subtitle, *host.remarks) if fact]:
        yield from ["", *map(_item, facts)]
    for table in host.tables:
        yield from _table(table)
    if host.suspicions:
        yield from [
            "",
            "### Warnings",
            "",
            *(_item(f"{each.cause} {each.remedy}") for each in host.suspicions),
        ]
    if host.gaps:
        yield from ["", "### Failed and missing trials", "", *(_item(describe_gap(gap)) for gap in host.gaps)]


def _table(table: Table) -> Iterator[str]:
    yield from ["", f"### {text(table.title)}", ""]
    yield f"| {' | '.join(text(column.heading) for column in table.columns)} |"
    yield f"|{'|'.join('---:' if column.kind == NUMBER else '---' for column in table.columns)}|"
    for line in table.lines:
        yield f"| {' | '.join(map(text, line))} |"
    if table.notes:
        yield from ["", *map(_item, table.notes)]
