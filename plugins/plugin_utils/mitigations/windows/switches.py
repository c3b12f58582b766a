"""Translates between a config's `windows` key and the registry's values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ...common import values
from ...common.config import Switches
from ...common.errors import InputError, located
from ...common.text import read_yaml, some

OVERRIDE, MASK, DISABLE_TSX = NAMES = ("FeatureSettingsOverride", "FeatureSettingsOverrideMask", "DisableTsx")
DEFAULT = "default"
# Unless the mask has their bits, these two follow the edition's default: on for clients, off for older servers.
BASE = ("spectre_v2", "meltdown")
_USUAL_MASK = 3
_OTHER_NAMES = {
    "spec_store_bypass": "ssbd",
    "tsx_async_abort": "taa",
    "mmio_stale_data": "mmio",
    "gather_data_sampling": "gds",
    "downfall": "gds",
    "spec_rstack_overflow": "srso",
    "inception": "srso",
    "spectre_bhi": "bhi",
    "btc": "retbleed",
    "pti": "meltdown",
    "kva_shadow": "meltdown",
}


@dataclass(frozen=True)
class Switch:
    usually: bool
    override: int
    mask: int = 0
    own: int = 0
    line: str | None = None
    shows: str | None = None
    vendor: str | None = None
    off_with: list[str] = field(default_factory=list)

    @property
    def bit(self) -> int:
        return 0 if self.off_with else self.own or self.override


@cache
def known() -> dict[str, Switch]:
    return {name: Switch(**row) for name, row in read_yaml(Path(__file__).with_suffix(".yml")).items()}


def parse(typed: object) -> Switches:
    """Parse named switches, or the override and mask from one of Microsoft's articles."""
    given = values.mapping(typed)
    if given.keys() & {"override", "mask"}:
        return _parse_numbers(given)
    chosen: Switches = {}
    for key, value in given.items():
        name = values.choice(_OTHER_NAMES.get(key.lower(), key), known(), "switch")
        with located(key):
            position = DEFAULT if name in BASE and str(value).lower() == DEFAULT else values.boolean(value)
        if chosen.setdefault(name, position) != position:
            raise InputError(
                f"{key} is another name for {name}, and both are given. Leave one out", code="duplicate-switch"
            )
    for name, position in chosen.items():
        together = known()[name].off_with
        if position is False and any(chosen.get(other) is not False for other in together):
            raise InputError(
                f"Windows has no value that turns off {name} alone: it goes off with {some(together)}. "
                f"Write: {{{', '.join(f'{each}: false' for each in [*together, name])}}}",
                code="coupled-switches",
            )
    return {name: chosen[name] for name in known() if name in chosen}


def encode(switches: Switches) -> dict[str, int]:
    """Return the registry values to write. A switch that is not named is set as by override 0 with mask 3."""
    moved = [known()[name] for name, position in switches.items() if position is (not known()[name].usually)]
    override, mask = 0, _USUAL_MASK
    for switch in moved:
        override, mask = override | switch.override, mask | switch.mask
    for name, position in switches.items():
        if position == DEFAULT:
            mask &= ~known()[name].bit
        elif position is known()[name].usually:
            override &= ~known()[name].bit
    return {OVERRIDE: override, MASK: mask, **({DISABLE_TSX: int(not switches["tsx"])} if "tsx" in switches else {})}


def decode(override: int, mask: int) -> Switches:
    """Return the switches that these values change. Undocumented bits are left out."""
    found: Switches = {}
    for name, switch in known().items():
        if name in BASE and not mask & switch.bit:
            found[name] = DEFAULT
        elif override & switch.bit:
            found[name] = not switch.usually
    for name in list_implied(found):
        if not override & known()[name].bit:
            found[name] = known()[name].usually
    return {name: found[name] for name in known() if name in found}


def decode_registry(registry: Mapping[str, object]) -> Switches:
    """Decode a host's values. One that is absent, or is no number, counts as 0."""
    override, mask = (value if isinstance(value, int) else 0 for value in map(registry.get, (OVERRIDE, MASK)))
    return decode(override, mask)


def list_implied(switches: Switches) -> list[str]:
    """List the switches that Microsoft's value for another switch also turns on."""
    override = encode(switches)[OVERRIDE]
    return [name for name, switch in known().items() if override & switch.bit and name not in switches]


def is_moved(name: str, registry: Mapping[str, object]) -> bool:
    """Return whether the override has this switch's own bit set."""
    override = registry.get(OVERRIDE)
    return isinstance(override, int) and bool(override & known()[name].bit)


def format_registry(registry: Mapping[str, object]) -> str:
    """Format the values as one line. It takes the place of Linux's command line."""
    return " ".join(
        f"{name}={re.sub(r'[^0-9A-Za-z]+', '_', str(registry[name]))}"
        for name in NAMES
        if registry.get(name) is not None
    )


def _parse_numbers(given: Mapping[str, object]) -> Switches:
    if given.keys() - {"override", "mask"} or "override" not in given:
        raise InputError(
            "give either named switches, or override and perhaps mask, as in {override: 72, mask: 3}",
            code="conflicting-keys",
        )
    override, mask = (_parse_dword(key, given.get(key, _USUAL_MASK)) for key in ("override", "mask"))
    switches = decode(override, mask)
    written = encode(switches)
    if (written[OVERRIDE], written[MASK]) != (override, mask):
        raise InputError(
            f"override {override:#x} with mask {mask:#x} is no documented pair, so no boot could prove it. "
            f"The nearest is override {written[OVERRIDE]:#x} with mask {written[MASK]:#x}",
            code="undocumented-override",
        )
    return switches


def _parse_dword(key: str, typed: object) -> int:
    with located(key):
        in_hex = re.fullmatch(r"0x[0-9a-f]{1,8}", str(typed).strip().lower())
        return int(in_hex[0], 16) if in_hex else values.integer(typed, 0, 2**32 - 1)
