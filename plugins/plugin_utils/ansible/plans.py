"""The base of the actions that print a fleet's plan: that of a run, and that of an apply or a revert."""

from typing import Any, cast

from ..common.errors import InputError
from ..common.text import some
from ..run.planning import validate_run
from ..run.planning.printout import HostPrintout
from ..run.session import preparing
from .controller import Action


class PlanAction(Action):
    def copy_printouts(self, plans: dict[str, Any]) -> dict[str, HostPrintout]:
        return {host: cast(HostPrintout, dict(plan["printout"])) for host, plan in plans.items()}

    def share_limits(self, plans: dict[str, Any], parts: dict[str, HostPrintout]) -> tuple[dict[str, int], int]:
        forks = int(self.variable("ansible_forks") or 1)
        return preparing.share_limits(plans, parts, self.variables["groups"], self.settings.limits, forks)

    def end_check(self, checked: str, parts: dict[str, HostPrintout]) -> None:
        """With --check, fail if the real command would lack consent, or would leave out a host."""
        goal = self.settings.goal
        validate_run.require_consent(self.read_from_every_host(checked), goal)
        if refused := [host for host, part in parts.items() if part.get("refused")]:
            what = f"The {goal}" if goal else "A run"
            raise InputError(f"{what} would leave out {some(refused)}; the plan says why.", code="hosts-refused")
        self.say("This was --check: nothing was changed.")
