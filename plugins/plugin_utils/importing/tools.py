"""Tell which tool wrote a file, and read it."""

import re

from ..model.errors import InputError
from ..model.text import some
from ..parsers import (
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
from ..parsers.base import Results

# Structured formats first: a Phoronix or hyperfine file may well mention Cinebench.
_READERS = (phoronix, phoronix_console, hyperfine, fio, diskspd, factorio, crystaldiskmark, geekbench, cinebench)
TOOLS = ("Phoronix", "hyperfine", "fio", "DiskSpd", "Factorio", "CrystalDiskMark", "Geekbench", "Cinebench")
# Typed or pasted text has the spaces of word processors and web pages.
_ODD_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ", "\ufeff\u200b")


def read(text: str) -> list[Results]:
    text = text.translate(_ODD_SPACES)
    if not text.strip():
        raise InputError("it is empty")
    for tool in _READERS:
        if tool.recognises(text):
            found: list[Results] = tool.read(text)
            return found
    if re.search(r"\bconfig\b", text[:2000], re.IGNORECASE) and re.search(r"\bvalue\b", text[:2000], re.IGNORECASE):
        raise InputError("it looks like a samples CSV already. Give it to sidelab report")
    raise InputError(
        f"it is cut short, or is from none of the tools whose files can be imported: {some(list(TOOLS), 10)}. "
        "Type other results into a samples CSV"
    )
