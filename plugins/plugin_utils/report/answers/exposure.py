"""What each config leaves open, beside its cost."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ...common.text import count, some
from ...mitigations.catalogue import catalogue
from ...mitigations.threats import Opening, ThreatModel, models
from ...results.decisions.choice import Choice, Machine, Option
from ...results.decisions.exposure import PASSED, list_titles
from ...results.decisions.second_opinion import Opinion
from .. import notation
from ..findings import CAUTION, RESULT, Finding
from ..tables import Table, blank_unknowns
from .section import Section, build_table

KEY = "exposure"
MOST_GROUPS = 12
MOST_FINDINGS = 3
COST = "Overhead (%)"
CHECKER = "spectre-meltdown-checker"


def build_section(machines: list[Machine]) -> Section:
    groups = defaultdict(list)
    for machine in machines:
        states = tuple((option.config, option.exposure, option.opens) for option in machine.options)
        groups[_find_peers(machine), machine.baseline, machine.model, states].append(machine)
    largest = sorted(groups.values(), key=len, reverse=True)
    notes = [
        "'Open' means that the kernel reports it as vulnerable. With [brackets], only that part is open. "
        "A kernel cannot report flaws that are newer than it, and Sidelab attempts no attack."
    ]
    if len(largest) > MOST_GROUPS:
        notes.append(f"The JSON and `sidelab exposure --host` have {count(len(largest) - MOST_GROUPS, 'more group')}.")
    advice = list(_write_advice(machines))
    names = {machine.model.name for machine in machines}
    return Section(
        KEY,
        "What is left open",
        advice[:MOST_GROUPS],
        [
            each
            for group in largest[:MOST_GROUPS]
            for each in _tabulate_group(group, group[0].model, _label_group(group, machines))
        ]
        + list(_tabulate_cves(machines)),
        notes,
        {
            "threat_model": names.pop() if len(names) == 1 else None,
            "rows": list(_list_json_rows(machines)),
            "cheapest": list(_list_cheapest(machines)),
        },
        [*(Finding(RESULT, text) for text in advice[:MOST_FINDINGS]), *_list_cautions(machines)],
    )


def _find_peers(machine: Machine) -> object:
    """Return what the hosts in one table share. Hosts that are alone in their pools are shown together."""
    return machine.pool if machine.hosts > 1 else (machine.cpu, machine.kernel)


def _label_group(group: list[Machine], everyone: list[Machine]) -> str:
    hosts = list(dict.fromkeys(machine.host for machine in group))
    if group[0].hosts > 1:
        is_whole = len(group) == sum(machine.pool == group[0].pool for machine in everyone)
        return f"pool {group[0].pool}" if is_whole else f"{some(hosts, 4)} (pool {group[0].pool})"
    kernels = {machine.kernel for machine in everyone if machine.host == hosts[0]}
    if len(group) == len(everyone) > 4 and len(kernels) == 1:
        return f"all {len(hosts):,} hosts"
    names = some(hosts, 4)
    return f"{names}, kernel {group[0].kernel}" if len(kernels) > 1 else names


def _join_titles(openings: Sequence[Opening]) -> str:
    return ", ".join(list_titles(openings))


def _name_open(openings: Sequence[Opening]) -> str:
    """Name a single vulnerability with its CVE numbers. A table has those of a longer list."""
    cves = openings[0].cves if len(openings) == 1 else []
    return _join_titles(openings) + (f" ({', '.join(cves)})" if cves else "")


def _write_advice(machines: list[Machine]) -> Iterator[str]:
    alike = defaultdict(list)
    for machine in (machine for machine in machines if machine.choices):
        choice = machine.choices[machine.model.name]
        openings = choice.left_open, choice.opens, choice.others_close
        alike[
            machine.hosts > 1 and machine.pool, machine.model, choice.option.config, machine.baseline, openings
        ].append(machine)
    for group in sorted(alike.values(), key=len, reverse=True):
        model = group[0].model
        choices = [machine.choices[model.name] for machine in group]
        choice = choices[0]
        where = f" on {_label_group(group, machines)}" if len(machines) > 1 else ""
        cost = notation.format_signed_percent(statistics.median(each.option.overhead_pct for each in choices))
        against = f" ({cost} against '{group[0].baseline}')" if choice.option.config != group[0].baseline else ""
        name = f"'{choice.option.config}'{against}"
        whom = f"to {model.title.lower()}" if model.vectors else f"that matters to a {model.title.lower()}"
        if choice.clean:
            text = f"The cheapest measured config that leaves nothing open {whom}{where} is {name}."
        else:
            left = f"{len(choice.left_open)} open vulnerabilities" if choice.left_open[1:] else "one open vulnerability"
            own = [option.exposure.open_to(model) for option in group[0].options]
            is_alike = len(own) > 1 and all(each == own[0] for each in own)
            best = f"all are equally safe. Sidelab chooses {name}" if is_alike else f"the safest is {name}"
            text = (
                f"Every config that we measured{where} leaves something open {whom}. Under that threat model, "
                f"{best}, with {left}: {_name_open(choice.left_open)}."
            )
        if odd := group[0].sufferers.get(choice.option.config):
            text += f" It costs far more on {some(odd)}."
        yield " ".join([text, *_list_caveats(choices)])


def _list_caveats(choices: list[Choice]) -> Iterator[str]:
    choice = choices[0]
    if choice.opens:
        yield f"It opens {_join_titles(choice.opens)}, which the host has closed today."
    if choice.others_close:
        closed = _join_titles(choice.others_close)
        yield f"Other measured configs close {closed}, which that threat model does not count."
    opinions = (each.option.exposure.opinion or Opinion() for each in choices)
    if disputed := {d.title: None for opinion in opinions for d in opinion.disagreements if d.vulnerable}:
        yield f"{CHECKER} finds it vulnerable to {', '.join(disputed)}."
    if ties := _list_ties(choices):
        yield f"These trials cannot tell its cost from that of {some(ties)}."
        yield "In a tie, Sidelab chooses the safer config, and then stock."


def _list_ties(choices: list[Choice]) -> list[str]:
    return [f"'{name}'" for name in choices[0].ties if all(name in each.ties for each in choices)]


def _list_cautions(machines: list[Machine]) -> Iterator[Finding]:
    """Say what each faster config opens, so that the findings never show a saving without its risk."""
    opened: dict[tuple[str, str, bool], dict[str, None]] = defaultdict(dict)
    for machine in machines:
        base = next((option for option in machine.options if option.config == machine.baseline), None)
        for option in machine.pooled:
            if base and option.overhead_pct < 0:
                key = option.config, base.config, option.ci_high_pct >= 0
                opened[key] |= dict.fromkeys(list_titles(option.exposure.opens(base.exposure)))
    for (config, baseline, may_be_chance), names in opened.items():
        if names:
            saving, link = ("is not clearly faster", "and") if may_be_chance else ("took less time", "but")
            yield Finding(CAUTION, f"'{config}' {saving} than '{baseline}', {link} opens {', '.join(names)}.")
    options = [(machine.host, option.exposure) for machine in machines for option in machine.options]
    if hosts := {host: None for host, each in options if each.opinion and each.opinion.disagreements}:
        yield Finding(CAUTION, f"{CHECKER} disagrees with the kernel on {some(list(hosts))}.")


def _tabulate_group(group: list[Machine], model: ThreatModel, label: str) -> Iterator[Table]:
    first = group[0]
    pool = first.pool if all(machine.pool == first.pool for machine in group) else ""
    heading = f"Left open: {model.title.lower()}"
    rows = [
        {
            "Configuration": option.config,
            COST: _format_cost([machine.pooled[at] for machine in group], first),
            heading: _join_titles(option.exposure.open_to(model)) or "nothing",
            "Against the host as found": _describe_change(option, model),
        }
        for at, option in enumerate(first.options)
    ]
    spread = "its 95% interval" if len(group) == 1 or first.hosts > 1 else "the hosts' median and range"
    yield build_table(
        f"{label}: overhead over all workloads, with {spread}",
        rows,
        numbers=[COST],
        prose=[heading, "Against the host as found"],
        notes=_list_remarks(first.options),
        pool=pool,
    )
    if rows := list(_list_choices(group)):
        yield build_table(
            f"{label}: the cheapest that leaves nothing open",
            rows,
            numbers=[COST],
            prose=["Configuration", "What it opens", "What others close"],
            pool=pool,
        )


def _tabulate_cves(machines: list[Machine]) -> Iterator[Table]:
    exposures = {option.exposure for machine in machines for option in machine.options}
    numbers = defaultdict(set)
    for each in (opening for exposure in exposures for opening in exposure.openings):
        numbers[catalogue().vulnerability(each.vulnerability).title].update(each.cves)
    rows = [{"Vulnerability": title, "CVE": ", ".join(sorted(cves))} for title, cves in sorted(numbers.items()) if cves]
    if rows:
        yield build_table("CVE numbers of what some config leaves open", rows, prose=["CVE"])


def _format_cost(options: list[Option], first: Machine) -> str:
    figures = [option.overhead_pct for option in options if not math.isnan(option.overhead_pct)]
    if options[0].config == first.baseline or not figures:
        return notation.ABSENT
    if len(options) == 1 or first.hosts > 1:
        return notation.format_with_interval(figures[0], options[0].ci_low_pct, options[0].ci_high_pct)
    spread = notation.format_interval(min(figures), max(figures))
    return f"{notation.format_percent(statistics.median(figures))} (hosts: {spread})"


def _describe_change(option: Option, model: ThreatModel) -> str:
    all_of_them = len(option.opens) > 2 and list(option.opens) == option.exposure.open_to(model)
    parts = {
        "opens": "all of these" if all_of_them else _join_titles(option.opens),
        "closes": _join_titles(option.closes),
    }
    return "; ".join(f"{verb} {names}" for verb, names in parts.items() if names) or "the same"


def _list_choices(group: list[Machine]) -> Iterator[dict[str, str]]:
    for name, model in models().items():
        by_config = defaultdict(list)
        for machine in (machine for machine in group if machine.choices):
            choice = machine.choices[name]
            by_config[choice.option.config if choice.clean else None].append(machine)
        for config, where in by_config.items():
            choices = [machine.choices[name] for machine in where]
            ties = _list_ties(choices) if config else []
            share = f" (on {some([machine.host for machine in where], 3)})" if len(by_config) > 1 else ""
            if ties:
                share += f" (no clear difference from {some(ties, 3)})"
            yield {
                "Threat model": model.title,
                "Configuration": (config or "none of those measured") + share,
                COST: _format_cost([each.option for each in choices], group[0]) if config else "",
                "What it opens": (_join_titles(choices[0].opens) or "nothing") if config else "",
                "What others close": _join_titles(choices[0].others_close) if config else "",
            }


def _list_remarks(options: list[Option]) -> Iterator[str]:
    configs = defaultdict(list)
    for option in options:
        for remark in _describe_checks(option):
            configs[remark].append(f"'{option.config}'")
    for remark, names in configs.items():
        yield f"{'Every config' if len(names) == len(options) > 1 else some(names, 64)}: {remark}."


def _describe_checks(option: Option) -> Iterator[str]:
    for check in option.exposure.checks:
        detail = "" if check.outcome == PASSED else f" ({check.detail})"
        yield f"check '{check.name}' {check.outcome}{detail}"
    for name, line in option.exposure.unknown_wordings:
        yield f"Sidelab does not know the wording of {name}, '{line}', and rates it by the words that it knows"
    opinion = option.exposure.opinion
    if opinion is None:
        return
    if opinion.failure:
        yield f"no second opinion: {CHECKER} {opinion.failure}"
        return
    undecided = f", and gives no verdict on {some(list(opinion.undecided), 30)}" if opinion.undecided else ""
    yield f"{CHECKER} agrees on {opinion.agreed} of {opinion.agreed + len(opinion.disagreements)}{undecided}"
    for each in opinion.disagreements:
        kernel = f"says '{each.kernel}'" if each.kernel else "reports nothing"
        verdict = "vulnerable" if each.vulnerable else "not vulnerable"
        yield f"on {each.title} the kernel {kernel}, but {CHECKER} says {verdict} ({each.reason})"


def _list_figures(machine: Machine, option: Option) -> dict[str, object]:
    return {
        "host": machine.host,
        "kernel": machine.kernel,
        "pool": machine.pool,
        "config": option.config,
        "baseline": machine.baseline,
        **blank_unknowns({name: getattr(option, name) for name in ("overhead_pct", "ci_low_pct", "ci_high_pct")}),
    }


def _list_json_rows(machines: list[Machine]) -> Iterator[dict[str, object]]:
    for machine, option in ((each, option) for each in machines for option in each.options):
        exposure = option.exposure
        yield _list_figures(machine, option) | {
            "threat_model": machine.model.name,
            "open": [
                {"vulnerability": each.vulnerability, "part": each.part or None, "sure": not each.unsure}
                | {"title": each.title, "cves": each.cves, "in_model": machine.model.minds(each)}
                for each in exposure.openings
            ],
            "unknown_wordings": dict(exposure.unknown_wordings),
            "opens": list_titles(option.opens),
            "closes": list_titles(option.closes),
            "checks": [asdict(check) for check in exposure.checks],
            "second_opinion": exposure.opinion and asdict(exposure.opinion),
        }


def _list_cheapest(machines: list[Machine]) -> Iterator[dict[str, object]]:
    for machine in machines:
        for name, choice in machine.choices.items():
            figures = _list_figures(machine, choice.option)
            blank = dict.fromkeys(() if choice.clean else ("config", "overhead_pct", "ci_low_pct", "ci_high_pct"))
            yield {"threat_model": name, **figures, **blank} | {
                "least_open": choice.option.config,
                "left_open": list_titles(choice.left_open),
                "opens": list_titles(choice.opens),
                "others_close": list_titles(choice.others_close),
                "ties": choice.ties,
            }
