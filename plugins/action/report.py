"""Write a run's report, print its tables, and only then fail if the run is not whole or the gate is shut."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..adapters.controller import Action, Result
from ..plugin_utils.model.errors import InputError
from ..plugin_utils.model.text import one_line, some


class ActionModule(Action):
    def act(self, args: dict[str, Any]) -> Result:
        # Imported here so that pandas is not in every worker that Ansible forks.
        from ..plugin_utils.decisions import gate
        from ..plugin_utils.report import writer
        from ..plugin_utils.report.answers.gate import verdict

        run = self.settings.project / args["run_dir"] if args.get("run_dir") else self._named_or_latest()
        if self.check_mode:
            return {"skipped": True, "msg": f"check mode writes no report of {run}"}
        questions, problems = self.settings.questions, []
        request = writer.Request([run], run, self.settings.baseline, self.settings.negligible_pct, None, questions)
        try:
            written = writer.write(request)
        except InputError as error:
            # A question that these hosts cannot answer must not cost the run its report.
            problems.append(f"{error}.")
            written = writer.write(replace(request, questions=replace(questions, sizing=None, since=None)))
        self.say(written.printout())
        result: Result = {"changed": True, "report": str(written.path)}
        ours = set(args.get("require_whole") or [])
        if questions.budget_pct is not None:
            # Other controllers may share the run, and each answers for its own hosts.
            judged = gate.judge(written.content.study, questions.budget_pct, questions.threat_model, hosts=ours)
            result["gate"] = {"outcome": judged.outcome, "exit_status": gate.EXIT_STATUS[judged.outcome]}
            problems += [verdict(judged)] * (judged.outcome != gate.PASS)
        if incomplete := [host for host in written.content.dataset.incomplete_hosts() if host in ours]:
            problems.append(f"The run is not whole: see {some(incomplete)} in the report.")
        return result | ({"failed": True, "msg": one_line(" ".join(problems))} if problems else {})

    def _named_or_latest(self) -> Path:
        reports = self.settings.reports_dir
        if self.settings.run:
            return reports / self.settings.run
        headers = sorted(reports.glob("*/run.json"), key=lambda path: path.stat().st_mtime)
        if not headers:
            raise InputError(f"There is no run under {reports}. Set sidelab_reports_dir, or measure first")
        return headers[-1].parent
