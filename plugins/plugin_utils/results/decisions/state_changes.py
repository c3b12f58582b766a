"""What changed in a host's state between two runs, and what that opens or closes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....module_utils import cmdline, cmdline_masking
from ...axes.cmdline.command_line import describe_change
from ...common.values import as_typed
from ...mitigations.catalogue import catalogue
from ...mitigations.status import read
from ..evidence.dataset import HostRecord
from . import exposure

# In place of a config's name: the host as the survey found it.
AS_FOUND = ""
_ABSENT = ("", "not reported")


@dataclass(frozen=True)
class StateChange:
    host: str
    config: str
    # Each thing that differs: its name, then and now.
    changes: list[tuple[str, str, str]]
    opens: list[str]
    closes: list[str]


def of_host(host: str, old: HostRecord, new: HostRecord) -> Iterator[StateChange]:
    then, now = ({AS_FOUND: (record.survey or {})["state"], **record.states} for record in (old, new))
    said_of_host: list[tuple[str, str, str]] = []
    for config in (config for config in now if config in then):
        facts = _facts(then[config], old), _facts(now[config], new)
        changes = [
            (what, facts[0].get(what, _ABSENT)[1], facts[1].get(what, _ABSENT)[1])
            for what in {**facts[0], **facts[1]}
            if len({each.get(what, _ABSENT)[0] for each in facts}) > 1
            # A run of the first release has no digests, which is no change.
            and (what != "Command line" or describe_change(*({"cmdline": f.get(what, ("",))[0]} for f in facts)))
        ]
        # What changed for the host is not said again for each of its configs.
        own = [(what, was, is_now) for what, was, is_now in changes if (what, was, is_now) not in said_of_host]
        said_of_host = changes if config == AS_FOUND else said_of_host
        before, after = exposure.of_two(then[config], now[config])
        if own:
            yield StateChange(host, config, own, *map(exposure.titles, (after.opens(before), after.closes(before))))


def _facts(state: Mapping[str, Any], record: HostRecord) -> dict[str, tuple[str, str]]:
    """By name: what is compared, and what is shown."""
    of_the_boot = (cmdline.TRIAL_OPTION, cmdline_masking.ADDED_OPTION, "BOOT_IMAGE", "initrd")
    tokens = [token for token in cmdline.split(state["cmdline"]) if not token.startswith("systemd.wants=sidelab-")]
    line = [token for token in tokens if cmdline.parse_name(token) not in of_the_boot]
    plain = {
        "CPU": (record.survey or {})["machine"]["cpu"]["name"],
        "Kernel": state["kernel"],
        "Microcode": ", ".join(state["microcode"]),
        "BIOS": state["bios_version"],
        "Command line": " ".join(line),
        "SMT": "on" if state["smt_active"] else "off",
        "Online CPUs": state["online_cpus"],
        "Governor": ", ".join(state.get("governors") or []),
        "Turbo": None if state.get("turbo") is None else as_typed(state["turbo"]),
        **{f"The workloads' {name.replace('_', ' ')}": value for name, value in state["per_process"].items()},
    }
    return {what: (str(value), str(value)) for what, value in plain.items() if value} | {
        catalogue().vulnerability(name).title: (f"={read(name, raw).steady}", raw or "unreadable")
        for name, raw in state["vulnerabilities"].items()
    }
