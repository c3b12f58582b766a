"""Several run folders and CSVs as one dataset, with nothing counted twice and nothing unlike pooled."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..model.errors import InputError
from ..model.text import some
from ..runfolder import RunFolder
from ..samples import frame, reading
from . import runs
from .dataset import Dataset

_CELL = ["host", "kernel", "config", "workload", "metric"]
_TRIAL_TOKEN = re.compile(r"[0-9a-f]{16}")


def load(paths: Sequence[Path], hints: reading.Hints | None = None) -> Dataset:
    distinct = list({path.resolve(): path for path in paths}.values())
    datasets = [_load_one(path, hints) for path in distinct]
    return datasets[0] if len(datasets) == 1 else _merge(datasets)


def _load_one(path: Path, hints: reading.Hints | None) -> Dataset:
    if path.name == "run.json":
        path = path.parent
    if path.is_dir():
        inside = sorted(str(found.parent) for found in path.glob("*/run.json"))
        if inside and not RunFolder(path).exists():
            raise InputError(f"{path} holds runs but is not one. Name the runs, such as {inside[-1]}")
        return runs.read(RunFolder(path))
    return Dataset(path.stem, reading.read(path, hints))


def _merge(datasets: list[Dataset]) -> Dataset:
    merged = Dataset(some([dataset.title for dataset in datasets], 3), pd.DataFrame())
    tables: list[pd.DataFrame] = []
    tokens: set[str] = set()
    measured: Counter[tuple[str, ...]] = Counter()
    rounds = pd.concat([dataset.samples["round"] for dataset in datasets])
    stride = rounds.max() - rounds.min() + 1
    for number, dataset in enumerate(datasets, 1):
        if any(dataset.samples.equals(earlier.samples) for earlier in datasets[: number - 1]):
            continue  # a copy of a file is not more evidence
        table = _adopt_hosts(dataset, merged)
        boots = table["boot"].cat.categories
        # Our tokens are unique everywhere, so one that returns is a run beside its own samples.csv.
        table = table[~table["boot"].isin(tokens)].copy()
        tokens |= set(filter(_TRIAL_TOKEN.fullmatch, boots))
        labels = [b if not b or _TRIAL_TOKEN.fullmatch(b) else f"input{number}/{b}" for b in boots]
        table["boot"] = frame.relabelled(table["boot"], labels)
        # Files may hold different parts of one experiment. The second to hold a part has its later rounds.
        cell = frame.group_codes(*(table[name] for name in _CELL))
        cells = list(table[_CELL].iloc[frame.first_rows(cell)].itertuples(index=False, name=None))
        table["round"] += stride * np.array([measured[each] for each in cells], float)[cell]
        measured.update(cells)
        tables.append(table)
    merged.samples = frame.concatenate(tables)
    return merged


def _adopt_hosts(dataset: Dataset, merged: Dataset) -> pd.DataFrame:
    """A host whose machine, matrix or workloads changed between runs appears once for each."""
    names = {}
    for name, record in dataset.hosts.items():
        new_name, copies = name, 0
        while new_name in merged.hosts and merged.hosts[new_name].identity != record.identity:
            copies += 1
            new_name = f"{name} ({dataset.title}{f', {copies}' if copies > 1 else ''})"
        names[name] = new_name
        renamed = replace(record, name=new_name)
        merged.hosts[new_name] = merged.hosts[new_name].pooled_with(renamed) if new_name in merged.hosts else renamed
    merged.gaps += [replace(gap, host=names[gap.host]) for gap in dataset.gaps]
    hosts = dataset.samples["host"]
    return dataset.samples.assign(host=frame.relabelled(hosts, [names.get(h, h) for h in hosts.cat.categories]))
