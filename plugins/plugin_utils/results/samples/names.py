"""Clean up the names in a table, which people may have typed by hand."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from . import frame
from .hints import Hints

MAX_LABEL_LENGTH = 2100
MAX_PARAMETERS_LENGTH = 50_000


def tidy(column: "pd.Series[str]", name: str) -> "pd.Categorical[str]":
    # Sidelab and spreadsheets add an apostrophe so that a name is not read as a formula. Remove it.
    labels = [re.sub(r"^'(?=['=+\-@])", "", " ".join(label.split())) for label in column.cat.categories]
    limit = MAX_PARAMETERS_LENGTH if name == "parameters" else MAX_LABEL_LENGTH
    if name in (*frame.COLUMNS, *frame.RARE) and any(len(label) > limit for label in labels):
        raise InputError(f"a {name} is longer than {limit:,} characters. Is a quote left open?", code="too-long")
    return frame.relabel(column, labels)


def is_from_run(table: pd.DataFrame) -> bool:
    """Tell whether Sidelab wrote the table from a run. Its names are then exact."""
    if "boot" not in table or "round" not in table:
        return False
    boots = table["boot"].cat.categories
    tokens = [boot for boot in boots if boot and boot != "boot"]
    return bool(tokens) and all(map(frame.TRIAL_TOKEN.fullmatch, tokens)) and bool((table["round"] != "").any())


def merge_spellings(table: pd.DataFrame, name: str, hints: Hints) -> "pd.Categorical[str]":
    """Merge names that differ only in case, as typing errors. Keep them apart if each has trials of every config."""
    column = table[name]
    labels = list(column.cat.categories)
    if len({_fold_spelling(label) for label in labels}) == len(labels):
        return pd.Categorical(column)
    spellings = defaultdict(list)
    for label in column.unique():
        spellings[_fold_spelling(label)].append(label)
    sizes: dict[str, dict[str, int]] = defaultdict(dict)
    pairs = frame.number_groups(column, table["config"])
    at = frame.find_first_rows(pairs)
    for label, config, size in zip(column.iloc[at], table["config"].iloc[at], np.bincount(pairs), strict=True):
        sizes[label][config] = size
    first: dict[str, str] = {}
    for alike in spellings.values():
        # A host may have lost a trial, and two hosts must never be pooled.
        trials = [sizes[label].keys() if name == "host" else sizes[label].items() for label in alike]
        is_typo = len(trials[0]) < 2 or any(own != trials[0] for own in trials)
        if is_typo:
            first |= dict.fromkeys(alike, alike[0])
        if len(alike) > 1:
            outcome = "are read as one" if is_typo else "are kept apart. If they are one, spell them alike"
            hints.tell(f"the names {some([repr(label) for label in alike])} {outcome}")
    return frame.relabel(column, [first.get(label, label) for label in labels])


def _fold_spelling(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
