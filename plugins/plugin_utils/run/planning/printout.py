"""The plan in words, before anything happens."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict

from ....module_utils.runner.job import Job
from ....module_utils.runner.rate_search import describe_limit
from ...axes.registry import describe_config
from ...common.clock import format_duration, format_moment
from ...common.text import count, one_line, some
from ...common.values import as_typed
from ...store.plan import Plan
from ...store.run_folder import Slot
from . import blocks, time_estimates
from .time_estimates import Forecast

LASTING = "its BIOS changes outlast a reset, until the run's end or the playbook sidelab.fleet.restore undoes them"


class HostPrintout(TypedDict):
    lines: list[str]
    trials: int
    reboots: int
    # The most trials that the wanted precision may add.
    more: NotRequired[int]
    refused: NotRequired[bool]
    # The machine is measured under another inventory name.
    alias: NotRequired[bool]
    no_candidate: NotRequired[bool]
    session: NotRequired[Forecast]
    # Its pool decides whether it is measured. The trials and reboots are then those of the next batch.
    sampled: NotRequired[bool]
    # It is measured only if its pool's screening has a pair of boots for it.
    screened: NotRequired[bool]


def describe(plan: Plan, remaining: Sequence[Slot], installing: str | None = None) -> HostPrintout:
    """Return one host's part of the printed plan. Hosts with the same text are printed together."""
    trials = len(remaining)
    flashes, stagings = blocks.count_firmware_changes([plan.config(slot) for slot in remaining])
    # The last reboot returns the host to stock, unless the BIOS's last change does.
    ends_with_bios = trials and any(blocks.count_firmware_changes([plan.config(remaining[-1])]))
    reboots = trials + flashes + stagings + (not ends_with_bios) if plan.reboots and trials else 0
    if reboots and ends_with_bios and plan.service_plan and plan.service_plan.every_boot:
        reboots += 1
    rounds = f"{count(plan.rounds, 'round')} in blocks" if plan.in_blocks else count(len(plan.order), "shuffled round")
    done, added = len(plan.slots) - trials, sum(bool(slot.addition) for slot in remaining)
    amount = (
        f"{count(len(plan.configs), 'config')} x {rounds}"
        + (f", with {count(done, 'trial')} done. Still to run" if done else "")
        + f": {count(trials, 'trial')}"
        + (f" ({added:,} with only the added workloads)" if added else "")
        + f", {count(reboots, 'reboot') if reboots else 'no reboots'}"
        + (f", {flashes} BIOS flash{'es' if flashes > 1 else ''}" if flashes else "")
    )
    if plan.sampling:
        amount = f"{count(len(plan.configs), 'config')} x up to {count(plan.sampling.max_rounds, 'round')}"
        amount += ", if its pool needs it" + (f". It has done {count(done, 'trial')}" if done else "")
    if plan.design:
        amount = f"{count(len(plan.configs), 'config')}, of which it boots only its share of the screening below"
    more = (plan.precision.max_rounds - len(plan.order)) * len(plan.configs) if plan.precision else 0
    width = max(len(config.name) for config in plan.configs)
    lines = [
        amount,
        *([f"then as many as ±{plan.precision.precision_pct:g}% takes: {_at_most(more)}"] if plan.precision else []),
        *(f"  {config.name:<{width}}  {describe_config(config)}" for config in plan.configs),
        "workloads: " + ", ".join(_describe_runs(workload.job) for workload in plan.workloads),
        *(f"{what}: {as_typed(value)}" for what, value in plan.tuning.items()),
        *([f"installs, and leaves installed: {installing}"] if installing else []),
        *(plan.service_plan.describe() if plan.service_plan else []),
        *([LASTING] if plan.sets_bios else []),
        *(f"note: {note}" for note in plan.notes),
    ]
    return HostPrintout(
        lines=lines, trials=trials, reboots=reboots, more=more, sampled=bool(plan.sampling), screened=bool(plan.design)
    )


def _describe_runs(job: Job) -> str:
    amid = [words for words, applies in (("pinned", job.pin), ("under background load", job.background)) if applies]
    if job.slo:
        search = f"about {job.usual_runs} steps to find its highest rate with {describe_limit(job.slo)}"
        return f"{job.name} ({', '.join([search, *amid])})"
    amid = [f"after {count(job.warmup, 'warm-up')}", *amid] if job.warmup else amid
    return f"{job.name} x {job.repeats}" + (f" ({', '.join(amid)})" if amid else "")


