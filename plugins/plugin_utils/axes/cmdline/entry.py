"""How a config's boot entry differs from the default one."""

from ...common.config import Config, Microcode
from ...mitigations import options

NO_MICROCODE = "dis_ucode_ldr"
# On the Red Hat family this service loads the packaged microcode again, over an older one.
NO_RELOAD = "systemd.mask=microcode.service"


def list_edits(config: Config) -> tuple[list[str], list[str]]:
    """Return the names of the options to remove, and the tokens to add."""
    remove, add = list_microcode_edits(config.microcode) if config.microcode else ([], [])
    if config.cmdline is None:
        return remove, add
    return [*options.list_replaced_names(config.cmdline), *remove], [*config.cmdline, *add]


def list_required(config: Config) -> list[str]:
    """Return the tokens that the proof looks for. The CPUs' revision shows whether anything reloaded microcode."""
    return [*(config.cmdline or []), *([NO_MICROCODE] if config.microcode and config.microcode.is_from_bios else [])]


def list_microcode_edits(microcode: Microcode) -> tuple[list[str], list[str]]:
    return [NO_MICROCODE], [NO_MICROCODE if microcode.is_from_bios else NO_RELOAD]
