"""The axis `bios`: the firmware's version and settings. Unlike the other axes, it outlasts a reset."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....module_utils.records.state import State
from ....module_utils.records.survey import Survey
from ...common.config import Bios, Config
from ...common.errors import InputError
from ...common.findings import Finding
from ...common.systems import SYSTEMS
from ...common.text import some
from ..axis import AFTER_BOOT, BEFORE_BOOT, Axis, Evidence, Host, merge_mappings, merge_values
from ..states import CPUS, is_changed
from . import plan, proof, request, smt, versions


class BiosAxis(Axis):
    key = "bios"
    systems = SYSTEMS
    is_platform = True
    role = "bios"
    stages = (BEFORE_BOOT, AFTER_BOOT)

    def parse(self, typed: object) -> Bios:
        if isinstance(typed, dict) and "smt" in typed:
            raise InputError("smt is one of its settings. Write: bios: {settings: {smt: false}}", code="misplaced-key")
        bios = request.parse(typed)
        if bios == Bios():
            raise InputError("it is empty. Give version or settings, or leave it out", code="empty")
        return bios

    def complete(self, config: Config) -> Config:
        asked = (bool(value) for name, value in _asked(config).settings.items() if smt.is_alias(name))
        return replace(config, smt=next(asked, None))

    def merge(self, one: Config, other: Config) -> Bios:
        if (one.sets_bios and other.manual) or (one.manual and other.sets_bios):
            raise InputError(
                "one changes the BIOS itself and the other is done by hand. Give both a manual", code="cross-conflict"
            )
        merge_values("smt", one.smt, other.smt)
        first, second = _asked(one), _asked(other)
        return Bios(
            merge_values("the BIOS version", first.version, second.version),
            merge_values("the BIOS image", first.sha256, second.sha256),
            merge_mappings("the BIOS setting", first.settings, second.settings),
        )

    def describe(self, config: Config) -> str:
        return _asked(config).summary

    def resolve(self, configs: Sequence[Config], host: Host) -> tuple[list[Config], list[str]]:
        asked = {config.name: config.bios for config in configs if config.sets_bios}
        found = plan.resolve(asked, host.survey["bios"], host.bios_images, host.flash_ok) if asked else {}
        notes = [*plan.list_notes(found, host.survey["bios"])] if found else []
        return [replace(config, bios=found.get(config.name, config.bios)) for config in configs], notes

    def weakens(self, config: Config, survey: Survey) -> bool:
        return self.weakens_every_boot(config, survey)

    def weakens_every_boot(self, config: Config, survey: Survey) -> bool:
        settings = _asked(config).settings
        is_harmless = not settings or (config.smt is False and len(settings) == 1)
        return name_other_firmware(config, survey) is not None or not is_harmless

    def needs_role(self, config: Config, configs: Sequence[Config], reboots: bool) -> bool:
        """A config without the key needs the role too, to put back what the last trial has set."""
        return any(each.sets_bios for each in configs)

    def prove(self, config: Config, evidence: Evidence) -> Iterator[Finding]:
        wanted, found = _asked(config), evidence.state["bios_version"]
        if evidence.bios:
            yield from map(Finding, proof.mismatches(wanted, evidence.bios))
            return
        if wanted.version and not versions.same(wanted.version, found):
            yield Finding(f"the BIOS version is {found or 'unknown'}, not {wanted.version}")
        # SMT shows in the topology.
        if unread := [name for name in wanted.settings if not smt.is_alias(name)]:
            yield Finding(f"the BIOS was not read, so nothing shows its {some(unread)}")

    def explains(self, config: Config, evidence: Evidence) -> set[str]:
        wanted = _asked(config)
        fields = list_flashed_fields(evidence, is_flashed=bool(wanted.sha256)) if wanted.version else set()
        return {*fields, *CPUS} if wanted.settings else fields

    def identify(self, config: Config, state: State) -> Sequence[object]:
        """The kernel sees few of a BIOS's settings, and two images may report one version."""
        wanted = _asked(config)
        return [*sorted(wanted.settings.items()), *filter(None, [wanted.sha256])]


def list_flashed_fields(evidence: Evidence, is_flashed: bool = False) -> set[str]:
    """Name the fields of the state that a BIOS version decides. Another version brings its own microcode."""
    is_other = evidence.stock is not None and is_changed(evidence.stock, evidence.state, "bios_version")
    return {"bios_version", "microcode"} if is_flashed or is_other else {"bios_version"}


def name_other_firmware(config: Config, survey: Survey) -> str | None:
    """Name what must be flashed for a config, or may have to be. None for the BIOS that the host was found with."""
    if config.bios is None:
        return config.manual and f"'{config.manual}'"
    found = survey["bios"]["version"] if config.sets_bios else survey["state"]["bios_version"]
    if config.bios.version is None or versions.same(config.bios.version, found):
        return None
    return f"BIOS {config.bios.version}"


def _asked(config: Config) -> Bios:
    return config.bios or Bios()
