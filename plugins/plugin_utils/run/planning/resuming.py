"""Resume a host on which a run has begun. Trials from different conditions must never be pooled."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from ....module_utils.records.survey import BootFacts, Machine, Survey
from ...axes.bios import versions
from ...axes.bios.identity import same_machine
from ...axes.cmdline import command_line
from ...common.config import Config
from ...common.errors import HostRefusedError, InputError
from ...common.text import some
from ...mitigations.parts import FOLLOW_KVM
from ...store.host_state import HostState
from ...store.plan import MATRIX, Plan, list_conditions
from ...store.run_folder import HostFolder, read_trial
from ...workloads import upgrades
from ...workloads.workload import Workload
from . import adding, pooling, precision


def has_begun(folder: HostFolder) -> bool:
    return (folder.has("plan") and HostState.read(folder).is_out) or bool(folder.trial_files())


def rewind_survey(survey: Survey, folder: HostFolder) -> Survey:
    """Return today's survey without the run's own changes. Trials are still proven against the first survey."""
    first = folder.read_survey()
    if HostState.read(folder).is_out:
        survey = _without_our_changes(survey, first)
    # Guests come and go, and a matrix that is written from the survey must not change with them.
    earlier = first["state"]["vulnerabilities"]
    lines = survey["state"]["vulnerabilities"] | {name: earlier[name] for name in FOLLOW_KVM if name in earlier}
    return {**survey, "state": {**survey["state"], "vulnerabilities": lines}}


def _without_our_changes(survey: Survey, first: Survey) -> Survey:
    boot: BootFacts = {**survey["boot"], "touched": False, "leftovers": [], "guests": []}
    today: Survey = {**survey, "boot": boot, "left_switched": []}
    if not (survey["boot"]["touched"] or survey.get("bios", {}).get("left_over")):
        return today
    machine: Machine = {**survey["machine"], "topology": first["machine"]["topology"]}
    # A trial's boot does not show what the host starts.
    if "startup" in first["boot"]:
        boot["startup"] = first["boot"]["startup"]
    for key in ("microcode", "bios"):
        if key in first:
            today[key] = first[key]
    return {**today, "state": command_line.hide_in_state(first["state"]), "machine": machine}


def resume_plan(plan: Plan, survey: Survey, folder: HostFolder, seed: int) -> Plan:
    """Return the plan to resume with. Refuse the host if its conditions have changed since the run began."""
    earlier, first = Plan.read(folder), folder.read_survey()
    plan = replace(plan, workloads=upgrades.keep_stored_metrics(plan.workloads, earlier.workloads))
    earlier = adding.take_back_failed(earlier, plan, folder)
    changes = (
        list(_differences(earlier, first, adding.leave_out_added(plan, earlier), survey))
        or list(_find_changed_images(earlier, survey, folder))
        or list(_find_changed_services(earlier, plan, folder))
    )
    if changes:
        raise HostRefusedError(
            f"this run has begun on it, and since then {'; '.join(changes)}. Undo that, or choose another sidelab_run",
            code="run-changed",
        )
    plan = adding.note_added(replace(plan, looks=earlier.looks), earlier, folder)
    if plan.in_blocks:
        return pooling.add_rounds(replace(plan, order=earlier.order), plan.rounds, seed, folder.name, survey)
    return precision.merge_earlier(plan, earlier)


def _differences(earlier: Plan, first: Survey, plan: Plan, survey: Survey) -> Iterator[str]:
    then, now = list_conditions(earlier, first), list_conditions(plan, survey)
    for what in (what for what in now if now[what] != then[what]):
        if what == MATRIX:
            yield f"its matrix changed: {_compare_by_name('config', earlier.configs, plan.configs)}"
        elif what == "workloads":
            yield f"its workloads changed: {_compare_by_name('workload', earlier.workloads, plan.workloads)}"
        elif what == "command line":
            if change := command_line.describe_change(first["state"], survey["state"]):
                yield f"its command line changed: {change}"
        elif what == "BIOS" and not versions.is_changed(then[what], now[what]):
            continue
        elif what == "BIOS settings":
            # Settings that are now ignored, or now known to be secrets, are neither compared nor shown.
            left_alone = survey.get("bios", {}).get("left_alone", [])
            was, is_now = ({n: v for n, v in (side[what] or {}).items() if n not in left_alone} for side in (then, now))
            if was != is_now:
                yield f"its BIOS settings changed {_from_to(was, is_now)}"
        else:
            yield f"its {what} changed {_from_to(then[what], now[what])}"
    first_board, board = first["boot"].get("identity"), survey["boot"].get("identity")
    if first_board and board and same_machine(first_board, board) is False:
        yield "another machine has taken its name"


def _find_changed_images(earlier: Plan, survey: Survey, folder: HostFolder) -> Iterator[str]:
    """Yield each image that is not the one of its workload's first result. A rebuild keeps the image's name."""
    unchecked = {**survey.get("images", {})}
    for slot, path in folder.proven_trials().items() if unchecked else ():
        names = [each.name for each in earlier.list_workloads(slot) if each.name in unchecked]
        # A damaged trial gives no result.
        with suppress(InputError, LookupError, TypeError):
            records = read_trial(path)["workloads"] if names else {}
            for name in (name for name in names if not records[name]["failure"]):
                if (then := records[name]["inside"]["name"]) != (now := unchecked.pop(name)):
                    yield f"the container of workload '{name}' changed from {then} to {now}"


def _find_changed_services(earlier: Plan, plan: Plan, folder: HostFolder) -> Iterator[str]:
    then, now = earlier.service_plan, plan.service_plan
    if then and now and then.kept != now.kept and folder.proven_trials():
        yield f"sidelab_keep_services changed from '{' '.join(then.kept)}' to '{' '.join(now.kept)}'"


def _compare_by_name(noun: str, before: Sequence[Config | Workload], after: Sequence[Config | Workload]) -> str:
    then, now = ({each.name: _fields(each) for each in side} for side in (before, after))
    changes = [f"{noun} '{name}' is gone" for name in then if name not in now]
    changes += [f"{noun} '{name}' is new" for name in now if name not in then]
    for name in (name for name in now if name in then):
        changes += [f"{noun} '{name}' {change}" for change in _describe_changes(then[name], now[name])]
    return some(changes) or "the order is another"


def _describe_changes(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    """Yield what changed. Values of `env` may be passwords, so only their names are given."""
    was, is_now = then.pop("env", {}), now.pop("env", {})
    if names := [name for name in was | is_now if was.get(name) != is_now.get(name)]:
        yield f"has another value for {some(names)} in its env"
    if then != now:
        yield f"went {_from_to(then, now)}"


def _fields(thing: Config | Workload) -> dict[str, Any]:
    if isinstance(thing, Config):
        return asdict(thing)
    fields = asdict(thing.without_paths())
    return dict(fields.pop("job") | fields)


def _from_to(then: object, now: object) -> str:
    then, now = _keep_changed(then, now), _keep_changed(now, then)
    return f"from '{_shown(then)[:200]}' to '{_shown(now)[:200]}'"


def _keep_changed(own: object, other: object) -> object:
    if not (isinstance(own, dict) and isinstance(other, dict)):
        return own
    changed = sorted((key for key in own | other if own.get(key) != other.get(key)), key=str)
    return {key: _keep_changed(own.get(key), other.get(key)) for key in changed}


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_shown(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list | tuple):
        return " ".join(map(_shown, value)) or "none"
    return "none" if value is None else str(value)
