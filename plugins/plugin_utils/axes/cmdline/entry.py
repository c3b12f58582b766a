"""How a config's boot entry differs from the default one."""

from ....module_utils import cmdline
from ...common.config import Config, Microcode
from ...mitigations import options

NO_MICROCODE = "dis_ucode_ldr"
# On the Red Hat family this service loads the packaged microcode again, over an older one.
NO_RELOAD = "systemd.mask=microcode.service"


def list_edits(config: Config) -> tuple[list[str], list[str]]:
    """Return the names of the options to remove, and the tokens to add."""
    remove, add = list_microcode_edits(config.microcode) if config.microcode else ([], [])
    if config.cmdline is not None:
        remove, add = [*options.list_replaced_names(config.cmdline), *remove], [*config.cmdline, *add]
    if config.takes_back:
        return [*config.takes_back["remove"], *remove], cmdline.edit(config.takes_back["add"], remove, add)
    return remove, add


def list_required(config: Config) -> list[str]:
    """Return the tokens that the proof looks for. The CPUs' revision shows whether anything reloaded microcode."""
    return [token for token in list_edits(config)[1] if token != NO_RELOAD or token in (config.cmdline or [])]


def list_microcode_edits(microcode: Microcode) -> tuple[list[str], list[str]]:
    return [NO_MICROCODE], [NO_MICROCODE if microcode.is_from_bios else NO_RELOAD]
