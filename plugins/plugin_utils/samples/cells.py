"""The numbers in a CSV's column, in whatever convention the file has."""

import math
import re

import numpy as np
import numpy.typing as npt
import pandas as pd

from ..model import numbers
from ..model.errors import InputError
from ..model.metric import direction_of_unit
from ..model.numbers import NO_VALUE
from ..model.text import narrow

_SPREAD = re.compile(r" ?\(?(±|\+/-) ?[\d.,]+( ?%| ?[A-Za-zµμ/]+(?=\)))?\)?")
_WITH_UNIT = re.compile(r"(.*\d)\s*([A-Za-zµμ%][A-Za-zµμ/%]*)")


class CellError(InputError):
    """A cell is wrong. Whoever knows the lines adds which."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(problem)
        self.text = text


def parse(
    column: "pd.Series[str]", separator: str, decimal: str | None
) -> tuple[npt.NDArray[np.float64], "pd.Categorical[str]"]:
    """Return each cell's number, NaN for none, and the unit typed after it, if any."""
    codes, distinct = pd.factorize(column)
    split = [_split_unit(text) for text in distinct]
    texts = [text for text, _ in split]
    marks = [numbers.decimal_mark(text) for text in texts]
    usual = decimal or _convention(texts, marks, separator)
    parsed = []
    for original, text, mark in zip(distinct, texts, marks, strict=True):
        if text.lower() in NO_VALUE:
            parsed.append(math.nan)
            continue
        if not (mark or usual) and re.search("[.,]", text):
            raise CellError(
                original,
                f"'{text}' could be a decimal fraction or thousands. "
                "Say which mark is the decimal one, with --decimal . or --decimal ,",
            )
        value = numbers.parse(text, decimal or mark or usual or ".")
        if value is None:
            raise CellError(original, f"'{original.strip()}' is not a number")
        # NaN means an empty cell, and a typed "nan" is a bad value instead.
        parsed.append(math.inf if math.isnan(value) else value)
    units = pd.Categorical([unit for _, unit in split])
    return np.array(parsed, float)[codes], units[codes]


def _split_unit(text: str) -> tuple[str, str]:
    text = narrow(text).strip().removeprefix("'")
    # In 12.5 ± 0.3 s, the spread is no trial, and the unit is the value's too.
    text = _SPREAD.sub("", text, count=1) if "±" in text or "+/-" in text else text
    match = _WITH_UNIT.fullmatch(text)
    # Only a real unit: the k of 1.2k is part of the number.
    return (match[1], match[2]) if match and direction_of_unit(match[2]) else (text, "")


def _convention(texts: list[str], marks: list[str | None], separator: str) -> str | None:
    """The decimal mark for numbers such as 1,234, which do not show it themselves."""
    proven = set(filter(None, marks))
    if proven:
        return proven.pop() if len(proven) == 1 else None
    filled = [text for text in texts if text.lower() not in NO_VALUE]
    if any("," in text for text in filled):
        return "," if separator == ";" and all("," in text for text in filled) else None
    # Beside semicolons, 1.020 is as likely to be a German spreadsheet's thousands; beside tabs, if 980 is there too.
    return "." if separator == "," or (separator != ";" and all("." in text for text in filled)) else None
