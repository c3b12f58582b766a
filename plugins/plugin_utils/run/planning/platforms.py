"""Each config's kernel, microcode and BIOS on one host, or why the host cannot be given them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...axes import kernel
from ...axes.bios import plan as firmware_plan
from ...axes.bios import versions
from ...axes.microcode import choice
from ...common.config import Config
from ...common.errors import HostRefusedError, InputError
from ...settings.parsing import Settings

Survey = Mapping[str, Any]


def resolve(configs: Sequence[Config], settings: Settings, survey: Survey) -> tuple[list[Config], list[str]]:
    """Return the configs with whole releases, revisions and the firmware's own names, and notes for the plan."""
    asked = {config.name: config.bios for config in configs if config.sets_bios}
    bioses = firmware_plan.resolve(asked, survey["bios"], settings.bios_images, settings.flash_ok) if asked else {}
    resolved: list[Config] = []
    notes: list[str] = []
    for typed in configs:
        config = replace(typed, bios=bioses.get(typed.name, typed.bios))
        try:
            if config.kernel:
                config = replace(config, kernel=kernel.choose(config.kernel, survey))
            if config.microcode:
                other_bios = other_firmware(config, survey) is not None
                microcode, doubts = choice.fit(config.microcode, survey, settings.project, other_bios)
                config, notes = replace(config, microcode=microcode), [*notes, *doubts]
        except (HostRefusedError, InputError) as error:
            raise HostRefusedError(f"config '{config.name}': {error}") from None
        resolved.append(config)
    if any(config.microcode for config in resolved):
        notes.append(f"as found, it runs microcode {', '.join(survey['state']['microcode'])}")
    _require_distinct_rows(resolved, survey["state"]["kernel"])
    return resolved, [*dict.fromkeys(notes)]


def other_firmware(config: Config, survey: Survey) -> str | None:
    """Names what must be flashed for a config, or may have to be. None for the BIOS that the host was found with."""
    if config.bios is None:
        return config.manual and f"'{config.manual}'"
    found = survey["bios"]["version"] if config.sets_bios else survey["state"]["bios_version"]
    if config.bios.version is None or versions.same(config.bios.version, found):
        return None
    return f"BIOS {config.bios.version}"


def _require_distinct_rows(configs: Sequence[Config], stock: str) -> None:
    names: dict[tuple[str, str], str] = {}
    for name, (release, row) in kernel.placements(configs, stock).items():
        if (other := names.setdefault((release, row.casefold()), name)) != name:
            raise HostRefusedError(f"'{other}' and '{name}' are both '{row}' under its kernel {release}. Leave one out")
