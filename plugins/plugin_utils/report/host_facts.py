"""What a run knows of a host: its hardware, and what its kernel reported in each config."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils.records.measured import Inside
from ...module_utils.records.state import State
from ..common import systems
from ..common.text import count
from ..mitigations import status
from ..mitigations.catalogue import catalogue
from ..mitigations.windows import switches
from ..results.evidence.dataset import HostRecord
from ..workloads import containers

_MEANINGS = {status.PARTIAL: "partly open", status.UNKNOWN: "unknown"}


@dataclass(frozen=True)
class Reported:
    text: str
    differs: bool
    remark: str = ""


@dataclass(frozen=True)
class StateTable:
    configs: tuple[str, ...]
    lines: tuple[tuple[str, tuple[Reported, ...]], ...]
    not_affected: tuple[str, ...]


def describe_hardware(record: HostRecord) -> list[tuple[str, str]]:
    if record.survey is None:
        return []
    machine, state = record.survey["machine"], record.survey["state"]
    dmi, topology = machine["dmi"], machine["topology"]
    flags = machine["cpu"]["flags"]
    on_windows = record.on_windows
    if on_windows:
        # Windows shows them only in a boot with KVA shadow.
        flags = [flag for each in (state, *record.states.values()) if "pti" in each["flags"] for flag in each["flags"]]
    parts = {"socket": topology["sockets"], "core": topology["cores"], "thread": topology["threads"]}
    facts = {
        "CPU": machine["cpu"]["name"],
        "Topology": ", ".join(count(number, part) for part, number in parts.items()),
        # They decide what page-table isolation costs.
        "PCID, INVPCID": ", ".join("yes" if flag in flags else "no" for flag in ("pcid", "invpcid")) if flags else None,
        "Microcode": ", ".join(state["microcode"]),
        "The BIOS's microcode": state["windows"]["bios_microcode"] if on_windows else None,
        "Memory": f"{machine['memory_mib'] / 1024:.1f} GiB",
        "Machine": " ".join(filter(None, [dmi["sys_vendor"], dmi["product_name"]])),
        "BIOS": " ".join(filter(None, [dmi["bios_vendor"], dmi["bios_version"], dmi["bios_date"]])),
        "Hypervisor": machine["hypervisor"],
        "System": (machine["system"] or "Linux") + (", in a container" if machine["container"] else ""),
        "Kernel": state["kernel"],
    }
    if on_windows:
        facts["Stock registry values"] = state["cmdline"] or "none"
    else:
        facts["Stock command line"] = state["cmdline"]
    return [(name, value) for name, value in facts.items() if value]


def tabulate_states(record: HostRecord, order: list[str]) -> StateTable | None:
    """Tabulate each config's state. Mark the differences from the first config in `order` that has a proven trial."""
    shown = {config: record.states[config] for config in order if config in record.states}
    if not shown:
        return None
    lines, not_affected = [], []
    for name in sorted({name for state in shown.values() for name in state["vulnerabilities"]}):
        readings = [status.read(name, state["vulnerabilities"].get(name)) for state in shown.values()]
        title = catalogue().vulnerability(name).title
        if all(reading.status == status.NOT_AFFECTED for reading in readings):
            not_affected.append(title)
        else:
            cells = (Reported(r.raw or "", r.raw != readings[0].raw, _explain_reading(r)) for r in readings)
            lines.append((title, tuple(cells)))
    others = [_list_other_facts(state) for state in shown.values()]
    for title, first in others[0].items():
        lines.append((title, tuple(Reported(facts[title], facts[title] != first) for facts in others)))
    for title, texts in _list_inside_lines(record, list(shown)):
        known = next(filter(None, texts), "")
        lines.append((title, tuple(Reported(text or "not reported", text not in (None, known)) for text in texts)))
    # Lines with a difference come first.
    lines.sort(key=lambda line: not any(cell.differs for cell in line[1]))
    return StateTable(tuple(shown), tuple(lines), tuple(not_affected))


def _list_inside_lines(record: HostRecord, configs: list[str]) -> Iterator[tuple[str, list[str | None]]]:
    """Yield what the workloads' containers and guests reported. Guests that reported the same are listed once."""
    listed = []
    for workload, by_config in record.insides.items():
        facts = [_describe_inside(by_config[config]) if config in by_config else {} for config in configs]
        kind = next(iter(by_config.values()))["kind"]
        if kind == containers.KEY or facts not in listed:
            listed.append(facts)
            for title in dict.fromkeys(title for each in facts for title in each):
                yield f"{title}, in the {kind} of {workload}", [each.get(title) for each in facts]


def _describe_inside(inside: Inside) -> dict[str, str | None]:
    state = inside["state"]
    if inside["kind"] == containers.KEY:
        controls = state["per_process"]
        return {"Store bypass": controls["store_bypass"], "Indirect branches": controls["indirect_branch"]}
    affected = (
        each for each in status.read_all(state["vulnerabilities"]).items() if each[1].status != status.NOT_AFFECTED
    )
    return {"Kernel": state["kernel"], **{catalogue().vulnerability(name).title: each.raw for name, each in affected}}


def _explain_reading(reading: status.Reading) -> str:
    if reading.remark:
        return reading.remark
    return "" if (reading.raw or "").startswith("Unknown") else _MEANINGS.get(reading.status, "")


def _list_other_facts(state: State) -> dict[str, str]:
    smt = {"SMT": f"{'on' if state['smt_active'] else 'off'}, {count(state['online_cpus'], 'CPU')} online"}
    if systems.find_system(state) == systems.WINDOWS:
        return smt | {
            "Registry at start-up": switches.format_registry(state["windows"]["registry"]) or "no values",
            "Microcode": ", ".join(state["microcode"]) or "not reported",
            "BIOS": state["bios_version"] or "not reported",
        }
    return smt | {
        "Store bypass, for the workloads": state["per_process"]["store_bypass"] or "not reported",
        "Indirect branches, for the workloads": state["per_process"]["indirect_branch"] or "not reported",
    }
