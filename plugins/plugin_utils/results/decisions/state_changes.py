"""What changed in a host's state between two runs, and what that opens or closes."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....module_utils.firmware import dmi
from ....module_utils.records.state import State
from ...axes.cmdline.command_line import describe_line_change, drop_per_boot_options
from ...common.values import as_typed
from ...mitigations.catalogue import catalogue
from ...mitigations.status import read
from ..evidence.dataset import HostRecord
from . import exposure

# Used as a config's name for the state that the survey found.
AS_FOUND = ""
_ABSENT = ("", "not reported")


@dataclass(frozen=True)
class StateChange:
    host: str
    config: str
    # Each thing that differs: its name, its old value and its new value.
    changes: list[tuple[str, str, str]]
    opens: list[str]
    closes: list[str]


def find_changes(host: str, old: HostRecord, new: HostRecord) -> Iterator[StateChange]:
    then, now = ({AS_FOUND: record.get_survey()["state"], **record.states} for record in (old, new))
    host_changes: list[tuple[str, str, str]] = []
    for config in (config for config in now if config in then):
        facts = _list_facts(then[config], old), _list_facts(now[config], new)
        changes = [
            (what, facts[0].get(what, _ABSENT)[1], facts[1].get(what, _ABSENT)[1])
            for what in {**facts[0], **facts[1]}
            if _is_changed(what, *(each.get(what, _ABSENT)[0] for each in facts))
        ]
        # Report a change to the host once, and not again for each config.
        own = [(what, was, is_now) for what, was, is_now in changes if (what, was, is_now) not in host_changes]
        if config == AS_FOUND:
            host_changes = changes
        before, after = exposure.assess_two_states(then[config], now[config])
        if own:
            opens, closes = exposure.list_titles(after.opens(before)), exposure.list_titles(after.closes(before))
            yield StateChange(host, config, own, opens, closes)


def list_settings(state: State, record: HostRecord) -> dict[str, str]:
    """Return the kernel, microcode, BIOS and the like by name, without those that are not known."""
    machine, bios = record.get_survey()["machine"], " ".join((state["bios_version"] or "").split())
    plain = {
        "CPU": machine["cpu"]["name"],
        "Kernel": state["kernel"],
        "Microcode": ", ".join(state["microcode"]),
        "BIOS": None if dmi.names_only_family(machine["dmi"]["bios_vendor"], bios) else bios,
        "Command line": drop_per_boot_options(state["cmdline"]),
        "SMT": "on" if state["smt_active"] else "off",
        "Online CPUs": state["online_cpus"],
        "Governor": ", ".join(state.get("governors") or []),
        "Turbo": None if state.get("turbo") is None else as_typed(state["turbo"]),
        **{f"The workloads' {name.replace('_', ' ')}": value for name, value in state["per_process"].items()},
    }
    return {what: str(value) for what, value in plain.items() if value}


def _is_changed(what: str, then: str, now: str) -> bool:
    # The first release stored command lines without digests, and a ProLiant's BIOS without its release.
    if what == "Command line":
        return bool(describe_line_change(then, now))
    return then != now and (what != "BIOS" or bool(then and now))


def _list_facts(state: State, record: HostRecord) -> dict[str, tuple[str, str]]:
    """Return each fact by name, as a pair: the value to compare, and the value to show."""
    return {what: (value, value) for what, value in list_settings(state, record).items()} | {
        catalogue().vulnerability(name).title: (f"={read(name, raw).steady}", raw or "unreadable")
        for name, raw in state["vulnerabilities"].items()
    }
