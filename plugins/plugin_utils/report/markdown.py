"""The report as Markdown that can be pasted into a ticket."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..common.text import one_line
from . import fleet
from .answers.section import MOST_ROWS, Section
from .content import Content
from .findings import ALARM
from .hosts import HostSection, describe_gap
from .summary import table as summary_table
from .summary.model import Summary
from .tables import NUMBER, Table

# GitHub takes 65,536 characters in a comment, and Jira half of that.
TICKET_CHARACTERS = 32_000
HOSTS_FILE = "report-hosts.md"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# An underscore inside a word is no emphasis, and a leading + or - matters only where a line starts with it.
_MARKUP = re.compile(r"[&<>\\`*\[\]|$~#@{}]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")


def render(content: Content, summary: Summary, title: str = "") -> dict[str, str]:
    """Return the files by name. The hosts get a file of their own if the report would not fit in a ticket."""
    title = f"# {escape(title or f'Mitigation overhead: {content.dataset.title}')}"
    opening = [title, "", f"{content.scope}.", ""]
    findings = sorted(content.findings, key=lambda each: each.kind != ALARM and each not in content.lead)
    opening += [_render_item(each.text, bold=each.kind == ALARM) for each in findings]
    if len(content.hosts) > 1 and (decisions := summary_table.tabulate(summary, MOST_ROWS)):
        opening += _render_table(decisions)
    if overview := fleet.build_table(content.analysis):
        opening += ["", "## Fleet", *_render_table(overview)]
    answers = ["\n".join(render_section(section)) for section in content.answers.shown]
    hosts = "\n".join(line for host in content.hosts for line in _render_host(host))
    method = f"\n\n## Method\n\n{content.method}\n"
    whole = "\n".join([*opening, *answers, hosts]) + method
    if len(whole) <= TICKET_CHARACTERS or len(content.hosts) == 1:
        return {"report.md": whole}
    troubled = [_render_item(f"{host.name}: {host.trouble}") for host in content.hosts if host.trouble]
    pointer = ["", "## Hosts", "", f"Each host's tables, warnings and gaps are in {HOSTS_FILE}.", ""]
    pointer += troubled[: fleet.FEW_HOSTS]
    if len("\n".join([*opening, *answers, *pointer]) + method) > TICKET_CHARACTERS:
        titles = ", ".join(f"'{section.title}'" for section in content.answers.shown)
        answers, hosts = ["", f"In {HOSTS_FILE} too: {escape(titles)}."], "\n".join([*answers, hosts])
    return {
        "report.md": "\n".join([*opening, *answers, *pointer]).rstrip() + method,
        HOSTS_FILE: f"{title}\n{hosts}\n",
    }


@lru_cache(maxsize=4096)
def escape(raw: str) -> str:
    return _MARKUP.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), one_line(raw))


def _render_item(raw: str, bold: bool = False) -> str:
    escaped = re.sub(r"^(\d*)([-+.)=])", r"\1\\\2", escape(raw))
    return f"- **{escaped}**" if bold else f"- {escaped}"


def render_section(section: Section) -> Iterator[str]:
    yield from ["", f"## {escape(section.title)}", "", *map(_render_item, [*section.sentences, *section.notes])]
    for table in section.tables:
        yield from _render_table(table)


def _render_host(host: HostSection) -> Iterator[str]:
    yield from ["", f"## {escape(host.name)}"]
    if facts := [fact for fact in (host.trouble, host.subtitle, *host.remarks) if fact]:
        yield from ["", *map(_render_item, facts)]
    for table in host.tables:
        yield from _render_table(table)
    if host.suspicions:
        yield from [
            "",
            "### Warnings",
            "",
            *(_render_item(f"{each.cause} {each.remedy}") for each in host.suspicions),
        ]
    if host.gaps:
        yield from ["", "### Failed and missing trials", "", *(_render_item(describe_gap(gap)) for gap in host.gaps)]


def _render_table(table: Table) -> Iterator[str]:
    yield from ["", f"### {escape(table.title)}", ""]
    if table.columns:
        yield f"| {' | '.join(escape(column.heading) for column in table.columns)} |"
        yield f"|{'|'.join('---:' if column.kind == NUMBER else '---' for column in table.columns)}|"
    for line in table.lines:
        yield f"| {' | '.join(map(escape, line))} |"
    if table.notes:
        yield from ["", *map(_render_item, table.notes)]
