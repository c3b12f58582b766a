"""What the inventory itself says about a host, which Ansible's merged variables do not show."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.helpers import sort_groups
from ansible.utils.vars import load_extra_vars
from ansible.vars.plugins import get_vars_from_inventory_sources, get_vars_from_path

from ..common.errors import InputError
from ..settings.kinds import parse_pool

CONSENT, POOL = "sidelab_reboot_ok", "sidelab_pool"
# A value for these groups is a default for every host, not a decision about one host.
WHOLE_FLEET = ("all", "ungrouped", "fleet")


def find_own_consent(task: Any, name: str) -> object:
    """Return sidelab_reboot_ok of the host, or else of its nearest group. Unlike in Ansible, `-e` does not win."""
    own = (each for each in _groups_and_host(task, name) if each.name not in WHOLE_FLEET)
    values = [found[CONSENT] for each in own if CONSENT in (found := _read_variables(task, each))]
    return values[-1] if values else None


def find_unread_settings(task: Any, name: str) -> dict[str, list[str]]:
    """Return the host's settings in ./group_vars/ and ./host_vars/ that Ansible has not read."""
    unread: dict[str, list[str]] = {}
    *groups, host = _groups_and_host(task, name)
    for folder, entities in (("group_vars", groups), ("host_vars", [host])):
        for entity in entities if Path(folder).is_dir() else []:
            # They may be another playbook's, in a vault that we cannot open.
            with suppress(AnsibleError):
                here = get_vars_from_path(task.get_loader(), str(Path.cwd()), [entity], "task")
                read = _read_variables(task, entity)
                ours = (each for each in here if each.startswith("sidelab_"))
                if names := [each for each in ours if each not in read or read[each] != here[each]]:
                    unread.setdefault(folder, []).extend(names)
    return unread


def find_stray_argument(task: Any) -> str:
    """Return the part of -e that is neither NAME=VALUE nor @FILE. Ansible keeps it, and never uses it."""
    return str(load_extra_vars(task.get_loader()).get("_raw_params", ""))


def read_pool_names(variables: Mapping[str, Any]) -> dict[str, str]:
    """Return the sidelab_pool of each host in the fleet, with those that --limit leaves out. Empty for no name."""
    names = {}
    for host in dict.fromkeys([*variables["groups"].get("fleet", []), *variables["ansible_play_hosts_all"]]):
        # Hosts outside the play have not had their settings checked, and a template may need their facts.
        with suppress(AnsibleError, InputError):
            name = variables["hostvars"][host].get(POOL)
            names[str(host)] = "" if name in (None, "") else parse_pool(name)
    return names


def list_inventory_folders(task: Any) -> list[Path]:
    sources = [Path(source) for source in task.get_variable_manager()._inventory._sources]
    return [source if source.is_dir() else source.parent for source in sources if source.exists()]


def _groups_and_host(task: Any, name: str) -> list[Any]:
    host = task.get_variable_manager()._inventory.get_host(name)
    return [*sort_groups(host.get_groups()), host]


def _read_variables(task: Any, entity: Any) -> dict[str, Any]:
    loader, sources = task.get_loader(), task.get_variable_manager()._inventory._sources
    beside_inventory = get_vars_from_inventory_sources(loader, sources, [entity], "task")
    beside_playbook = get_vars_from_path(loader, loader.get_basedir(), [entity], "task")
    return {**entity.get_vars(), **beside_inventory, **beside_playbook}
