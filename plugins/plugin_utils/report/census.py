"""Write the fleet survey as terminal text, a page, Markdown, CSV and JSON."""

import json
import shlex
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.text import count, one_line, some
from ..mitigations import threats
from ..mitigations.threats import Opening
from ..results.decisions.census import Census, Group
from ..results.samples.writing import write_table
from ..settings.table import MIN_POOL_HOSTS
from ..store.run_folder import now
from . import fleet, markdown, metrics, ranking, terminal
from .answers.section import Section
from .shell import render_page
from .summary.page import explain_marks
from .summary.survey import FILE as JSON_FILE
from .tables import NUMBER, PROSE, Column, Table

FORMAT = 1
LIMIT_FILE = "worth-measuring.txt"
_SMT = {True: "on", False: "off", None: "unknown"}


def write(census: Census, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    section = _build_section(census, None)
    (folder / "survey.md").write_text("\n".join(markdown.render_section(section)).lstrip() + "\n", encoding="utf-8")
    cves = _list_cves(census)
    page = render_page("survey", section=section, census=census, taken=now(), cves=cves, marks=explain_marks(cves))
    (folder / "survey.html").write_text(page, encoding="utf-8")
    (folder / JSON_FILE).write_text(json.dumps(_describe_for_json(census), indent=1) + "\n", encoding="utf-8")
    (folder / LIMIT_FILE).write_text("".join(f"{host}\n" for host in _list_suggested(census)), encoding="utf-8")
    write_table(_tabulate_hosts(census), folder / "survey.csv")
    metrics.write_survey(census, folder)


def render_printout(census: Census, folder: Path | None) -> str:
    lines = ["", terminal.render_section(_build_section(census, fleet.FEW_HOSTS))]
    if folder and census.suggested:
        limit = shlex.quote(f"@{folder / LIMIT_FILE}")
        lines += ["", one_line(f"To measure them: ansible-playbook run-matrix.yml --limit {limit}")]
    return "\n".join(
        [*lines, "", f"Survey: {folder / 'survey.html'}" if folder else "This was --check: nothing was written."]
    )


def _list_suggested(census: Census) -> list[str]:
    return [host for pool in census.suggested for host in pool.suggested]


def _write_sentences(census: Census) -> list[str]:
    found = [f"{count(census.hosts, 'host')} in {count(len(census.groups), 'group')} of like hosts."]
    for model in (model for model in threats.models().values() if model.vectors and census.groups):
        sure = sum(len(group.hosts) for group in census.groups if not all(o.unsure for o in group.open_to(model)))
        unsure = sum(len(group.hosts) for group in census.groups if group.open_to(model)) - sure
        doubt = f", and on {unsure:,} more the kernel cannot tell" if unsure else ""
        found.append(f"{model.title}: the kernel reports something open on {count(sure, 'host')}{doubt}.")
    if hosts := _list_suggested(census):
        covered = sum(len(pool.hosts) for pool in census.suggested)
        found.append(f"Worth measuring: {some(hosts, 12)}. Their pools have {covered:,} of the {census.hosts:,} hosts.")
    elif census.groups:
        found.append("No host here can be rebooted by a run. sidelab_matrix: per_process needs no reboot.")
    found += ranking.write_sentences(census.ranking)
    reasons = defaultdict(list)
    for host, reason in census.missing.items():
        reasons[reason].append(host)
    return found + [f"Not surveyed: {some(hosts)}: {reason.rstrip('.')}." for reason, hosts in reasons.items()]


def _build_section(census: Census, most_groups: int | None) -> Section:
    tables = [_tabulate_exposure(census), _tabulate_groups(census, most_groups), _tabulate_suggestions(census)]
    tables += ranking.build_tables(census.ranking)
    return Section(
        "survey", "Fleet survey", _write_sentences(census), [table for table in tables if table.lines], [], {}
    )


def _tabulate_groups(census: Census, most: int | None) -> Table:
    shown = census.groups[:most]
    facts = [_list_facts(group) for group in shown]
    headings = {"machine": "Machine", "smt": "SMT", "kernel": "Kernel", "microcode": "Microcode"}
    columns = [
        Column("Group", [str(group.number) for group in shown]),
        Column("Hosts", [f"{len(group.hosts):,}" for group in shown], NUMBER),
        Column("CPU", [fleet.shorten_cpu_name(each["cpu"]) for each in facts], PROSE),
        *(Column(heading, [each[name] for each in facts]) for name, heading in headings.items()),
        Column("Names", [some(group.hosts, 2) for group in shown], PROSE),
    ]
    notes = [f"survey.html has all {len(census.groups):,} groups."] if len(shown) < len(census.groups) else []
    return Table("Like hosts", columns, notes)


def _tabulate_exposure(census: Census) -> Table:
    hosts: Counter[Opening] = Counter()
    groups = defaultdict(list)
    for group in census.groups:
        for opening in dict.fromkeys(group.profile.openings):
            hosts[opening] += len(group.hosts)
            groups[opening].append(str(group.number))
    openings = [opening for opening, _ in hosts.most_common()]
    columns = [
        Column("Open", [each.title for each in openings]),
        Column("To", [_name_attackers(each) for each in openings]),
        Column("Hosts", [f"{hosts[each]:,}" for each in openings], NUMBER),
        Column("Group number", [some(groups[each], 8) for each in openings]),
    ]
    return Table("Open, by the kernel's own report", columns)


def _tabulate_suggestions(census: Census) -> Table:
    columns = [
        Column("Pool", [pool.label for pool in census.suggested], PROSE),
        Column("Hosts", [f"{len(pool.hosts):,}" for pool in census.suggested], NUMBER),
        Column("Group number", [some(list(map(str, pool.groups)), 8) for pool in census.suggested]),
        Column("Measure", [", ".join(pool.suggested) for pool in census.suggested], PROSE),
    ]
    note = (
        f"It takes {MIN_POOL_HOSTS} hosts to speak for a pool, so from a smaller pool only one is suggested. "
        "Name the pools with sidelab_pool. With sidelab_rounds: auto and no --limit, a run draws its hosts itself."
    )
    return Table("Worth measuring", columns, [note])


def _name_attackers(opening: Opening) -> str:
    models = {"users": "untrusted_users", "guests": "untrusted_guests"}
    return some([who for who, model in models.items() if threats.model(model).minds(opening)])


def _list_facts(group: Group) -> dict[str, str]:
    like, platform = group.profile, group.profile.platform
    return {
        "cpu": platform.cpu,
        "machine": platform.machine,
        "smt": _SMT[platform.smt],
        "kernel": like.kernel,
        "microcode": like.microcode,
    }


def _list_open(group: Group) -> dict[str, list[str]]:
    return {
        name: [each.title for each in group.open_to(model)] for name, model in threats.models().items() if model.vectors
    }


def _list_cves(census: Census) -> dict[str, list[str]]:
    found = defaultdict(set)
    for opening in (each for group in census.groups for each in group.profile.openings):
        found[opening.title].update(opening.cves)
    return {title: sorted(cves) for title, cves in sorted(found.items())}


def _describe_for_json(census: Census) -> dict[str, Any]:
    groups = [
        {
            "group": g.number,
            "hosts": g.hosts,
            **_list_facts(g),
            "statuses": dict(g.profile.statuses),
            "open": _list_open(g),
        }
        for g in census.groups
    ]
    return {
        "format": FORMAT,
        "taken": now(),
        "groups": groups,
        "cves": _list_cves(census),
        "pools": [{"pool": pool.label, "groups": pool.groups, "hosts": pool.hosts} for pool in census.pools],
        "worth_measuring": [
            {"host": host, "pool": pool.label, "groups": pool.groups, "stands_for": len(pool.hosts)}
            for pool in census.suggested
            for host in pool.suggested
        ],
        **ranking.describe_for_json(census.ranking),
        "missing": [{"host": host, "reason": reason} for host, reason in census.missing.items()],
    }


def _tabulate_hosts(census: Census) -> pd.DataFrame:
    rows, pools = [], {host: pool.label for pool in census.pools for host in pool.hosts}
    for group in census.groups:
        shared = {"group": str(group.number), **_list_facts(group)}
        shared |= {f"open_to_{name}": "; ".join(titles) for name, titles in _list_open(group).items()}
        rows += [{"host": host, **shared, **dict(group.profile.statuses), "pool": pools[host]} for host in group.hosts]
    rows += [{"host": host, "not_surveyed": reason} for host, reason in census.missing.items()]
    return pd.DataFrame(rows)
