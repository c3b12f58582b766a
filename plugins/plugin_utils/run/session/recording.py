"""Begin a host's next trial, and store it as it ends, whether it went well or not."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict

from ...axes.registry import changes_platform
from ...common.failures import summarise_failure
from ...common.text import one_line, some
from ...common.trial import TOKEN_LENGTH, BegunTrial, Outcome, StoredTrial, get_state_before
from ...matrix.proof import read_marks
from ...results.evidence import trials
from ...store import host_state, schedule
from ...store.plan import Plan
from ...store.run_folder import HostFolder, Slot, now, read_trial


def begin_trial(folder: HostFolder, earlier_failures: Iterable[int]) -> BegunTrial | None:
    plan = Plan.read(folder)
    slot = schedule.next_slot(plan, folder, earlier_failures)
    if slot is None:
        return None
    return {
        "slot": {"round": slot.round, "config": slot.config, "addition": slot.addition},
        "config": asdict(plan.config(slot)),
        "token": secrets.token_hex(TOKEN_LENGTH // 2),
        "reboots": plan.reboots,
        "untried": schedule.find_first_proven(slot.config, folder) is None,
        "started": now(),
        "clock": time.monotonic(),
    }


def is_stored(folder: HostFolder, trial: BegunTrial) -> bool:
    slot = Slot(**trial["slot"])
    return any(read_trial(path)["token"] == trial["token"] for other, _, path in folder.trial_files() if other == slot)


def store_trial(folder: HostFolder, trial: BegunTrial, outcome: Outcome) -> tuple[str, bool]:
    """Judge and store a trial. Return a line for the user, and whether all went well."""
    plan, slot, failure = Plan.read(folder), Slot(**trial["slot"]), outcome.get("failure") or {}
    config = plan.config(slot)
    record = _build_record(plan, trial, outcome)
    if changes_platform(config) and (first := schedule.find_first_proven(slot.config, folder)):
        record["first_trial"] = read_marks(get_state_before(read_trial(first)))
    judged = trials.judge(record, config, plan.list_workloads(slot), folder.read_survey()["state"])
    # A trial in which every workload failed counts against its config too, and a resumed run repeats it.
    folder.store_trial(slot, record, void=not judged.repeats)
    # The host must be restored even if the controller's disk is full.
    with suppress(OSError):
        if failure.get("lost"):
            problem = f"in a trial of '{config.name}', {record['failure']}"
            host_state.update(folder, lambda state: state.giving_up(problem, unreachable=True))
        elif record.get("not_held") or record.get("listening"):
            # Production may be running without its mitigations.
            host_state.update(folder, lambda state: state.stopping(f"its trials stopped: {judged.void}"))

    result = f"no number: {judged.void}" if judged.void else "proven"
    result += "".join(f"; workload '{name}' {reason}" for name, reason in judged.failures.items())
    only = f", only {some([each.name for each in plan.list_workloads(slot)])}" if slot.addition else ""
    line = f"{folder.name}: round {slot.round}/{len(plan.order)}, {config.name}{only}: {result}"
    return one_line(line), not (judged.void or judged.failures)


def _build_record(plan: Plan, trial: BegunTrial, outcome: Outcome) -> StoredTrial:
    slot, failure = Slot(**trial["slot"]), outcome.get("failure") or {}
    record: StoredTrial = {
        "round": slot.round,
        "config": plan.config(slot).name,
        "token": trial["token"],
        "rebooted": trial["reboots"],
        "armed_in_boot": outcome.get("armed_in_boot"),
        "tuning": plan.tuning,
        "started": trial["started"],
        "ended": now(),
        "failure": summarise_failure(failure) if failure else None,
        "before": failure.get("state"),
    }
    if failure.get("lost"):
        record["lost"] = True
    if outcome.get("power_cycled"):
        record["power_cycled"] = True
    if plan.sets_bios:
        record["bios"] = outcome.get("bios")
    return {**record, **outcome["measured"]} if "measured" in outcome else record
