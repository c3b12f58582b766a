"""Whether the inventory forbids a host's reboots. Ansible lets `-e` outrank that, and we do not."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.inventory.helpers import sort_groups
from ansible.vars.plugins import get_vars_from_inventory_sources, get_vars_from_path

CONSENT = "sidelab_reboot_ok"
# What is set for these is a default for every host, and not a host's own word.
WHOLE_FLEET = ("all", "ungrouped", "fleet")


def find_own_consent(task: Any, name: str) -> object:
    """The value that the host has, or else the nearest of its groups. None if none sets it."""
    manager = task.get_variable_manager()
    host = manager._inventory.get_host(name)
    groups = [group for group in sort_groups(host.get_groups()) if group.name not in WHOLE_FLEET]
    values = [found[CONSENT] for entity in [*groups, host] for found in _variables(task, entity) if CONSENT in found]
    return values[-1] if values else None


def _variables(task: Any, entity: Any) -> Iterator[dict[str, Any]]:
    loader, sources = task.get_loader(), task.get_variable_manager()._inventory._sources
    yield entity.get_vars()
    yield get_vars_from_inventory_sources(loader, sources, [entity], "task")
    for folder in {loader.get_basedir(), str(Path.cwd())}:
        yield get_vars_from_path(loader, folder, [entity], "task")
