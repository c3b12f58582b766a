"""The numbers in a CSV's column, in whatever convention the file has."""

import math
import re

import numpy as np
import numpy.typing as npt
import pandas as pd

from ...common import numbers
from ...common.errors import InputError
from ...common.numbers import NO_VALUE
from . import notation
from .hints import Hints


class CellError(InputError):
    """A cell is wrong. Whoever knows the lines adds which."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(problem)
        self.text = text


def parse(
    column: "pd.Series[str]", separator: str, hints: Hints
) -> tuple[npt.NDArray[np.float64], "pd.Categorical[str]"]:
    """Return each cell's number, NaN for none, and the unit typed after it, if any."""
    codes, distinct = pd.factorize(column)
    plain = [notation.plain(text) for text in distinct]
    clocks = [notation.seconds(text) for text in plain]
    split = [
        notation.split_unit(text) if clock is None else ("", "s") for text, clock in zip(plain, clocks, strict=True)
    ]
    texts = [text for text, _ in split]
    marks = [numbers.find_decimal_mark(text) for text in texts]
    decimal = hints.decimal
    usual = decimal or _convention(texts, marks, separator)
    # A workbook's own numbers come with a point in any country, so they say nothing of the text 1,456.
    grouped = any("," in text and mark for text, mark in zip(texts, marks, strict=True))
    unproven = "sheet" in hints.source and not decimal and not grouped
    parsed = []
    for original, text, mark, clock in zip(distinct, texts, marks, clocks, strict=True):
        if clock is not None:
            parsed.append(clock)
            continue
        if text.lower() in NO_VALUE:
            parsed.append(math.nan)
            continue
        if not mark and (not usual or (unproven and "," in text)) and re.search(r"\d[.,]\d", text):
            raise CellError(
                original,
                f"'{text}' could be a decimal fraction or thousands. "
                "Say which mark is the decimal one, with --decimal . or --decimal ,",
            )
        value = numbers.parse(text, decimal or mark or usual or ".")
        if value is None:
            raise CellError(original, _not_a_number(original.strip()))
        # NaN means an empty cell, and a typed "nan" is a bad value instead.
        parsed.append(math.inf if math.isnan(value) else value)
    units = pd.Categorical([unit for _, unit in split])
    return np.array(parsed, float)[codes], units[codes]


def _not_a_number(text: str) -> str:
    if notation.UNCLEAR_CLOCK.fullmatch(text):
        return f"'{text}' may be minutes or hours. Write all three parts, as in 0:01:30, or the seconds"
    return f"'{text}' is not a number. Write it out in digits, or leave the cell empty"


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
