"""A report in the terminal: one screen, or on request all of it."""

import shutil
from collections.abc import Iterator

from ..common.text import count, one_line, some
from . import attribution, fleet
from .answers import pools, screening
from .content import Content
from .findings import ALARM, CAUTION, Finding
from .hosts import HostSection, describe_gap
from .summary import table as summary_table
from .summary.model import Summary
from .tables import Table
from .terminal import render_table, wrap

# The most lines that are printed above the paths. A smaller terminal gets fewer.
SCREEN_LINES = 26
MOST_ROWS = 10
# From each section that explains an overhead.
MOST_CAUSES = 2


def render_screen(content: Content, summary: Summary, width: int, full_command: str) -> str:
    """Print the alarms, the decision and one table. Other findings follow while there is room."""
    first = [*(each for each in content.findings if each.kind == ALARM and each not in content.lead), *content.lead]
    lines = ["", *wrap(f"{content.dataset.title}: {content.scope}", width, ""), ""]
    lines += [line for finding in first for line in _render_finding(finding, width)]
    if table := _choose_table(content, summary):
        lines += ["", *render_table(table, width)]
    causes = [text for section in content.answers.sections for text in section.printed[:MOST_CAUSES]]
    others = [each for each in content.findings if each not in first and each.text not in causes]
    cautions = [each for each in others if each.kind == CAUTION]
    # The order in which they get room. The causes are printed last.
    wanted = [*causes[:1], *(each.text for each in cautions), *causes[1:]]
    room = min(SCREEN_LINES, shutil.get_terminal_size((0, 99)).lines - 3) - len(lines) - 3
    kept: dict[str, list[str]] = {}
    for text in wanted:
        if len(wrapped := wrap(text, width, "* ")) <= room or text in causes[:1]:
            kept[text], room = wrapped, room - len(wrapped)
    if kept:
        lines += ["", *(line for text in sorted(kept, key=causes.__contains__) for line in kept[text])]
    unsaid = [each for each in others if each.text not in kept]
    warnings = sum(each.kind == CAUTION for each in unsaid)
    counts = {"more warning": warnings, "more finding": len(unsaid) - warnings}
    rest = some([*(count(number, noun) for noun, number in counts.items() if number), "all tables"])
    return "\n".join([*lines, "", f"For {rest}: {full_command}"])


def _choose_table(content: Content, summary: Summary) -> Table | None:
    screened = [
        table for section in content.answers.sections if section.key == screening.KEY for table in section.tables
    ]
    if screened and not (content.answers.gate and content.study.scopes):
        return screened[0]
    if len(content.hosts) == 1 and (tables := content.hosts[0].tables):
        if parts := attribution.build_tables(content.analysis).get(content.hosts[0].name):
            return parts[0]
        if len(tables) == 1 and len(tables[0].lines) <= MOST_ROWS + 1:
            return tables[0]
    return summary_table.tabulate(summary, MOST_ROWS)


def render_full(content: Content, width: int) -> str:
    lines: list[str] = []
    few = len(content.hosts) <= fleet.FEW_HOSTS
    for host in content.hosts:
        has_content = host.tables or host.remarks or host.gaps or host.suspicions
        if (few and has_content) or host.trouble:
            lines += ["", *_render_host(host, width, with_tables=few)]
    if overview := fleet.build_table(content.analysis):
        lines += ["", *render_table(overview, width)]
    tabled = (section for section in content.answers.sections if section.key in (pools.KEY, screening.KEY))
    for table in (table for section in tabled for table in section.tables):
        lines += ["", *render_table(table, width)]
    for section in (section for section in content.answers.sections if section.printed):
        lines += ["", section.title, *(line for sentence in section.printed for line in wrap(sentence, width, "- "))]
    if not few:
        lines += ["", "Each host's tables are in report.html and report-hosts.md."]
    lines += ["", *(line for finding in content.findings for line in _render_finding(finding, width))]
    return "\n".join(lines) + "\n"


def _render_finding(finding: Finding, width: int) -> list[str]:
    return wrap(finding.text, width, "! " if finding.kind == ALARM else "* ")


def _render_host(host: HostSection, width: int, with_tables: bool) -> Iterator[str]:
    yield one_line(f"== {host.name}{f' ({host.subtitle})' if host.subtitle else ''}")
    for remark in filter(None, [host.trouble, *host.remarks]):
        yield from wrap(remark, width, "   ")
    if not with_tables:
        return
    for table in host.tables:
        yield from ["", *render_table(table, width)]
    problems = [f"No number: {describe_gap(gap)}" for gap in host.gaps]
    problems += [f"Warning: {suspicion.cause} {suspicion.remedy}" for suspicion in host.suspicions]
    if problems:
        yield ""
    for problem in problems:
        yield from wrap(problem, width, "   ")
