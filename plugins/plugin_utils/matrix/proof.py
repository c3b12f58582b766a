"""The three proofs: of a state, of a whole trial, and of the return to stock."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils import cmdline
from ...module_utils.runner.speculation import RESTRICTED, UNRESTRICTED
from ..axes import windows
from ..axes.cmdline import command_line
from ..axes.states import CPUS, PLATFORM, State, differences, shown
from ..common import systems
from ..common.config import Config
from ..common.findings import Finding
from ..mitigations import effects
from ..mitigations.running import find_in_log, has_whole_log
from ..mitigations.status import UNKNOWN, read_all
from . import platform_proof, smt_proof

# What must hold still while workloads run.
STEADY = {
    **PLATFORM,
    "boot_id": "the boot id",
    **CPUS,
    "per_process": "the per-process state",
}


@dataclass(frozen=True)
class Boot:
    """The boot that a trial asked for."""

    token: str
    # The boot in which its entry was armed.
    previous_id: str | None


@dataclass(frozen=True)
class Proof:
    mismatches: list[str]
    caveats: list[str]

    @classmethod
    def from_findings(cls, findings: Iterable[Finding]) -> "Proof":
        distinct = list(dict.fromkeys(findings))
        return cls([f.text for f in distinct if not f.caveat], [f.text for f in distinct if f.caveat])


def prove_boot(
    config: Config, state: State, stock: State | None, boot: Boot | None, bios: Mapping[str, Any] | None = None
) -> Proof:
    """Is the machine in this config? Per-process state is left to `prove_trial`."""
    wrong_boot = list(_boot(config, state, boot)) if boot else []
    # In the wrong boot everything else differs too, and listing it would bury the cause.
    return Proof.from_findings(
        wrong_boot or [*platform_proof.prove_platform(config, state, stock, bios), *_machine(config, state, stock)]
    )


def prove_trial(config: Config, trial: Mapping[str, Any], stock: State) -> Proof:
    before, after = trial["before"], trial["after"]
    boot = Boot(trial["token"], trial["armed_in_boot"]) if trial["rebooted"] else None
    proof = prove_boot(config, before, stock, boot, trial.get("bios"))
    if proof.mismatches:
        return proof
    unread = ["the BIOS was not read"] if trial.get("bios", True) is None else []
    unlike = platform_proof.unlike_first_trial(trial.get("first_trial"), before)
    changes = _changes(before, after, STEADY, "changed during the workloads")
    return Proof([*unread, *unlike, *_per_process(config, before, stock), *_tuning(trial), *changes], proof.caveats)


def prove_stock(survey: Mapping[str, Any], stock: State | None, with_boot: bool = True) -> list[str]:
    """List how a host, surveyed again, differs from how it was found.

    A host in a trial's boot, or with a journal, is never stock. `with_boot` does not change that.
    """
    state, boot = survey["state"], survey["boot"]
    problems = [f"{thing} is still there" for thing in boot.get("leftovers", [])]
    if survey.get("tuning", {}).get("touched"):
        problems.append("its governor or turbo is still as a run set it")
    if cmdline.last_value(cmdline.split(state["cmdline"]), cmdline.TRIAL_OPTION) is not None:
        on_windows = systems.find_system(state) == systems.WINDOWS
        return [*problems, "it still runs a trial's boot" if on_windows else "it still runs a trial's command line"]
    # Only a survey as root lists the leftovers.
    if boot["touched"] and not boot.get("leftovers"):
        problems.append("it still has a run's journal in /var/lib/sidelab, so its next boot may be a trial's")
    if stock is None:
        return [*problems, *filter(None, [boot.get("not_default")])]
    fields = {name: words for name, words in STEADY.items() if name not in ("boot_id", "per_process")}
    return [*problems, *_changes(stock, state, fields, "changed")]


def _changes(then: State, now: State, fields: Mapping[str, str], verb: str) -> Iterator[str]:
    if change := command_line.describe_change(then, now):
        what = "the registry's values" if systems.find_system(now) == systems.WINDOWS else "the command line"
        yield f"{what} {verb}: {change}"
    yield from differences(then, now, fields, verb, with_lines=True)


def _boot(config: Config, state: State, boot: Boot) -> Iterator[Finding]:
    if not state["boot_id"] or state["boot_id"] == boot.previous_id:
        yield Finding("the host did not reboot: its boot id is unchanged")
    running = cmdline.split(state["cmdline"])
    if cmdline.last_value(running, cmdline.TRIAL_OPTION) != boot.token:
        if systems.find_system(state) == systems.WINDOWS:
            yield Finding(
                "this is not the trial's boot: the host has restarted again, or its start-up task did not run"
            )
            return
        missing = " ".join([*command_line.find_missing(config, state), f"{cmdline.TRIAL_OPTION}={boot.token}"])
        yield Finding(
            f"the host is not running the trial's entry, which failed to boot or was ignored: "
            f"/proc/cmdline lacks {missing}"
        )


def _machine(config: Config, state: State, stock: State | None) -> Iterator[Finding]:
    if not state["vulnerabilities"]:
        yield Finding("the kernel reports no vulnerability lines")
    if systems.find_system(state) == systems.WINDOWS:
        yield from windows.of_switches(config, state)
    else:
        yield from command_line.check_command_line(config, state, stock)
        # A config's own `expect` outranks what its options imply.
        yield from effects.check_options(config.cmdline or [], _with_surveyed_log(state, stock), config.expect)
    yield from smt_proof.prove_smt(config, state, stock)
    readings = read_all(state["vulnerabilities"])
    for name, allowed in config.expect.items():
        status, raw = (readings[name].status, readings[name].raw) if name in readings else (UNKNOWN, None)
        if status not in allowed:
            yield Finding(f"{name} is {status} ('{raw or 'not reported'}'), not {' or '.join(allowed)} as expected")
    if stock and not config.needs_boot:
        yield from map(Finding, differences(stock, state, {}, "differs from the survey", with_lines=True))


def _with_surveyed_log(state: State, stock: State | None) -> State:
    """Only the log shows attack vectors that a vendor has added to an older kernel. A trial may not get to read it."""
    if stock and not has_whole_log(state) and stock["kernel"] == state["kernel"]:
        line = find_in_log(stock, "Enabled attack vectors")
        return {**state, "kernel_log": {"whole": False, "lines": [line]}} if line else state
    return state


def _per_process(config: Config, state: State, stock: State) -> Iterator[str]:
    for control, restricted in RESTRICTED.items():
        found = state["per_process"].get(control)
        if control in config.per_process:
            if found != restricted:
                yield f"the workloads' {control} is '{found}', not '{restricted}'"
        elif found != stock["per_process"].get(control) and (
            not config.needs_boot or (found == restricted and stock["per_process"][control] == UNRESTRICTED[control])
        ):
            yield f"the workloads' {control} is '{found}', which the config did not ask for"


def _tuning(trial: Mapping[str, Any]) -> Iterator[str]:
    """A tuning daemon may overrule us at any moment."""
    wanted = trial.get("tuning", {})
    for moment in ("before", "after"):
        state = trial[moment]
        if "governor" in wanted and state["governors"] != [wanted["governor"]]:
            yield f"the governor was {shown(state['governors'])} {moment} the workloads, not '{wanted['governor']}'"
        if "turbo" in wanted and state["turbo"] != wanted["turbo"]:
            yield f"turbo was not {'on' if wanted['turbo'] else 'off'} {moment} the workloads"
