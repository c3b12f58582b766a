"""The raw output of a config's checks, in the run folder."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..common.config import Config
from ..common.failures import summarise_failure
from ..common.trial import BegunTrial, get_state_before
from .run_folder import HostFolder, Slot, read_trial

Run = dict[str, Any]
AskHost = Callable[[dict[str, Any]], Mapping[str, Any]]
_FIELDS = ("name", "digest", "second_opinion", "status", "failure", "stdout")


def run_if_due(folder: HostFolder, trial: BegunTrial, wanted: Sequence[Run], ask_host: AskHost) -> str | None:
    """Run the checks after a stored trial, if they are due. Return a line for the user if they could not run."""
    slot, config = Slot(**trial["slot"]), trial["config"]
    boot_id = find_due_boot(folder, slot, wanted) if wanted else None
    if boot_id is None:
        return None
    result = ask_host(
        {"checks": list(wanted), "config": config["name"], "per_process": config["per_process"], "boot_id": boot_id}
    )
    store(folder, slot, wanted, result)
    return None if "checks" in result else f"{folder.name}: {config['name']}: no check ran: {summarise_failure(result)}"


def find_due_boot(folder: HostFolder, slot: Slot, wanted: Sequence[Run]) -> str | None:
    """Return the boot id of the trial that just ended, if it was proven and its config still needs these checks."""
    if folder.has(_name_document(slot.config)):
        stored = folder.read(_name_document(slot.config))
        if stored["ran"] and _identify_checks(stored["checks"]) == _identify_checks(wanted):
            return None
    proven = folder.proven_trials().get(slot)
    return str(get_state_before(read_trial(proven))["boot_id"]) if proven else None


def store(folder: HostFolder, slot: Slot, wanted: Sequence[Run], result: Mapping[str, Any]) -> None:
    """Store the results. If the host could not be asked, store the reason for each check. A later trial tries again."""
    unrun = {"status": None, "failure": f"could not start: {summarise_failure(result)}", "stdout": ""}
    runs = result.get("checks") or [{key: (check | unrun)[key] for key in _FIELDS} for check in wanted]
    folder.write(_name_document(slot.config), {"round": slot.round, "ran": "checks" in result, "checks": runs})


def read(folder: HostFolder, configs: Sequence[Config]) -> dict[str, list[Run]]:
    return {
        config.name: [{key: run[key] for key in _FIELDS} for run in folder.read(_name_document(number))["checks"]]
        for number, config in enumerate(configs, 1)
        if folder.has(_name_document(number))
    }


def _name_document(config: int) -> str:
    return f"checks-c{config:02}"


def _identify_checks(runs: Sequence[Run]) -> list[tuple[str, str]]:
    return [(run["name"], run["digest"]) for run in runs]
