"""Begin a host's next trial, and store it as it ends, whether it went well or not."""

import secrets
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from ...axes.registry import changes_platform
from ...common.failures import summarise_failure
from ...common.text import one_line
from ...matrix.proof import read_marks
from ...results.evidence import trials
from ...store import host_state, schedule
from ...store.plan import TOKEN_LENGTH, Plan
from ...store.run_folder import HostFolder, Slot, now, read_trial


def begin_trial(folder: HostFolder, earlier_failures: Iterable[int]) -> dict[str, Any] | None:
    plan = Plan.read(folder)
    slot = schedule.next_slot(plan, folder, earlier_failures)
    if slot is None:
        return None
    return {
        "slot": asdict(slot),
        "config": asdict(plan.config(slot)),
        "token": secrets.token_hex(TOKEN_LENGTH // 2),
        "reboots": plan.reboots,
        "untried": schedule.find_first_proven(slot.config, folder) is None,
        "started": now(),
        "clock": time.monotonic(),
    }


def is_stored(folder: HostFolder, trial: Mapping[str, Any]) -> bool:
    slot = Slot(**trial["slot"])
    return any(read_trial(path)["token"] == trial["token"] for other, _, path in folder.trial_files() if other == slot)


def store_trial(folder: HostFolder, trial: Mapping[str, Any], outcome: Mapping[str, Any]) -> tuple[str, bool]:
    """Judge and store a trial. Return a line for the user, and whether all went well.

    `outcome` has either `failure`, or the keys `measured`, `armed_in_boot` and perhaps `bios`.
    """
    plan, slot, failure = Plan.read(folder), Slot(**trial["slot"]), outcome.get("failure") or {}
    config = plan.config(slot)
    record = {
        "round": slot.round,
        "config": config.name,
        "token": trial["token"],
        "rebooted": trial["reboots"],
        "armed_in_boot": outcome.get("armed_in_boot"),
        "tuning": plan.tuning,
        "started": trial["started"],
        "ended": now(),
        "failure": summarise_failure(failure) if failure else None,
        **({"lost": True} if failure.get("lost") else {}),
        **({"power_cycled": True} if outcome.get("power_cycled") else {}),
        **({"bios": outcome.get("bios")} if plan.sets_bios else {}),
        **outcome.get("measured", {"before": failure.get("state")}),
    }
    if changes_platform(config) and (first := schedule.find_first_proven(slot.config, folder)):
        record["first_trial"] = read_marks(read_trial(first)["before"])
    judged = trials.judge(record, config, plan.workloads, folder.read("survey")["state"])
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
    line = f"{folder.name}: round {slot.round}/{len(plan.order)}, {config.name}: {result}"
    return one_line(line), not (judged.void or judged.failures)
