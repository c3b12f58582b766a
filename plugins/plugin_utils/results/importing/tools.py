"""Tell which tool wrote a file, and read it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType

from ...common.errors import InputError
from ...common.text import some
from ...workloads.parsers import (
    cinebench,
    crystaldiskmark,
    diskspd,
    factorio,
    fio,
    geekbench,
    hyperfine,
    phoronix,
    phoronix_console,
)
from ...workloads.parsers.base import Results

# Structured formats first: a Phoronix or hyperfine file may well mention Cinebench.
_READERS = (phoronix, phoronix_console, hyperfine, fio, diskspd, factorio, crystaldiskmark, geekbench, cinebench)
TOOLS = ("Phoronix", "hyperfine", "fio", "DiskSpd", "Factorio", "CrystalDiskMark", "Geekbench", "Cinebench")
# Pasted text may have the special spaces of word processors and web pages.
_ODD_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ", "\ufeff\u200b")


def read(text: str) -> list[Results]:
    text = text.translate(_ODD_SPACES)
    if not text.strip():
        raise InputError("it is empty", code="empty")
    for tool in _READERS:
        if tool.recognises(text):
            found: list[Results] = tool.read(text)
            for part in found[:1]:
                part.notes += _note_other_tools(text, tool)
            return found
    if re.search(r"\bconfig\b", text[:2000], re.IGNORECASE) and re.search(r"\bvalue\b", text[:2000], re.IGNORECASE):
        raise InputError("it looks like a samples CSV already. Give it to sidelab report", code="already-samples")
    raise InputError(
        f"it is cut short, or is from none of the tools whose files can be imported: {some(list(TOOLS), 10)}. "
        "Type other results into a samples CSV",
        code="unknown-tool",
    )


def _note_other_tools(text: str, taken: ModuleType) -> Iterator[str]:
    """Name the results of other tools in the same file. One log may hold the output of several tools."""
    for tool in (tool for tool in _READERS if tool is not taken and tool.recognises(text)):
        with suppress(InputError):
            if names := [name for part in tool.read(text) for name in part.workloads]:
                yield f"its results of {names[0]} were left out. Save each tool's output in a file of its own"
