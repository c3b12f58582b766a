"""Kernel command lines, split and edited by the kernel's own rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence

TRIAL_OPTION = "sidelab.trial"
# The smallest limit among x86-64, arm64 and ppc64, minus the closing NUL. The kernel silently cuts a longer line.
MAX_LENGTH = 2047

_TOKEN = re.compile(r'(?:[^\s"]|"[^"]*(?:"|$))+', re.ASCII)


def split(line: str) -> list[str]:
    """Split at white space outside double quotes. Tokens keep their text."""
    return _TOKEN.findall(line)


def parse_name(token: str) -> str:
    return token.replace('"', "").partition("=")[0].replace("-", "_")


def parse_value(token: str) -> str | None:
    _, equals, value = token.replace('"', "").partition("=")
    return value if equals else None


def canonical(token: str) -> str:
    """Normalise a token, which a boot loader may have quoted or escaped in its own way."""
    value = parse_value(token)
    return (parse_name(token) if value is None else f"{parse_name(token)}={value}").replace("\\", "")


def kernel_part(tokens: Sequence[str]) -> list[str]:
    """Return the tokens before `--`. The rest belong to init."""
    return list(tokens[: tokens.index("--")] if "--" in tokens else tokens)


def last_value(tokens: Sequence[str], name: str) -> str | None:
    values = [parse_value(token) for token in kernel_part(tokens) if parse_name(token) == name]
    return values[-1] if values else None


def edit(
    tokens: Sequence[str],
    remove: Collection[str],
    add: Iterable[str],
    meaning: Callable[[str], str] = str,
) -> list[str]:
    """Drop the named options and add others. Every other token keeps its text and order.

    `meaning` gives what the kernel will receive for a token that is written in a boot loader's syntax.
    """
    end = len(kernel_part([meaning(token) for token in tokens]))
    kept = [token for token in tokens[:end] if parse_name(meaning(token)) not in remove]
    return [*kept, *add, *tokens[end:]]
