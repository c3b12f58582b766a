"""Replace the last run's result, before anything else can fail.

Like _preflight, this file must load on the oldest Ansible and Python that anyone tries.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..plugin_utils.store import last_result


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self.validate_argument_spec({})
        # The check of the settings explains a bad value.
        with suppress(AnsibleError, RuntimeError):
            folder = self._templar.template((task_vars or {}).get("sidelab_reports_dir", "reports"))
            if isinstance(folder, str):
                last_result.write(Path(folder).expanduser(), last_result.LastResult(started=last_result.format_now()))
        return {"changed": False}
