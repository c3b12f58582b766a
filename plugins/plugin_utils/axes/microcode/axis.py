"""The axis `microcode`: the revision that the CPUs run for one boot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ....module_utils.bootloaders.systemd_boot import NO_EARLY_INITRD
from ....module_utils.records.state import MicrocodeLoader, State
from ....module_utils.records.survey import Survey
from ...common import values
from ...common.config import FIRMWARE, Config, Microcode
from ...common.errors import HostRefusedError, InputError
from ...common.findings import Finding
from .. import kernel
from ..axis import BEFORE_BOOT, Axis, Evidence, Host, refusing_for
from ..bios.axis import name_other_firmware
from ..cmdline.entry import NO_MICROCODE
from ..states import quote_value
from . import choice
from .host import running


class MicrocodeAxis(Axis):
    key = "microcode"
    is_platform = True
    role = "microcode"
    stages = (BEFORE_BOOT,)

    def parse(self, typed: object) -> Microcode:
        if isinstance(typed, int) and not isinstance(typed, bool):
            raise InputError(f"a file or folder is needed, not a revision. Or: {FIRMWARE}", code="not-a-path")
        source = values.text(typed).strip()
        if source.lower() in ("", "none", "bios", "off"):
            raise InputError(
                f"name a file or a folder, or write {FIRMWARE} for the BIOS's own revision", code="not-a-path"
            )
        return Microcode(FIRMWARE if source.lower() == FIRMWARE else source)

    def complete(self, config: Config) -> Config:
        if NO_MICROCODE in (config.cmdline or []):
            raise InputError(
                f"microcode decides whether the kernel loads any. Leave {NO_MICROCODE} out of the cmdline",
                code="keys-conflict",
            )
        return config

    def describe(self, config: Config) -> str:
        return config.microcode.summary if config.microcode else ""

    def resolve(self, configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
        resolved, notes = [], []
        for config in configs:
            if config.microcode:
                other_bios = name_other_firmware(config, host.survey) is not None
                with refusing_for(config.name):
                    _require_early_initrd(config, host.survey)
                    microcode, doubts = choice.fit(config.microcode, host.survey, host.project, other_bios)
                config = replace(config, microcode=microcode)
                notes += doubts
            resolved.append(config)
        return resolved, [*notes, f"as found, it runs microcode {', '.join(host.survey['state']['microcode'])}"]

    def weakens(self, config: Config, survey: Survey) -> bool:
        wanted = config.microcode.revision if config.microcode else None
        stock = [int(revision, 16) for revision in survey["state"]["microcode"]]
        return wanted is None or not stock or wanted < max(stock)

    def prove(self, config: Config, evidence: Evidence) -> Iterable[Finding]:
        return _check_revision(config.microcode, evidence.state) if config.microcode else ()

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        return {"microcode"}

    def identify(self, config: Config, state: State) -> Sequence[object]:
        return ()


def _require_early_initrd(config: Config, survey: Survey) -> None:
    release = kernel.choose(config.kernel, survey) if config.kernel else survey["state"]["kernel"]
    if config.microcode and not config.microcode.is_from_bios and release in survey["boot"].get("unified_kernels", []):
        raise HostRefusedError(NO_EARLY_INITRD, code="unified-image")


def _check_revision(wanted: Microcode, state: State) -> Iterator[Finding]:
    found = running(state)
    if found is None:
        yield Finding(f"the CPUs do not all report one microcode revision: {quote_value(state['microcode'])}")
    elif wanted.revision not in (None, found):
        why = "" if wanted.is_from_bios else _why_not_loaded(wanted.revision or 0, found, state.get("microcode_loader"))
        yield Finding(f"{wanted.summary} did not take effect: every CPU runs {found:#x}{why}")


def _why_not_loaded(wanted: int, found: int, seen: MicrocodeLoader | None) -> str:
    if seen and not seen["loader"]:
        return ". The kernel has no microcode loader, or has it turned off"
    cause = (
        "The BIOS's own is newer, and no kernel goes below it" if found > wanted else "The CPU or kernel rejected it"
    )
    return f". {cause}" + (f". The kernel says: {'; '.join(seen['log'][:4])}" if seen and seen["log"] else "")
