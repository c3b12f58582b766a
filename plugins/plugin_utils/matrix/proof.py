"""The three proofs: of a state, of a whole trial, and of the return to stock."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...module_utils import cmdline
from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..axes.axis import Evidence
from ..axes.cmdline import command_line
from ..axes.registry import AXES, list_axes, list_explained, needs_boot, read_switches
from ..axes.states import CPUS, LINES, PLATFORM, list_changed_fields, list_differences, quote_value, select_fields
from ..common import systems
from ..common.config import Config
from ..common.findings import Finding
from ..common.trial import StoredTrial, get_state_before
from ..mitigations.status import UNKNOWN, read_all
from . import smt_proof

_MARKS = PLATFORM | CPUS
# What must not change while workloads run.
_STEADY = {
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
    """Check that a machine is in a config. Only `prove_trial` sees the workloads' per-process state."""
    return _prove(config, Evidence(state, stock, bios, needs_boot=needs_boot(config)), boot)


def prove_trial(config: Config, trial: StoredTrial, stock: State) -> Proof:
    """Check that the workloads started in a config, and that it held until their end."""
    before, after = get_state_before(trial), trial["after"]
    boot = Boot(trial["token"], trial["armed_in_boot"]) if trial["rebooted"] else None
    evidence = Evidence(before, stock, trial.get("bios"), from_runner=True, needs_boot=needs_boot(config))
    proof = _prove(config, evidence, boot)
    if proof.mismatches:
        return proof
    mismatches = ["the BIOS was not read"] if trial.get("bios", True) is None else []
    if first := trial.get("first_trial"):
        mismatches += list_changed_fields(first, before, _MARKS, "differs from the config's first trial")
    mismatches += [*_check_tuning(trial), *_list_changes(before, after, _STEADY, "changed during the workloads")]
    # A daemon may set a run-time switch back at any moment.
    at_end = (axis.prove(config, replace(evidence, state=after)) for axis in list_axes(config) if axis.at_run_time)
    mismatches += [f"after the workloads, {each.text}" for found in at_end for each in found if not each.caveat]
    return Proof(mismatches, proof.caveats)


def read_marks(state: State) -> dict[str, object]:
    """Return the fields that a config may leave open, and on which all its trials must then agree."""
    return select_fields(state, _MARKS)


def prove_stock(survey: Survey, stock: State | None) -> list[str]:
    """List how a host, surveyed again, differs from how it was found.

    A host that is in a trial's boot, or has a journal, is never stock.
    """
    state, boot = survey["state"], survey["boot"]
    problems = [f"{thing} is still there" for thing in boot.get("leftovers", [])]
    problems += [f"its {what} is still as a run set it" for what in survey.get("left_switched", [])]
    if cmdline.last_value(cmdline.split(state["cmdline"]), cmdline.TRIAL_OPTION) is not None:
        on_windows = systems.find_system(state) == systems.WINDOWS
        return [*problems, "it still runs a trial's boot" if on_windows else "it still runs a trial's command line"]
    # Only a survey as root lists the leftovers.
    if boot["touched"] and not boot.get("leftovers"):
        problems.append("it still has a run's journal in /var/lib/sidelab, so its next boot may be a trial's")
    if stock is None:
        return [*problems, *filter(None, [boot.get("not_default")])]
    switches = read_switches(state)
    for name, value in stock.get("watched", {}).items():
        if switches.get(name) != value:
            problems.append(f"{name} changed: '{value}' became '{switches.get(name, 'absent')}'")
    return [*problems, *_list_changes(stock, state, _MARKS, "changed")]


def _list_changes(then: State, now: State, fields: Mapping[str, str], verb: str) -> Iterator[str]:
    if change := command_line.describe_change(then, now):
        what = "the registry's values" if systems.find_system(now) == systems.WINDOWS else "the command line"
        yield f"{what} {verb}: {change}"
    yield from list_differences(then, now, fields, verb, with_lines=True)


def _check_boot(config: Config, state: State, boot: Boot) -> Iterator[Finding]:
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


def _prove(config: Config, evidence: Evidence, boot: Boot | None) -> Proof:
    wrong_boot = list(_check_boot(config, evidence.state, boot)) if boot else []
    # In the wrong boot everything else differs too, and listing it would bury the cause.
    return Proof.from_findings(wrong_boot or _check_state(config, evidence))


def _check_state(config: Config, evidence: Evidence) -> Iterator[Finding]:
    state, stock, explained = evidence.state, evidence.stock, list_explained(config, evidence)
    if not state["vulnerabilities"]:
        yield Finding("the kernel reports no vulnerability lines")
    for axis in reversed(AXES):
        if systems.find_system(state) in axis.systems:
            yield from axis.prove(config, evidence)
    if stock:
        yield from _check_platform(state, stock, explained)
    yield from smt_proof.prove_smt(config, state, stock, count_may_differ="online_cpus" in explained)
    readings = read_all(state["vulnerabilities"])
    for name, allowed in config.expect.items():
        status, raw = (readings[name].status, readings[name].raw) if name in readings else (UNKNOWN, None)
        if status not in allowed:
            yield Finding(f"{name} is {status} ('{raw or 'not reported'}'), not {' or '.join(allowed)} as expected")
    if stock and not evidence.needs_boot and LINES not in explained:
        yield from map(Finding, list_differences(stock, state, {}, "differs from the survey", with_lines=True))


def _check_platform(state: State, stock: State, explained: set[str]) -> Iterator[Finding]:
    """Require the surveyed kernel, microcode and BIOS, unless the config sets them."""
    for field in (field for field in PLATFORM if field not in explained):
        for difference in list_differences(stock, state, {field: PLATFORM[field]}, "differs from the survey"):
            # Each kernel's initrd has the microcode of the day on which it was built.
            if field == "microcode" and "kernel" in explained and state["kernel"] != stock["kernel"]:
                yield Finding(f"{difference}, as that kernel's initrd has another. Its cost is included", caveat=True)
            else:
                yield Finding(difference)


def _check_tuning(trial: StoredTrial) -> Iterator[str]:
    """Yield each difference in the governor or turbo. A tuning daemon may change them at any moment."""
    wanted = trial.get("tuning", {})
    for moment, state in (("before", get_state_before(trial)), ("after", trial["after"])):
        if "governor" in wanted and state["governors"] != [wanted["governor"]]:
            found = quote_value(state["governors"])
            yield f"the governor was {found} {moment} the workloads, not '{wanted['governor']}'"
        if "turbo" in wanted and state["turbo"] != wanted["turbo"]:
            yield f"turbo was not {'on' if wanted['turbo'] else 'off'} {moment} the workloads"
