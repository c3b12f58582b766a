"""wordings.yml: which status lines Sidelab knows, and what old ones are called today."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from ..common.text import read_yaml


def is_known(name: str, line: str) -> bool:
    return bool(_compile_grammar(name if name in _data() else "any").fullmatch(_letters(line)))


def modernise(name: str, line: str) -> str:
    for old, new in _data().get(name, {}).get("renamed", {}).items():
        line = re.sub(old, new, line)
    return line


@cache
def _compile_grammar(name: str) -> re.Pattern[str]:
    own = _data()[name]
    states = "|".join(map(_letters, [*own["states"], *_data()["any"]["states"]]))
    fields = "|".join(map(_letters, own.get("fields", [])))
    return re.compile(f"(?:{states})(?:{fields}){{0,12}}" if fields else states)


def _letters(text: str) -> str:
    """What stays the same between the kernel's line and lscpu's."""
    return re.sub(r"\W", "", text).casefold()


@cache
def _data() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yml"))
