"""One spelling for a processor or a size, whichever tool or version printed it."""

import re

_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def processor_name(text: str) -> str:
    """Without the clock and the count of cores, which a config may change."""
    name = re.sub(r"\((R|TM)\)|[®™]|@.*|\(\d+ Cores?.*|\b(CPU|Processor|\w+-Core)\b", " ", text[:300], flags=re.I)
    return " ".join(name.split())


def size_text(size_bytes: int) -> str:
    power = next(power for power in range(len(_UNITS) - 1, -1, -1) if size_bytes % 1024**power == 0)
    return f"{size_bytes // 1024**power} {_UNITS[power]}" if size_bytes else "0 B"
