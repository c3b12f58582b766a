"""Write a run's report and print its decision. Then fail if the run is incomplete or the gate fails."""

from pathlib import Path
from typing import Any

from ansible.utils.vars import load_extra_vars

from ..plugin_utils.ansible.controller import Action, Result
from ..plugin_utils.common.errors import InputError
from ..plugin_utils.common.text import one_line
from ..plugin_utils.settings.parsing import collect_questions
from ..plugin_utils.settings.questions import Questions
from ..plugin_utils.store import last_result, questions
from ..plugin_utils.store.run_folder import list_runs_in


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        # Imported here so that pandas is not in every worker that Ansible forks.
        from ..plugin_utils.report import metrics
        from ..plugin_utils.report.conclusion import conclude
        from ..plugin_utils.report.result import conclude_result

        run = self.settings.project / args["run_dir"] if args.get("run_dir") else self._named_or_latest()
        if self.check_mode:
            return {"skipped": True, "msg": f"check mode writes no report of {run}"}
        hosts = set(args.get("require_whole") or [])
        # At the end of a run, every host has just stored its own questions.
        ended = conclude(run, self.settings, hosts, None if hosts else self._told())
        content = ended.written.content
        if hosts:
            summary = conclude_result(content, run.parent, ended.written.path)
            last_result.write(run.parent, summary, metrics.list_figures(content))
        self.say(summary.message if hosts and content.dataset.lacks_candidate else ended.written.printout())
        result: Result = {"changed": True, "report": str(ended.written.path)}
        if ended.outcome:
            result["gate"] = {"outcome": ended.outcome, "exit_status": last_result.EXIT_STATUS[ended.outcome]}
        return result | ({"failed": True, "msg": one_line(" ".join(ended.problems))} if ended.problems else {})

    def _told(self) -> Questions:
        """Return the questions that extra vars set. Inventory variables do not count: they may differ between hosts."""
        extra_vars = load_extra_vars(self._loader)
        given = collect_questions(self.settings).asked()
        return Questions(**{name: value for name, value in given.items() if questions.VARIABLES[name] in extra_vars})

    def _named_or_latest(self) -> Path:
        reports = self.settings.reports_dir
        if self.settings.run:
            return reports / self.settings.run
        runs = list_runs_in(reports)
        if not runs:
            raise InputError(
                f"There is no run under {reports}. Set sidelab_reports_dir, or measure first", code="no-run"
            )
        return runs[-1].path
