"""Parse the numbers in a column of a CSV, whichever decimal mark the file uses."""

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
    """A cell is wrong. The caller knows the line numbers, and adds the cell's line to the message."""

    def __init__(self, text: str, problem: str, *, code: str) -> None:
        super().__init__(problem, code=code)
        self.text = text


def parse(
    column: "pd.Series[str]", separator: str, hints: Hints
) -> tuple[npt.NDArray[np.float64], "pd.Categorical[str]"]:
    """Return each cell's number, NaN for none, and the unit typed after it, if any."""
    codes, distinct = pd.factorize(column)
    plain = [notation.strip_decoration(text) for text in distinct]
    clocks = [notation.parse_duration(text) for text in plain]
    split = [
        notation.split_unit(text) if clock is None else ("", "s") for text, clock in zip(plain, clocks, strict=True)
    ]
    texts = [text for text, _ in split]
    marks = [numbers.find_decimal_mark(text) for text in texts]
    decimal = hints.decimal
    usual = decimal or _guess_decimal_mark(texts, marks, separator)
    # A workbook's numeric cells always arrive with a point, so they do not show what the text 1,456 means.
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
                code="unclear-decimal",
            )
        value = numbers.parse(text, decimal or mark or usual or ".")
        if value is None:
            raise _refuse_cell(original)
        # NaN stands for an empty cell, so a typed "nan" becomes infinity, which is reported as a bad value.
        parsed.append(math.inf if math.isnan(value) else value)
    units = pd.Categorical([unit for _, unit in split])
    return np.array(parsed, float)[codes], units[codes]


def _refuse_cell(original: str) -> CellError:
    text = original.strip()
    if notation.UNCLEAR_CLOCK.fullmatch(text):
        problem = f"'{text}' may be minutes or hours. Write all three parts, as in 0:01:30, or the seconds"
        return CellError(original, problem, code="unclear-time")
    problem = f"'{text}' is not a number. Write it out in digits, or leave the cell empty"
    return CellError(original, problem, code="not-a-number")


def _guess_decimal_mark(texts: list[str], marks: list[str | None], separator: str) -> str | None:
    """Return the decimal mark for numbers such as 1,234, which can be read in two ways. None if it is unclear."""
    proven = set(filter(None, marks))
    if proven:
        return proven.pop() if len(proven) == 1 else None
    filled = [text for text in texts if text.lower() not in NO_VALUE]
    if any("," in text for text in filled):
        return "," if separator == ";" and all("," in text for text in filled) else None
    # With semicolons as separators, 1.020 may be a German spreadsheet's 1020. With tabs too, if 980 is also there.
    return "." if separator == "," or (separator != ";" and all("." in text for text in filled)) else None
