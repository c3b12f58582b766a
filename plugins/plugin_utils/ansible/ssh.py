"""The ssh command with which Ansible would reach a host of the inventory."""

import shlex
from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.loader import connection_loader

from ..run.fleet.jump_hosts import Command


def build_command(variables: Mapping[str, Any]) -> Command | None:
    """Return the ssh command. Return None for another kind of connection, or if a variable is undefined."""
    plugin = connection_loader.get("ssh", class_only=True)

    def option(name: str) -> Any:
        return constants.config.get_config_value(
            name, plugin_type="connection", plugin_name=plugin._load_name, variables=variables
        )

    try:
        if str(variables.get("ansible_connection", "ssh")).rpartition(".")[2] not in ("ssh", "smart"):
            return None
        words = [
            w for name in ("ssh_args", "ssh_common_args", "ssh_extra_args") for w in shlex.split(option(name) or "")
        ]
        port, user = option("port"), option("remote_user")
        own = [*(["-p", str(port)] if port else []), *(["-l", user] if user else [])]
        return tuple(map(str, (option("ssh_executable"), *own, *words, option("host"))))
    except (AnsibleError, ValueError):
        return None
