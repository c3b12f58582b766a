"""Plan one host of a fleet: its trials, and all that keeps it safe during them."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ....module_utils import locks
from ....module_utils.observe.state import boot_id
from ....module_utils.records.locks import Controller
from ....module_utils.records.survey import Survey
from ...common import clock
from ...common.errors import HostRefusedError
from ...settings.fleet_limits import FleetLimits
from ...settings.parsing import Settings
from ...store.controller import make_holder
from ...store.host_state import NOT_STARTED, HostState
from ...store.plan import Plan
from ...store.run_folder import RunFolder
from ..fleet import concurrency, jump_hosts
from ..planning import adding, admission, time_estimates, validate_host
from ..planning.digests import digest, digest_hardware
from ..planning.printout import HostPrintout
from ..planning.time_estimates import TimeEstimate
from . import closing, recalling
from .host_session import HostSession
from .opening import InventoryFacts, OpenRun


class Prepared(admission.Admitted):
    """What the roles know of a host's plan and session."""

    # Whether an earlier session is still open, and goes on.
    interrupted: bool
    # The fields of a HostSession.
    session: dict[str, Any]
    hook_timeout: int


def prepare_session(
    host: str, run: OpenRun, settings: Settings, survey: Survey, inventory: InventoryFacts, dry_run: bool
) -> Prepared:
    session = HostSession(host, run["controller"], run["path"])
    earlier = recalling.recall_session(host, session.state, session.run) if session.is_open else None
    session = claim_host(recalling.choose_hooks(session, settings.limits, earlier), run, settings, survey)
    plan, stock = admission.plan_or_resume(session.folder, settings, survey, run["seed"], boot_id())
    session, safeguards = fit_session(session, run, settings, plan, survey, stock, inventory)
    planned = admission.admit(plan, settings, stock, session.folder, dry_run)
    if not dry_run:
        session.change(lambda state: state if state.is_out else state.stopping(NOT_STARTED))
    part = planned["printout"]
    part["lines"] += safeguards
    if earlier:
        part["lines"].append("its session was interrupted, and goes on")
    add_forecast(part, session, plan)
    hook_timeout = round(settings.limits.hook_s)
    return {**planned, "interrupted": bool(earlier), "session": asdict(session), "hook_timeout": hook_timeout}


def claim_host(session: HostSession, run: OpenRun, settings: Settings, survey: Survey) -> HostSession:
    """Refuse a host that belongs to another run. Return the session with the lock that it will take."""
    holder = make_holder(
        run["controller"], name=run["name"], run=run["key"], host=session.host, reboots=settings.may_reboot
    )
    validate_host.require_free(holder, survey.get("locks", {}).get("held", []))
    _require_not_left_by_another_run(session, survey)
    holder["drained"] = session.owes_undrain
    return replace(session, lock=locks.describe(holder, survey["locks"]["folder"], settings.limits.lease_s))


def fit_session(
    session: HostSession,
    run: OpenRun,
    settings: Settings,
    plan: Plan,
    survey: Survey,
    stock: Survey,
    inventory: InventoryFacts,
) -> tuple[HostSession, list[str]]:
    """Return the session with all that keeps the host safe during this plan, and the printed plan's lines on that."""
    limits, host = settings.limits, session.host
    no_power = None
    if plan.reboots:
        own = inventory.route[-1] if inventory.route else None
        validate_host.require_no_dependents(
            limits, stock, jump_hosts.find_dependent_host(host, own, survey["state"]["boot_id"], run["relays"])
        )
        no_power = validate_host.explain_no_power(settings.bmc, survey)
    deadline = limits.deadline or run.get("inherited_deadline")
    timing = TimeEstimate.estimate(
        adding.keep_due(plan, session.folder), stock, session.run.reports_dir, settings.reboot_timeout_s
    )
    session = replace(
        session,
        python=inventory.python,
        always_becomes=inventory.always_becomes,
        way=[inventory.route[0].name, inventory.route[0].port] if len(inventory.route) > 1 else None,
        deadline=run["windows"][deadline][1] if deadline else None,
        last_stop=run["last_stop"],
        pace=asdict(timing),
        work_dir=settings.work_dir,
    )
    if plan.reboots:
        session = replace(
            session,
            kind=digest(digest_hardware(stock), plan.configs, no_power is None),
            identity=None if no_power else survey["boot"]["identity"],
            starts_watchdog=not validate_host.starts_own_watchdog(survey),
        )
    if plan.reboots or session.drain:
        session = replace(session, likes=_list_host_sets(session, plan, stock, inventory.groups))
    return session, [*validate_host.describe(limits, survey, plan.reboots, no_power, measures=not settings.goal)]


