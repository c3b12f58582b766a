"""sidelab_desired: a config that can be made permanent."""

import re

from ..axes.registry import list_axes
from ..common import values
from ..common.config import Config
from ..common.errors import InputError
from .config_parsing import parse_config

NAME = "desired"
# A shell, GRUB and systemd-boot all read these characters as themselves, so no file needs quotes.
_PLAIN = re.compile(r"[\w.,:=+/@%^-]+", re.ASCII)
_PERMANENT_AXES = ("cmdline", "kernel", "bios")
_INSTEAD = {
    "microcode": "Install your distribution's microcode package",
    "per_process": "Use the kernel options spec_store_bypass_disable and spectre_v2_user in cmdline",
    "sysfs": "Use a kernel option in cmdline, such as nosmt",
    "windows": "Set the registry values with your own tools",
}


def parse_desired(typed: object) -> Config:
    if isinstance(typed, str) and not typed.lstrip().startswith("{"):
        raise InputError(
            f'it must be a config. For kernel options, write: {{cmdline: "{typed}"}}', code="not-a-mapping"
        )
    given = values.items(typed)[0] if isinstance(typed, str) else typed
    config = parse_config({"name": NAME, **values.mapping(given)})
    if not list_axes(config):
        raise InputError(
            "it sets nothing. Give it cmdline, kernel or bios. To undo an apply, run sidelab.fleet.revert",
            code="sets-nothing",
        )
    for axis in list_axes(config):
        if axis.key not in _PERMANENT_AXES:
            instead = _INSTEAD.get(axis.key, "Leave it out")
            raise InputError(f"{axis.key} cannot be made permanent. {instead}", code="not-permanent")
    if config.bios and config.bios.version:
        raise InputError(
            "bios: only settings can be made permanent. Leave the version out, and flash it with the vendor's tools",
            code="not-permanent",
        )
    if odd := [token for token in config.cmdline or [] if not _PLAIN.fullmatch(token)]:
        raise InputError(
            f"cmdline: {odd[0]} has a character that boot files read differently. Use only letters, digits and "
            "_ . , : = + / @ % ^ -, or add that option by hand",
            code="odd-character",
        )
    return config
