"""How a config's boot entry differs from the default one."""

from ..mitigations import options
from ..model.config import Config, Microcode

NO_MICROCODE = "dis_ucode_ldr"


def edits(config: Config) -> tuple[list[str], list[str]]:
    """The names of the options to leave out, and the tokens to add."""
    remove, add = for_microcode(config.microcode) if config.microcode else ([], [])
    if config.cmdline is None:
        return remove, add
    return [*options.replaced_names(config.cmdline), *remove], [*config.cmdline, *add]


def for_microcode(microcode: Microcode) -> tuple[list[str], list[str]]:
    return [NO_MICROCODE], [NO_MICROCODE] if microcode.is_firmwares else []