def _at_most(trials: int) -> str:
    return f"at most {count(trials, 'more trial')}"


def describe_refusal(reason: str, restores: bool = False) -> HostPrintout:
    more = ["the run has left it out of service, so it is put back to stock"] if restores else []
    return {"lines": [f"REFUSED: {reason}", *more], "trials": 0, "reboots": 0, "refused": True}


def describe_no_candidate(reason: str) -> HostPrintout:
    return {"lines": [f"{reason}. It stays in service"], "trials": 0, "reboots": 0, "no_candidate": True}


def describe_alias(name: str) -> HostPrintout:
    return {
        "lines": [f"the same machine as {name}, and measured under that name"],
        "trials": 0,
        "reboots": 0,
        "alias": True,
    }


def render(run: str, seed: int, hosts: Mapping[str, HostPrintout], lanes: int = 1, pools: Sequence[str] = ()) -> str:
    lines = [f"Plan for run {run} (seed {seed})", *group_hosts(hosts)]
    refusals = sum(bool(part.get("refused")) for part in hosts.values())
    trials, reboots = (sum(part[key] for part in hosts.values()) for key in ("trials", "reboots"))
    measured = len(hosts) - refusals - sum("alias" in part or "no_candidate" in part for part in hosts.values())
    measured -= sum(bool(part.get("sampled") or part.get("screened")) and not part["trials"] for part in hosts.values())
    lines += ["", *pools] if pools else []
    extent = "In the next batch" if any(part.get("sampled") for part in hosts.values()) else "In all"
    total = f"{extent}: {count(trials, 'trial')} and {count(reboots, 'reboot')} on {count(measured, 'host')}"
    if more := sum(part.get("more", 0) for part in hosts.values()):
        total += f", and for the precision {_at_most(more)}"
    lines += ["", total + (f"; {refusals} refused." if refusals else ".")]
    return "\n".join(map(one_line, [*lines, *forecast(hosts, lanes)]))


def group_hosts(hosts: Mapping[str, HostPrintout]) -> Iterator[str]:
    alike = defaultdict(list)
    for host, part in hosts.items():
        alike[bool(part.get("refused")), tuple(part["lines"])].append(host)
    for (refused, text), names in sorted(alike.items(), key=lambda group: group[0][0]):
        # Every refused host is named, however many there are.
        heading = ", ".join(names) if refused else some(names, 12)
        yield from ["", f"{heading}{', each' if len(names) > 1 else ''}:", *(f"  {line}" for line in text)]


def forecast(hosts: Mapping[str, HostPrintout], lanes: int) -> list[str]:
    sessions = [part["session"] for part in hosts.values() if "session" in part and part["trials"]]
    if not sessions:
        return []
    seconds, lanes = time_estimates.estimate_fleet(sessions, min(lanes, len(sessions)))
    caveats = list(dict.fromkeys(caveat for session in sessions for caveat in session["caveats"]))
    end = time.time() + seconds
    lines = [
        f"With {count(lanes, 'host')} at once that takes about {format_duration(seconds)}, until {format_moment(end)}."
        + (f" Until these trials have been timed, {some(caveats)}." if caveats else "")
    ]
    if lanes < len(sessions) and any(session.get("limits") for session in sessions):
        lines.append("At most a tenth of like hosts, and at least one, leave service at once. See sidelab_at_once.")
    kinds = [session["kind"] for session in sessions if session["kind"]]
    if lanes > 1 and len(set(kinds)) < len(kinds):
        lines.append("One host of each kind goes a round ahead of the others.")
    deadline = min(filter(None, (session["deadline"] for session in sessions)), default=None)
    if deadline and deadline < time.time():
        return [
            f"The deadline, {format_moment(deadline)}, has passed. No trial starts, and hosts are only brought back. "
            "To go on, start the run again in its next window, or give a sidelab_deadline with a date."
        ]
    if deadline:
        rest = " What does not fit is left for a later start under the same sidelab_run." if deadline < end else ""
        lines.append(f"The deadline is {format_moment(deadline)}.{rest}")
    return lines
