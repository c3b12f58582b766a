"""report.html: one file that needs no network."""

import base64
import hashlib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jinja2

from . import dots, findings, fleet, heatmap, host_facts
from .content import Content
from .dots import Dots
from .host_facts import StateTable
from .hosts import HostSection, describe_gap
from .plots.all_plots import Plots
from .plots.canvas import Plot
from .tables import Table

TEMPLATES = Path(__file__).with_name("templates")
# More hosts than this start folded.
MOST_OPEN = 6


@dataclass(frozen=True)
class HostPart:
    section: HostSection
    tables: list[tuple[Table, Dots | None]]
    hardware: list[tuple[str, str]]
    states: StateTable | None
    # An earlier host with exactly the same table of states. In a fleet, most hosts have one.
    states_as: str | None
    standouts: list[str]


def render(content: Content, plots: Plots) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(gap=describe_gap, image=_encode_data_url)
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    return environment.get_template("page.html.j2").render(
        content=content,
        plots=plots,
        troubled=[host for host in content.hosts if host.has_gaps],
        heat=heatmap.build(content.analysis),
        steps=heatmap.STEPS,
        groups=[
            (cpu, list(parts)) for cpu, parts in groupby(_build_host_parts(content), lambda part: part.section.cpu)
        ],
        anchors={host.name: f"h{number}" for number, host in enumerate(content.hosts, 1)},
        few=len(content.hosts) <= fleet.FEW_HOSTS,
        unfolded=len(content.hosts) <= MOST_OPEN,
        style=(TEMPLATES / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _build_host_parts(content: Content) -> list[HostPart]:
    standouts = {row["name"]: findings.describe_standout(row) for row in content.analysis.standouts.to_dict("records")}
    first_with: dict[StateTable, str] = {}
    strips = dots.build(content.analysis)
    parts = []
    for section in content.hosts:
        record = section.record
        places = dict.fromkeys((row["kernel"], row["config"]) for table in section.tables for row in table.rows)
        states = host_facts.tabulate_states(record, [record.config_at(*place) for place in places]) if record else None
        first = first_with.setdefault(states, section.name) if states else section.name
        repeated = first != section.name and len(content.hosts) > MOST_OPEN
        hardware = host_facts.describe_hardware(record) if record else []
        odd = [standouts[section.name]] if section.name in standouts else []
        tables = [(table, strips.beside(table)) for table in section.tables]
        shown, as_on = (None, first) if repeated else (states, None)
        parts.append(HostPart(section, tables, hardware, shown, as_on, odd))
    return parts


def _encode_data_url(plot: Plot) -> str:
    kind, data = ("png", plot.png) if plot.dense else ("svg+xml", plot.svg)
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
