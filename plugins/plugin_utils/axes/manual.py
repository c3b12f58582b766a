"""The axis `manual`: what a person does before the trial's boot, under `sidelab step`."""

import re
from collections.abc import Iterator, Sequence

from ...module_utils.records.state import State
from ...module_utils.records.survey import Survey
from ..common import values
from ..common.config import Config
from ..common.errors import InputError
from ..common.findings import Finding
from .axis import Axis, Evidence
from .bios import smt
from .bios.axis import list_flashed_fields
from .states import CPUS, PLATFORM, list_differences
from .sysfs import SysfsAxis

MAX_INSTRUCTION_LENGTH = 1000


class ManualAxis(Axis):
    """If the config also has `bios`, that says what the instruction changes, and is proven in its place."""

    key = "manual"
    is_platform = True

    def parse(self, typed: object) -> str:
        text = re.sub(r"\s+", " ", values.text(typed)).strip()
        if not 0 < len(text) <= MAX_INSTRUCTION_LENGTH or not text.isprintable():
            raise InputError(
                f"an instruction needs 1 to {MAX_INSTRUCTION_LENGTH:,} printable characters", code="bad-instruction"
            )
        return text

    def complete(self, config: Config) -> Config:
        if config.bios and (others := [name for name in config.bios.settings if not smt.is_alias(name)]):
            raise InputError(
                "of a BIOS that is changed by hand, only version and smt can be proven. "
                f"Name {others[0]} in manual instead",
                code="keys-conflict",
            )
        return config

    def merge(self, one: Config, other: Config) -> str:
        return " Then: ".join(filter(None, [one.manual, other.manual]))

    def describe(self, config: Config) -> str:
        return "by hand" if config.bios else f"by hand: {config.manual}"

    def weakens(self, config: Config, survey: Survey) -> bool:
        return config.bios is None

    def weakens_every_boot(self, config: Config, survey: Survey) -> bool:
        return config.bios is None

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        """The config does not say what changes, so something must be seen that no other key explains."""
        if config.bios or not (config.manual and evidence.stock):
            return
        explained = {"kernel", *SysfsAxis().explains(config, evidence)}
        if config.microcode or config.kernel:
            explained.add("microcode")
        if config.cmdline is not None:
            explained.update(CPUS)
        fields = {field: words for field, words in (PLATFORM | CPUS).items() if field not in explained}
        is_alone = explained == {"kernel"}
        if seen := list(list_differences(evidence.stock, evidence.state, fields, "changed", with_lines=is_alone)):
            yield Finding(f"what was done by hand shows as follows: {'; '.join(seen[:4])}", caveat=True)
        elif not config.expect:
            yield Finding(
                "nothing shows that its instruction was followed: BIOS version, microcode, CPUs and the kernel's "
                "vulnerability lines are those of the survey"
            )

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        return set() if config.bios else {*list_flashed_fields(evidence), *CPUS}

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return [config.manual]