def add_forecast(part: HostPrintout, session: HostSession, plan: Plan) -> None:
    if timing := session.timing:
        if part["trials"]:
            part["lines"].append(f"about {clock.format_duration(timing.usual_s(part['trials']))}")
        part["session"] = _forecast(session, plan, timing, part["trials"])


def share_limits(
    plans: Mapping[str, Mapping[str, Any]],
    parts: dict[str, HostPrintout],
    groups: Mapping[str, Collection[str]],
    limits: FleetLimits,
    forks: int,
) -> tuple[dict[str, int], int]:
    """Put each host's limits into its forecast. Return the sizes of the sets of like hosts, and the lanes."""
    host_sets = {host: list(plan["session"]["likes"]) for host, plan in plans.items() if plan["accepted"]}
    sizes = concurrency.count_like_hosts(host_sets.values(), groups)
    if limits.at_once:
        return sizes, min(forks, limits.at_once.count_among(len(plans)))
    for host, own in host_sets.items():
        parts[host]["session"] = {
            **parts[host]["session"],
            "limits": concurrency.compute_limits(own, sizes, limits, len(plans)),
        }
    return sizes, forks


def record_no_candidate(session: HostSession, survey: Survey, reason: str) -> None:
    """Store why the host has no plan. Its survey is kept for `sidelab history`."""
    session.folder.remove("plan")
    session.folder.write_survey(survey)
    session.change(lambda state: state.stopping(reason))


def reserve_places(interrupted: Iterable[str], run_dir: Path, controller: Controller, limits: FleetLimits) -> None:
    """Reserve a place for each interrupted host. This run is about to resume them, so they do not count as lost."""
    run = RunFolder(run_dir)
    for host in interrupted:
        session = recalling.recall_session(host, HostState.read(run.host(host)), run)
        replace(session, controller=controller).renew_heartbeat(limits.pause_s + limits.hook_s, reserved=True)


def _list_host_sets(session: HostSession, plan: Plan, stock: Survey, groups: Sequence[str]) -> list[str]:
    """Name the host's sets of similar hosts: by CPU and what is measured, by kind, by pool and by inventory group."""
    names = [config.name for config in plan.configs], [workload.name for workload in plan.workloads]
    alike = digest(stock["machine"]["cpu"]["name"], names)
    pool = f"pool {plan.pool.name.casefold()}" if plan.pool and plan.pool.name else None
    return [alike, *filter(None, [session.kind, pool]), *(f"{concurrency.GROUP}{group}" for group in groups)]


def _require_not_left_by_another_run(session: HostSession, survey: Survey) -> None:
    """Refuse a host that another run has left out of service. Only that run knows how to undo its changes."""
    for other in recalling.find_open_sessions(session.run.reports_dir, session.host):
        is_unsettled = survey["boot"]["touched"] or other.owes_undrain or other.state.word == "not_stock"
        if other.run_dir != session.run_dir and not session.is_open and is_unsettled:
            name = other.run.path.name
            how = f"with -e sidelab_run={shlex.quote(name)} and its other settings"
            raise HostRefusedError(
                f"the run '{name}' has left it out of service. Continue that run "
                f"{'with the same command' if other.run.is_change else how}, or give it up with "
                f"{closing.advise_restore(session.host)}",
                code="left-by-a-run",
            )


def _forecast(session: HostSession, plan: Plan, timing: TimeEstimate, trials: int) -> time_estimates.Forecast:
    return {
        "kind": session.kind,
        "seconds": timing.usual_s(trials),
        "first_round_s": timing.usual_s(
            plan.trials_per_round if plan.sampling or plan.design else min(trials, len(plan.configs))
        )
        - timing.usual_s(0),
        "caveats": timing.caveats(),
        "deadline": session.deadline,
    }
