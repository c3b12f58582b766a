"""Hide the values on a kernel command line that could be secrets, before they leave the host.

A hidden value becomes `[hidden:DIGEST]`, so that a change still shows. Without a key it becomes `[hidden]`.
"""

from __future__ import annotations

import hmac
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from . import cmdline
from .cmdline_harmless import FORMS, PLAIN_NAMES, PLAIN_VALUE

if TYPE_CHECKING:
    from .records.state import CommandLineFields, State

# The value of this option is a count: that many tokens before it came from a config, and the proof must see them.
ADDED_OPTION = "sidelab.added"
HIDDEN = "[hidden]"
DIGEST = re.compile(r"\[hidden:[0-9a-f]{12}\]")

_NAME = re.compile(r"[A-Za-z_][\w.-]{0,63}|--|[0-6]", re.ASCII)
_EMPTY_SECRET = re.compile(r"[^=]*(pass|pw|psk|key|token|secret)[^=]*=", re.IGNORECASE)
# These may follow any option in a trial's boot.
_ADDED_FLAG = re.compile(r"no[a-z_]+(_v[12])?|dis_ucode_ldr|--")
_OPTION_IN_TEXT = re.compile(r"""(?:"[^\s"=]+=[^"]*"|[^\s"'=]+=(?:"[^"]*"|\S)*)""")


def hide(tokens: Sequence[str], key: bytes | None = None, keep: Collection[str] = ()) -> list[str]:
    """Return the tokens with their secrets hidden. Tokens in `keep`, and already hidden ones, stay as they are."""
    kept = {cmdline.canonical(token) for token in keep}
    added, loose_values = _find_added_positions(tokens), _find_loose_values(tokens)
    result = []
    for at, token in enumerate(tokens):
        name, value = cmdline.parse_name(token), cmdline.parse_value(token)
        if at in added or cmdline.canonical(token) in kept or _is_hidden(token):
            result.append(token)
        elif at in loose_values or not _NAME.fullmatch(name):
            result.append(_hash_token(token, key))
        elif _is_harmless(name, value):
            result.append(token)
        else:
            result.append(f"{token.partition('=')[0].replace(chr(34), '')}={_hash_token(token, key)}")
    return result


def hide_line(line: str) -> str:
    return " ".join(hide(cmdline.split(line)))


def hide_in_text(text: str) -> str:
    """Hide the secrets in a message that quotes parts of a command line."""
    return _OPTION_IN_TEXT.sub(_hide_match, text)


def describe(tokens: Sequence[str], key: bytes | None, keep: Collection[str] = ()) -> CommandLineFields:
    """Return the running state's fields about the command line."""
    hidden = hide(tokens, key, keep)
    lengths = {shown: len(tokens[at].encode()) for at, shown in enumerate(hidden) if shown != tokens[at]}
    return {"cmdline": " ".join(hidden), "cmdline_lengths": lengths}


def mark_added(tokens: Sequence[str]) -> list[str]:
    """Mark a config's tokens, so that they are not hidden when the trial's command line is read."""
    return list(tokens) if hide(tokens) == list(tokens) else [*tokens, f"{ADDED_OPTION}={len(tokens)}"]


def length_after_edit(state: State, remove: Collection[str], add: Sequence[str]) -> int:
    """Return the length of the line that a trial's entry would give the kernel."""
    lengths = state.get("cmdline_lengths", {})
    tokens = cmdline.edit(cmdline.split(state["cmdline"]), remove, mark_added(add))
    return sum(lengths.get(token, len(token.encode())) + 1 for token in tokens) - 1


def _find_added_positions(tokens: Sequence[str]) -> range:
    for at, token in reversed(list(enumerate(cmdline.kernel_part(tokens)))):
        if count := re.fullmatch(rf"{ADDED_OPTION}=(\d+)", token, re.ASCII):
            return range(at - int(count[1]), at)
    return range(0)


def _find_loose_values(tokens: Sequence[str]) -> set[int]:
    """Find the words that look like options and are not: the rest of `psk='X Y'` or `psk= X`, and init's arguments."""
    found = set(range(len(cmdline.kernel_part(tokens)) + 1, len(tokens)))
    for at, token in enumerate(tokens):
        if re.fullmatch(r"[^=]+=\\?'[^']*", token):
            end = next((later for later in range(at + 1, len(tokens)) if "'" in tokens[later]), at)
            found.update(range(at + 1, end + 1))
        elif _EMPTY_SECRET.fullmatch(token) and not _ADDED_FLAG.fullmatch("".join(tokens[at + 1 : at + 2])):
            found.add(at + 1)
    return {at for at in found if at < len(tokens) and "=" not in tokens[at]}


def _is_hidden(token: str) -> bool:
    name, equals, value = token.rpartition("=")
    return (value == HIDDEN or bool(DIGEST.fullmatch(value))) and (not equals or bool(_NAME.fullmatch(name)))


def _is_harmless(name: str, value: str | None) -> bool:
    if not value or name.startswith("sidelab."):
        return True
    if name in FORMS:
        return bool(re.fullmatch(FORMS[name], value, re.ASCII))
    listed = name in PLAIN_NAMES or ("." in name and f"{name.partition('.')[0]}." in PLAIN_NAMES)
    return listed and "://" not in value and bool(re.fullmatch(PLAIN_VALUE, value, re.ASCII))


def _hash_token(token: str, key: bytes | None) -> str:
    if key is None:
        return HIDDEN
    return f"[hidden:{hmac.new(key, cmdline.canonical(token).encode(errors='replace'), 'sha256').hexdigest()[:12]}]"


def _hide_match(found: re.Match[str]) -> str:
    token = found[0].rstrip("',;.")
    return hide([token])[0] + found[0][len(token) :]
