# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
name: brief
type: stdout
short_description: Ansible's default output, less the routine of Sidelab's own tasks
description:
  - Leaves the plan, one line per trial and the tables, and ends with the report's path.
  - On a terminal it also keeps a table of each host's config, round and time left.
  - Other tasks are shown as usual, and with C(-v) so are Sidelab's.
author: The Sidelab maintainers (!UNKNOWN)
extends_documentation_fragment:
  - default_callback
  - result_format_callback
"""

import io
import sys
from pathlib import Path
from typing import Any

from ansible.plugins.callback.default import CallbackModule as Default

OUR_FOLDERS = [Path(__file__).resolve().parents[2] / name for name in ("roles", "playbooks")]


class CallbackModule(Default):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "sidelab.fleet.brief"

    def __init__(self) -> None:
        super().__init__()
        # Into a pipe or a log file, the line that says PAUSED would otherwise wait for the run to go on.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        self._ours: dict[str, bool] = {}
        self._others_ran = False
        self._last_words: list[str] = []
        self._table: Any = None

    def _is_routine(self, thing: Any) -> bool:
        path = str(thing.get_path()).rpartition(":")[0]
        if path not in self._ours:
            self._ours[path] = any(folder in Path(path).resolve().parents for folder in OUR_FOLDERS)
        return self._ours[path] and not self._display.verbosity

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = play
        if not self._is_routine(play):
            self._others_ran = True
            super().v2_playbook_on_play_start(play)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        # The later passes of `sidelab_rounds: auto` usually have no hosts.
        if not self._is_routine(self._play):
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: Any) -> None:
        if not self._is_routine(task):
            super().v2_playbook_on_task_start(task, is_conditional)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._is_routine(included_file._task):
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_ok(self, result: Any) -> None:
        task, outcome = _parts(result)
        if not self._is_routine(task):
            super().v2_runner_on_ok(result)
        elif "hosts_to_go" in outcome and sys.stdout.isatty():
            self._start_table(outcome["hosts_to_go"])
        elif "progress" in outcome and self._table:
            self._table.update(result.host.name, outcome["progress"])
        self._keep_last_words(task, outcome)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        if not self._is_routine(_parts(result)[0]):
            super().v2_runner_item_on_ok(result)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        if not self._is_routine(_parts(result)[0]):
            super().v2_runner_item_on_skipped(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not self._is_routine(_parts(result)[0]):
            super().v2_runner_on_skipped(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        task, outcome = _parts(result)
        if not self._is_routine(task):
            super().v2_runner_on_failed(result, ignore_errors)
        elif not _is_rescued(task):
            whose = "" if task.run_once else f"{getattr(result, 'host', None) or result._host}: "
            self._display.display(f"\n{whose}{outcome.get('msg', outcome)}", color="red")
        self._keep_last_words(task, outcome)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        # The recap counts tasks, which says nothing of trials.
        if self._others_ran or self._display.verbosity:
            super().v2_playbook_on_stats(stats)
        for line in self._last_words:
            self._display.display(line)

    def _start_table(self, hosts: int) -> None:
        # Not at the top: this plugin must load under a Python that is too old for the rest.
        from ..plugin_utils.run.fleet.progress import Table

        if self._table is None:
            self._table = Table(sys.stdout)
            sys.stdout = self._table.above(sys.stdout)
            sys.stderr = self._table.above(sys.stderr)
        self._table.start(hosts)

    def _keep_last_words(self, task: Any, outcome: Any) -> None:
        """The report prints its path itself. Say it again only where something has followed it."""
        followed = outcome.get("failed") or outcome.get("msg") or self._others_ran or self._display.verbosity
        if task.action == "sidelab.fleet.report" and outcome.get("report") and followed:
            self._last_words = [f"Report: {outcome['report']}"]


def _parts(result: Any) -> tuple[Any, Any]:
    """Before ansible-core 2.19 these were private, and this plugin must load there to say so."""
    return (result.task, result.result) if hasattr(result, "task") else (result._task, result._result)


def _is_rescued(task: Any) -> bool:
    """Whether one of Sidelab's rescue sections will tell of this task's failure."""
    child, parent = task, task._parent
    while parent is not None:
        if getattr(parent, "rescue", None) and not any(step._uuid == child._uuid for step in parent.rescue):
            return True
        child, parent = parent, parent._parent
    return False
