"""Hide the values of a workload's variables in its output.

A mask names its variable. The controller knows the values, so it can undo the masks before it parses numbers.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from .. import cmdline_masking

# Sidelab's own variables, and a definition's parameters.
PUBLIC_PREFIXES = ("PARAM_", "SIDELAB_")
# Masking a value of `env` such as 1 or "on" would only make messages unreadable.
SHORTEST_ENV_VALUE = 4
_NUMBER = re.compile(r"[\d.,]{1,5}")
_MASK = re.compile(r"<hidden (\w+)>")


def is_private(name: str) -> bool:
    return not name.startswith(PUBLIC_PREFIXES)


def values_to_mask(env: Mapping[str, str], secrets: Mapping[str, str]) -> dict[str, str]:
    private = {name: value for name, value in env.items() if is_private(name) and len(value) >= SHORTEST_ENV_VALUE}
    return private | {name: value for name, value in secrets.items() if value}


def mask_tail(data: bytes, limit: int, hidden: Mapping[str, str]) -> bytes:
    """Return the last `limit` bytes, masked. A value that the cut would split is masked whole."""
    start = max(0, len(data) - limit)
    if not hidden:
        return data[start:]
    masks = {value.encode(): f"<hidden {name}>".encode() for name, value in hidden.items()}
    pattern = re.compile(b"|".join(map(re.escape, sorted(masks, key=len, reverse=True))))
    first = next((match.start() for match in pattern.finditer(data) if match.end() > start), start)
    return pattern.sub(lambda match: masks[match[0]], data[min(first, start) :])


def mask_text(text: str, hidden: Mapping[str, str]) -> str:
    data = text.encode()
    return mask_tail(data, len(data), hidden).decode()


def unmask(text: str, hidden: Mapping[str, str]) -> str:
    return _MASK.sub(lambda match: hidden.get(match[1], match[0]), text)


def mask_kernel_options(data: bytes, tokens: Sequence[str]) -> bytes:
    """Hide secret kernel options, in case a workload prints /proc/cmdline. Keep short numbers: one may be a result."""
    for token, shown in zip(tokens, cmdline_masking.hide(tokens)):
        if shown != token and len(token) >= SHORTEST_ENV_VALUE and not _NUMBER.fullmatch(token.rpartition("=")[2]):
            parts = re.split(re.escape(token.encode(errors="surrogateescape")) + rb"(?![\w.])", data)
            data = shown.encode(errors="surrogateescape").join(parts)
    return data
