"""All that apply, revert and audit read from a host, and the request that gets it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ....module_utils.records.permanent import Facts
from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...axes import kernel
from ...axes.bios import attributes
from ...axes.bios.survey import Survey as BiosSurvey
from ...axes.cmdline import entry
from ...common.config import BiosValue, Config
from ...common.errors import HostRefusedError


def build_request(target: Config, survey: Survey) -> dict[str, Any]:
    """Return the arguments of the operation `permanent` for this config."""
    remove, add = entry.list_edits(target)
    release = kernel.choose(target.kernel, survey) if target.kernel else None
    # `latest` goes on following kernel updates, if the host's own settings do.
    return {"remove": remove, "add": add, "kernel": release, "pins_kernel": target.kernel != kernel.LATEST}


@dataclass(frozen=True)
class Reading:
    # With the whole release of its kernel.
    target: Config
    request: dict[str, Any]
    survey: Survey
    # The running state, in which the target's own options are not hidden.
    state: State
    facts: Facts

    @classmethod
    def from_results(
        cls, target: Config, survey: Survey, found: Mapping[str, Any], bios: dict[str, Any] | None
    ) -> Self:
        """`found` is the result of the action _read_boot_settings."""
        survey = {**survey, "bios": bios} if bios and found["reads_bios"] else survey
        resolved = replace(target, kernel=found["request"]["kernel"])
        return cls(resolved, dict(found["request"]), survey, found["state"], found["facts"])

    @property
    def notes(self) -> dict[str, Any]:
        """What the last apply has noted on the host."""
        return dict(self.facts["applied"]["notes"]) if self.facts["applied"] else {}

    @property
    def bios(self) -> BiosSurvey:
        return BiosSurvey.from_stored(self.survey["bios"]) if "bios" in self.survey else BiosSurvey(None)

    def resolve_bios(self) -> dict[str, BiosValue]:
        """Return the target's BIOS settings under the firmware's own names."""
        if self.target.bios and self.bios.cannot_set and not self.bios.settings:
            raise HostRefusedError(f"its BIOS settings cannot be read: {self.bios.cannot_set}", code="cannot-set")
        return attributes.resolve(self.target.bios.settings, self.bios) if self.target.bios else {}

    def list_bios_changes(self) -> dict[str, BiosValue]:
        """Return each setting that must change. Those that only an earlier apply wanted get their own values back."""
        wanted = {**self.notes.get("bios", {}), **self.resolve_bios()}
        return {name: value for name, value in wanted.items() if self.bios.settings.get(name) != value}
