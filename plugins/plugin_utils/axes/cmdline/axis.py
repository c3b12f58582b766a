"""The axis `cmdline`: the kernel's options for one boot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ....module_utils import cmdline
from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...common.config import Config
from ...common.findings import Finding
from ...mitigations import controls, effects, options
from ...mitigations.running import find_in_log, has_whole_log
from ..axis import BEFORE_BOOT, Axis, Evidence
from ..states import CPUS
from . import command_line, doubts, entry

# These options never weaken a host: each is the strictest value, or the kernel's default.
_HARMLESS = {
    *("mitigations=auto", "mitigations=auto,nosmt", "nosmt", "nosmt=force", "tsx=off", "pti=on", "kpti=1", "kpti=on"),
    *("spectre_v2=on", "spectre_v2_user=on", "spectre_bhi=on", "spec_store_bypass_disable=on", "ssbd=force-on"),
    *("l1tf=full", "l1tf=full,force", "l1tf=flush,nosmt", "l1d_flush=on", "kvm_intel.vmentry_l1d_flush=always"),
    *(f"{name}=full{smt}" for name in ("mds", "tsx_async_abort", "mmio_stale_data") for smt in ("", ",nosmt")),
    *("retbleed=auto,nosmt", "gather_data_sampling=force", "kvm.nx_huge_pages=force", "reg_file_data_sampling=on"),
}
_LIMITING_CPUS = {"maxcpus", "nr_cpus", "nosmp", "possible_cpus"}


class CmdlineAxis(Axis):
    key = "cmdline"
    counterpart = "windows"
    role = "kernel_cmdline"
    stages = (BEFORE_BOOT,)

    def is_set(self, config: Config) -> bool:
        return config.cmdline is not None or config.takes_back is not None

    def parse(self, typed: object) -> list[str]:
        return options.parse(typed)

    def merge(self, one: Config, other: Config) -> list[str]:
        return options.parse([*(one.cmdline or []), *(other.cmdline or [])])

    def describe(self, config: Config) -> str:
        return " ".join(config.cmdline or []) or "(kernel defaults)"

    def forecast(self, config: Config, state: State) -> Iterable[str]:
        doubts.require_controls(config, state)
        return doubts.forecast(config, state)

    def weakens(self, config: Config, survey: Survey) -> bool:
        replaced = entry.list_edits(config)[0]
        stock = {cmdline.canonical(token) for token in cmdline.kernel_part(cmdline.split(survey["state"]["cmdline"]))}
        asked = {cmdline.canonical(token) for token in entry.list_required(replace(config, microcode=None))}
        dropped = {token for token in stock - asked if cmdline.parse_name(token) in replaced}
        dropped -= {"mitigations=auto", "mitigations=off"}
        return bool(asked - stock - _HARMLESS) or not all(map(_only_turns_off, dropped))

    def needs_role(self, config: Config, configs: Sequence[Config], reboots: bool) -> bool:
        """Ask for the role in every trial boot: its entry also carries the config's kernel and microcode."""
        return reboots

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        state, stock = evidence.state, evidence.stock
        yield from command_line.check_command_line(config, state, stock)
        # A config's own `expect` outranks what its options imply.
        yield from effects.check_options(config.cmdline or [], _with_surveyed_log(state, stock), config.expect)

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        return {*CPUS} if _LIMITING_CPUS.intersection(entry.list_edits(config)[0]) else set()

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return ()


def _only_turns_off(token: str) -> bool:
    effect = options.find_effect(token)
    return bool(effect and effect.stops and not effect.starts and token not in _HARMLESS)


def _with_surveyed_log(state: State, stock: State | None) -> State:
    """Add the attack vectors from the survey's kernel log, which a trial may be unable to read.

    Only the log shows that a vendor has added them to an older kernel.
    """
    if stock and not has_whole_log(state) and stock["kernel"] == state["kernel"]:
        line = find_in_log(stock, controls.ATTACK_VECTORS_LOG)
        return {**state, "kernel_log": {"whole": False, "lines": [line]}} if line else state
    return state
