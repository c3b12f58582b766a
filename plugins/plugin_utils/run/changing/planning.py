"""Plan one host's apply or revert: a trial of the new default boot, and then the writing."""

from dataclasses import asdict, replace
from typing import Any, TypedDict

from ....module_utils.observe.state import boot_id
from ....module_utils.records.permanent import HostChange
from ....module_utils.records.state import State
from ...axes.axis import Host
from ...axes.cmdline import entry
from ...axes.registry import describe_config
from ...common.config import Bios, Config
from ...common.errors import HostRefusedError
from ...common.text import count, some
from ...common.values import as_typed
from ...matrix import forecasts
from ...matrix.fitting import adapt_to_host, resolve
from ...matrix.row import Row
from ...mitigations.running import add_features
from ...settings.changing import APPLY, ChangeSettings
from ...store.host_state import NOT_STARTED
from ...store.plan import Plan
from ..planning import planner
from ..planning.printout import HostPrintout
from ..session import preparing, recalling
from ..session.host_session import HostSession
from ..session.opening import InventoryFacts, OpenRun
from . import drift, exposure
from .reading import Reading


class PlannedChange(TypedDict):
    """What the role apply knows of a host's plan."""

    accepted: bool
    printout: HostPrintout
    session: dict[str, Any]
    hook_timeout: int
    sets_bios: bool
    stock: State
    # The arguments of the trial's boot entry.
    entry: dict[str, Any]
    # The arguments of the operation `permanent`: to make the change, and to take it back.
    write: dict[str, Any]
    undo: dict[str, Any]
    # For Ansible's --diff.
    diff: list[dict[str, str]]


def is_needed(reading: Reading, settings: ChangeSettings) -> bool:
    return settings.goal != APPLY or bool(drift.find_drift(reading))


def plan_change(
    session: HostSession,
    run: OpenRun,
    settings: ChangeSettings,
    reading: Reading,
    inventory: InventoryFacts,
    dry_run: bool,
) -> PlannedChange:
    survey, facts = reading.survey, reading.facts
    if settings.goal == APPLY and drift.runs_what_apply_would_write(reading):
        survey = {**survey, "boot": {**survey["boot"], "not_default": None}}
    session = preparing.claim_host(recalling.choose_hooks(session, settings.limits, None), run, settings, survey)
    planner.require_rebootable(settings, survey, boot_id())
    if facts["obstacle"] or facts["change"] is None:
        raise HostRefusedError(str(facts["obstacle"]), code="cannot-write")
    change, state = facts["change"], add_features(survey["state"], survey["machine"])
    configs, notes = adapt_to_host([Row(_build_trial_config(reading, change))], state)
    configs, more_notes = resolve(configs, Host(survey, settings.project, [], flash_ok=False))
    opened = exposure.forecast_opened(configs[0], state, settings)
    exposure.require_accepted(opened, settings)
    notes += [*more_notes, *forecasts.note_dropped_options(configs, state["cmdline"])]
    services = planner.plan_boots(configs, settings, survey)
    plan = Plan(configs, [], [[1]], True, notes, services=settings.limits.services, service_plan=services)
    session, safeguards = preparing.fit_session(session, run, settings, plan, survey, survey, inventory)
    if not dry_run:
        session.folder.write_survey(survey)
        plan.write(session.folder)
        session.change(lambda state: state.stopping(NOT_STARTED))
    bios, reboots = _describe_bios(reading), 2 + plan.sets_bios
    lines = [
        f"{describe_goal(settings, reading.target)}: one boot to try it, and one to prove that it stays",
        *([f"its default entry will {change['effect']}"] if change["effect"] else []),
        *([f"changes {some([*change['diffs']])}"] if change["diffs"] else []),
        *([f"then runs {change['regenerates_with']}"] if change["regenerates_with"] else []),
        *(f"changes the BIOS setting {text}, which takes one more reboot" for text in bios),
        *([f"opens, as you have accepted: {exposure.describe(opened)}"] if opened else []),
        *(services.describe() if services.weakened_by or settings.limits.services else []),
        *(f"note: {note}" for note in notes),
        *safeguards,
    ]
    part = HostPrintout(lines=lines, trials=1, reboots=reboots)
    preparing.add_forecast(part, session, plan)
    remove, add = entry.list_edits(configs[0])
    earlier = facts["applied"]
    return {
        "accepted": True,
        "printout": part,
        "session": asdict(session),
        "hook_timeout": round(settings.limits.hook_s),
        "sets_bios": plan.sets_bios,
        "stock": survey["state"],
        "entry": {"remove": remove, "add": add, "kernel": configs[0].kernel},
        "write": {**reading.request, "notes": _build_notes(reading) if settings.goal == APPLY else None},
        "undo": {**earlier["wanted"], "notes": earlier["notes"]} if earlier else {},
        "diff": [
            {"prepared": f"On {session.host}:\n{text}"}
            for text in (*change["diffs"].values(), *(f"BIOS setting {each}" for each in bios))
        ],
    }


def describe_goal(settings: ChangeSettings, target: Config) -> str:
    return f"apply {describe_config(target)}" if settings.goal == APPLY else "return to its own settings"


def summarise_plans(parts: dict[str, HostPrintout]) -> str:
    changed, reboots = (sum(part[key] for part in parts.values()) for key in ("trials", "reboots"))
    refused = sum(bool(part.get("refused")) for part in parts.values())
    total = f"In all: {count(changed, 'host')} to change, with {count(reboots, 'reboot')}"
    return total + (f"; {refused} refused." if refused else ".")


def _build_trial_config(reading: Reading, change: HostChange) -> Config:
    """Return the config that turns the present default boot into the new one."""
    target, facts = reading.target, reading.facts
    settings = reading.list_bios_changes()
    return replace(
        target,
        kernel=target.kernel or (change["kernel"] if change["kernel"] != facts["kernel"] else None),
        takes_back=dict(change["taken_back"]) if change["taken_back"]["remove"] else None,
        bios=Bios(settings=settings) if settings else None,
        smt=target.smt if settings else None,
    )


def _build_notes(reading: Reading) -> dict[str, Any]:
    """Return what a later revert needs: the value that each BIOS setting had before any apply."""
    own = reading.bios.settings | reading.notes.get("bios", {})
    return {"bios": {name: own[name] for name in reading.resolve_bios()}}


def _describe_bios(reading: Reading) -> list[str]:
    now = reading.bios.settings
    return [
        f"{name} from {as_typed(now.get(name))} to {as_typed(new)}" for name, new in reading.list_bios_changes().items()
    ]
