"""Check that SMT is as the config asks, or else as surveyed. Options, sysfs, the BIOS and Windows can switch it."""

import re
from collections.abc import Iterator

from ...module_utils import cmdline
from ...module_utils.records.state import State
from ...module_utils.sysfs import SMT
from ..axes.cmdline import entry
from ..common.config import Config, Switches
from ..common.findings import Finding
from ..mitigations import options
from ..mitigations.catalogue import catalogue
from ..mitigations.effects import find_effects, list_stopped_by_vectors
from ..mitigations.status import read_all
from ..mitigations.windows import switches


def prove_smt(config: Config, state: State, stock: State | None, count_may_differ: bool) -> Iterator[Finding]:
    effects = find_effects(entry.list_required(config), state)
    asking = {token: effect.smt_off for token, effect in effects.items() if effect.smt_off is not False}
    stopped = {name for effect in effects.values() for name in effect.stops}
    stopped.update(*(list_stopped_by_vectors(token) for token in effects))
    calling_for_it = {
        name
        for name, reading in read_all(state["vulnerabilities"]).items()
        if reading.affected and name not in stopped and not re.search(catalogue().smt_is_safe, reading.steady)
    }
    required = [token for token, when in asking.items() if when is True or calling_for_it & {*(when or [])}]
    if config.windows is not None and _windows_decides_smt(config.windows, stock) and config.smt is None:
        return
    # The system may turn off what the BIOS has left on.
    overruled = config.smt and (asking or _switches_smt_off(config))
    if config.smt is not None and bool(state["smt_active"]) != config.smt and not overruled:
        yield Finding(
            f"the BIOS did not turn SMT {'on' if config.smt else 'off'}: {state['online_cpus']} CPUs are online"
        )
    elif required and state["smt_active"] is not False:
        yield Finding(f"{required[0]} did not turn SMT off")
    elif asking and state["smt_active"]:
        yield Finding(
            f"{next(iter(asking))} leaves SMT on, as this CPU does not need it off; nosmt would not", caveat=True
        )
    elif stock and not count_may_differ:
        yield from _check_cpu_count(config, state, stock, may_turn_off=bool(asking))


def _switches_smt_off(config: Config) -> bool:
    return (config.sysfs or {}).get(SMT) == "off" or (config.windows or {}).get("smt") is False


def _windows_decides_smt(chosen: Switches, stock: State | None) -> bool:
    """Tell whether the config has the switch `smt`, or replaces a stock value that turned SMT off."""
    return "smt" in chosen or switches.is_moved("smt", stock["windows"]["registry"] if stock else {})


def _check_cpu_count(config: Config, state: State, stock: State, may_turn_off: bool) -> Iterator[Finding]:
    now, then = state["online_cpus"], stock["online_cpus"]
    kept = cmdline.edit(cmdline.split(stock["cmdline"]), entry.list_edits(config)[0], [])
    freed = options.may_turn_smt_off(stock["cmdline"]) and not options.may_turn_smt_off(" ".join(kept))
    if may_turn_off and stock["smt_active"]:
        if now >= then:
            yield Finding(f"SMT is reported off, yet {now} CPUs are online, as with SMT on")
    elif freed and not may_turn_off:
        if state["smt_control"] in ("off", "forceoff"):
            yield Finding("SMT is off although the config does not ask for that")
    elif (state["smt_active"], now) != (stock["smt_active"], then):
        smt = "on" if state["smt_active"] else "off"
        yield Finding(f"{now} CPUs are online with SMT {smt}, where the stock state had {then}")
