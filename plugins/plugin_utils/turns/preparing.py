"""Plan one host of a fleet: its trials, and all that keeps it safe during them."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...module_utils import locks
from ...module_utils.observe.state import boot_id
from ..fleet import clock, limits, routes
from ..fleet.care import Care
from ..fleet.host_state import HostState
from ..model.errors import HostRefusedError
from ..planning import admission, pace, safeguards
from ..planning.pace import Pace
from ..planning.plan import Plan
from ..runfolder import RunFolder
from ..settings import Settings
from . import closing, recalling
from .turn import Turn

Survey = Mapping[str, Any]


@dataclass(frozen=True)
class Reach:
    """What the inventory says of a host: how the controller gets to it, and its groups within the fleet."""

    route: Sequence[routes.Stop]
    python: str | None
    always_becomes: bool
    groups: Sequence[str] = ()


def prepare(
    host: str, run: Mapping[str, Any], settings: Settings, survey: Survey, reach: Reach, dry_run: bool
) -> dict[str, Any]:
    care, turn = settings.care, Turn(host, run["controller"], run["path"])
    earlier = recalling.recall_turn(host, turn.state, turn.run) if turn.is_open else None
    turn = recalling.with_hooks(turn, care, earlier)
    holder = {**run["controller"], "name": run["name"], "run": run["key"], "host": host, "reboots": settings.reboots}
    safeguards.require_free(holder, survey)
    _require_not_left_by_another_run(turn, survey)
    plan, stock = admission.plan_for(turn.folder, settings, survey, run["seed"], boot_id())
    no_power = None
    if plan.reboots:
        own = reach.route[-1] if reach.route else None
        safeguards.require_rebootable(
            care, stock, routes.served_by(host, own, survey["state"]["boot_id"], run["relays"])
        )
        no_power = safeguards.why_no_power(settings.bmc, survey)
    deadline = care.deadline or run.get("inherited_deadline")
    timing = Pace.of(plan, stock, Path(run["path"]).parent, settings.reboot_timeout_s)
    turn = replace(
        turn,
        lock=locks.describe({**holder, "drained": turn.owes_undrain}, survey["locks"]["folder"], care.lease_s),
        python=reach.python,
        always_becomes=reach.always_becomes,
        way=[reach.route[0].name, reach.route[0].port] if len(reach.route) > 1 else None,
        deadline=run["windows"][deadline][1] if deadline else None,
        last_stop=run["last_stop"],
        pace=asdict(timing),
        work_dir=settings.work_dir,
    )
    if plan.reboots:
        turn = replace(
            turn,
            kind=pace.digest(pace.hardware(stock), plan.configs, no_power is None),
            identity=None if no_power else survey["boot"]["identity"],
            starts_watchdog=not safeguards.starts_own_watchdog(survey),
        )
    if plan.reboots or turn.drain:
        turn = replace(turn, likes=_find_likes(turn, plan, stock, reach.groups))
    planned = admission.admit(plan, settings, stock, turn.folder, dry_run)
    if not dry_run:
        turn.change(lambda state: state if state.is_out else state.stopping("its turn had not come"))
    part = planned["printout"]
    part["lines"] += safeguards.describe(care, survey, plan.reboots, no_power)
    if earlier:
        part["lines"].append("its turn was interrupted, and goes on")
    if part["trials"]:
        part["lines"].append(f"about {clock.duration(timing.usual_s(part['trials']))}")
    part["turn"] = _forecast(turn, plan, timing, part["trials"])
    return {**planned, "interrupted": bool(earlier), "turn": asdict(turn), "hook_timeout": round(care.hook_s)}


def reserve_places(interrupted: Iterable[str], run_dir: Path, controller: dict[str, Any], care: Care) -> None:
    """These hosts are out of service already. They no longer count as lost, as this run is about to take them up."""
    run = RunFolder(run_dir)
    for host in interrupted:
        turn = recalling.recall_turn(host, HostState.read(run.host(host)), run)
        replace(turn, controller=controller).expect_word_within(care.pause_s + care.hook_s, reserved=True)


def _find_likes(turn: Turn, plan: Plan, stock: Survey, groups: Sequence[str]) -> list[str]:
    """Hosts may stand in for each other if they share a group of the inventory, or their CPU and what is measured."""
    names = [config.name for config in plan.configs], [workload.name for workload in plan.workloads]
    alike = pace.digest(stock["machine"]["cpu"]["name"], names)
    return [alike, *filter(None, [turn.kind]), *(f"{limits.GROUP}{group}" for group in groups)]


def _require_not_left_by_another_run(turn: Turn, survey: Survey) -> None:
    """Only that run knows how to undo what it did."""
    for other in recalling.find_open_turns(turn.run.path.parent, turn.host):
        is_unsettled = survey["boot"]["touched"] or other.owes_undrain or other.state.word == "not_stock"
        if other.run_dir != turn.run_dir and not turn.is_open and is_unsettled:
            name = other.run.path.name
            raise HostRefusedError(
                f"the run '{name}' has left it out of service. Continue that run with -e "
                f"sidelab_run={shlex.quote(name)} and its other settings, or give it up with "
                f"{closing.advise_restore(turn.host)}"
            )


def _forecast(turn: Turn, plan: Plan, timing: Pace, trials: int) -> dict[str, Any]:
    return {
        "kind": turn.kind,
        "seconds": timing.usual_s(trials),
        "first_round_s": timing.usual_s(min(trials, len(plan.configs))) - timing.usual_s(0),
        "caveats": timing.caveats(),
        "deadline": turn.deadline,
    }
