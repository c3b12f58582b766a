"""One matrix for Linux and Windows: each host takes the axes that its system has."""

from dataclasses import replace

from ..common.config import Config
from ..common.systems import WINDOWS
from ..common.text import some
from .row import Row

_ONLY_LINUX = ("kernel", "microcode", "per_process", "manual")
_WRITTEN_FOR_WINDOWS = ("attribution",)


def narrow(row: Row, system: str) -> Row:
    """A config is never run without an axis that it names: it would be another state under the same name."""
    config = row.config
    if system == WINDOWS:
        lacked = [axis for axis in _ONLY_LINUX if getattr(config, axis)]
        lacked += ["cmdline"] * (config.cmdline is not None and config.windows is None)
        own = Row(replace(config, cmdline=None), writer=row.writer if row.writer in _WRITTEN_FOR_WINDOWS else None)
    else:
        lacked = ["windows"] * (config.windows is not None and config.cmdline is None)
        own = replace(row, config=replace(config, windows=None))
    if lacked:
        return Row(Config(config.name), lacking=f"{system.title()} has no {some(lacked)} axis")
    return own
