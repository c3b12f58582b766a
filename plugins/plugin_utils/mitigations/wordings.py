"""The status lines that Sidelab knows (wordings.yml), and today's words for the old ones."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from ..common.text import read_yaml

_MAX_FIELDS = 12


def respell(name: str, line: str) -> str | None:
    """Return a line with the case and punctuation that wordings.yml gives it, or None if the line is not known.

    Every other rule reads this spelling, so all spellings of a line get the same rating.
    """
    states = _list_states(name)
    if line in states:
        return line
    letters = _keep_letters(line)
    for state in states:
        if letters.startswith(start := _keep_letters(state)):
            room = 0 if state == "Not affected" else _MAX_FIELDS
            if (fields := _respell_fields(name, letters.removeprefix(start), room)) is not None:
                return state + fields
    return None


def modernise(name: str, line: str) -> str:
    """Return the words that today's kernel has for the same state."""
    for old, new in _data().get(name, {}).get("renamed", {}).items():
        line = re.sub(old, new, line, flags=re.IGNORECASE)
    return line


def remove_known_words(name: str, line: str) -> str:
    """Return what is left of a line without the states and fields that Sidelab knows."""
    for piece in sorted([*_list_states(name), *_list_fields(name)], key=len, reverse=True):
        words = r"\W+".join(re.findall(r"\w+", piece))
        line = re.sub(rf"\b{words}\b", " ", line, flags=re.IGNORECASE)
    return line


def _respell_fields(name: str, letters: str, room: int) -> str | None:
    if not letters:
        return ""
    if not room:
        return None
    for field in _list_fields(name):
        start = _keep_letters(field)
        if letters.startswith(start) and (rest := _respell_fields(name, letters[len(start) :], room - 1)) is not None:
            return field + rest
    return None


@cache
def _list_states(name: str) -> list[str]:
    """List the longest first, so that "Vulnerable: LFENCE" is not read as "Vulnerable" with a field."""
    states: list[str] = [*_data()["any"]["states"], *_data().get(name, {}).get("states", [])]
    return sorted(states, key=lambda state: -len(_keep_letters(state)))


def _list_fields(name: str) -> list[str]:
    return list(_data().get(name, {}).get("fields", []))


def _keep_letters(text: str) -> str:
    """Drop case and punctuation, which lscpu and other tools change."""
    return re.sub(r"\W", "", text).casefold()


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
