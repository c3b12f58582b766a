"""Each host's part of a report, ready for any format."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from ..common.text import some
from ..results.analysis.run import Analysis
from ..results.analysis.suspects import Suspicion
from ..results.evidence.dataset import Dataset, Gap, HostRecord
from ..results.samples.machines import EMULATED, VIRTUAL
from . import attribution, host_tables, notation, precision
from .tables import Table, list_rows

MACHINE_NOTES = {
    EMULATED: "Emulated machine: these timings show Sidelab working, not what a CPU pays.",
    VIRTUAL: "Virtual machine: the hypervisor's own mitigations are in every row, and are not measured.",
}
STATUS_WORDS = {
    "refused": "Left out",
    "lost": "Lost",
    "not_stock": "Not back in its stock state",
    "drained": "Not back in service",
    "running": "Not yet proven back in its stock state",
    "stopped": "Not yet proven back in its stock state",
}


@dataclass
class HostSection:
    name: str
    cpu: str = ""
    kernels: list[str] = field(default_factory=list)
    machine: str = ""
    record: HostRecord | None = None
    tables: list[Table] = field(default_factory=list)
    suspicions: list[Suspicion] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    precision: str = ""

    @property
    def subtitle(self) -> str:
        return ", ".join(filter(None, [self.cpu, *(f"kernel {kernel}" for kernel in self.kernels if kernel)]))

    @property
    def trouble(self) -> str:
        if self.record is None or self.record.status == "stock":
            return ""
        words = STATUS_WORDS.get(self.record.status, self.record.status)
        return f"{words}: {self.record.detail.rstrip('.')}." if self.record.detail else f"{words}."

    @property
    def has_gaps(self) -> bool:
        return bool(self.trouble or self.gaps)

    @property
    def remarks(self) -> list[str]:
        found = [MACHINE_NOTES[self.machine]] if self.machine in MACHINE_NOTES else []
        if self.record:
            configs = defaultdict(list)
            for config, caveats in self.record.caveats.items():
                for caveat in caveats:
                    configs[caveat].append(f"'{config}'")
            found += [f"In {some(names)}, {caveat}." for caveat, names in configs.items()]
            found += map(notation.make_sentence, self.record.notes)
        if self.precision:
            found.append(self.precision)
        return found


def describe_gap(gap: Gap) -> str:
    noun = "rounds" if len(set(gap.rounds)) > 1 else "round"
    which = f", {noun} {notation.format_rounds(gap.rounds)}" if gap.rounds else ""
    retried = " (run again, with success)" if gap.made_good else ""
    return f"'{gap.config}'{which}: {gap.cause}{retried}" if gap.config else gap.cause


def build_host_sections(dataset: Dataset, analysis: Analysis) -> list[HostSection]:
    """Build each host's part of the report. Hosts with the same CPU are listed together."""
    tables = host_tables.build_tables(analysis, {name for name, record in dataset.hosts.items() if record.on_windows})
    parts, reached = attribution.build_tables(analysis), precision.describe_hosts(analysis)
    gapped = {gap.host for gap in dataset.gaps}
    needed = [n for n, host in dataset.hosts.items() if not host.standby or host.status != "stock" or n in gapped]
    found = {
        name: HostSection(
            name,
            record=dataset.hosts.get(name),
            tables=[*tables.get(name, []), *parts.get(name, [])],
            precision=reached.get(name, ""),
        )
        for name in dict.fromkeys([*needed, *tables, *(each.host for each in analysis.suspicions)])
    }
    for row in list_rows(analysis.rows.drop_duplicates("machine_id")):
        section = found[row["host"]]
        section.cpu, section.machine = row["cpu"], row["machine"]
        section.kernels.append(row["kernel"])
    for suspicion in analysis.suspicions:
        section, remedy = found[suspicion.host], suspicion.remedy
        # Only a trial that has just booted waits for its host to settle.
        if suspicion.kind == "busy" and section.record and section.record.reboots:
            remedy += " If that work ends soon after a boot, raise sidelab_settle."
        section.suspicions.append(replace(suspicion, remedy=remedy))
    for gap in dataset.gaps:
        found[gap.host].gaps.append(gap)
    cpus = {cpu: place for place, cpu in enumerate(dict.fromkeys(section.cpu for section in found.values()))}
    return sorted(found.values(), key=lambda section: (not section.tables, cpus[section.cpu]))
