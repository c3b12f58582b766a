"""The settings of a stepped run: the usual variables, from one plain YAML file."""

import json
from pathlib import Path
from typing import Any

from ...common import values
from ...common.errors import InputError, located
from ...common.text import read_yaml
from ...settings.parsing import Settings
from ..planning import validate_run


def load(path: Path, project: Path) -> Settings:
    with located(str(path)):
        typed = read_yaml(path)
        given = values.mapping({} if typed is None else typed)
        if not any(name.startswith("sidelab_") for name in given):
            raise InputError(
                "it has no settings. Write sidelab_matrix and the others at its top level", code="no-settings"
            )
    # A person makes each reboot, and is there to type a disk's passphrase.
    given["sidelab_unlocks_itself"] = given["sidelab_reboot_ok"] = True
    return Settings(given, lambda name: _reject_templates(given[name]), project, local=True)


def require_steppable(settings: Settings) -> None:
    """Raise for any setting that `sidelab step` cannot follow, before the first change."""
    settings.validate()
    for row in settings.matrix:
        if row.config.sets_bios:
            raise InputError(
                f"config '{row.config.name}' changes the BIOS, which a machine cannot safely do while it runs "
                "Sidelab itself. Add manual, with what to do by hand: its bios is then proven, not set",
                code="needs-playbook",
            )
    for workload in settings.workloads:
        if workload.job.load_from:
            raise InputError(
                f"workload '{workload.name}' has load_from, which needs run-matrix.yml", code="needs-playbook"
            )
    limits = settings.limits
    if limits.drain or limits.undrain or limits.deadline:
        raise InputError("the hooks and sidelab_deadline need run-matrix.yml. Leave them out", code="needs-playbook")
    validate_run.require_right_files({"": validate_run.list_files(settings)})


def _reject_templates(value: Any) -> Any:
    if "{{" in json.dumps(value, default=str):
        raise InputError(
            "it has a {{ template }}, which only Ansible fills in. Write the value itself", code="needs-playbook"
        )
    return value
