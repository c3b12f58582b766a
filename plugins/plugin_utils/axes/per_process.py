"""The axis `per_process`: mitigations that the workloads switch on for themselves, with prctl."""

from collections.abc import Iterator, Sequence

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ...module_utils.runner.speculation import CONTROLS, RESTRICTED, UNRESTRICTED
from ..common import values
from ..common.config import Config
from ..common.findings import Finding
from .axis import Axis, Evidence


class PerProcessAxis(Axis):
    """It has no role, as the runner of the workloads applies it."""

    key = "per_process"
    needs_boot = False

    def is_set(self, config: Config) -> bool:
        return bool(config.per_process)

    def parse(self, typed: object) -> list[str]:
        chosen = {values.choice(each, CONTROLS, "control") for each in values.items(typed)}
        return [control for control in CONTROLS if control in chosen]

    def merge(self, one: Config, other: Config) -> list[str]:
        return self.parse([*one.per_process, *other.per_process])

    def describe(self, config: Config) -> str:
        return f"prctl: {', '.join(config.per_process)}"

    def weakens(self, config: Config, survey: Survey) -> bool:
        return False

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        if not (evidence.from_runner and evidence.stock):
            return
        for control, restricted in RESTRICTED.items():
            found, stock = (state["per_process"].get(control) for state in (evidence.state, evidence.stock))
            is_newly_restricted = found == restricted and stock == UNRESTRICTED[control]
            if control in config.per_process:
                if found != restricted:
                    yield Finding(f"the workloads' {control} is '{found}', not '{restricted}'")
            # Another boot may offer other controls.
            elif found != stock and (not evidence.needs_boot or is_newly_restricted):
                yield Finding(f"the workloads' {control} is '{found}', which the config did not ask for")

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return ()
