"""Load run folders and CSVs as one dataset. Count nothing twice, and pool only what is comparable."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.text import some
from ...store.run_folder import list_runs_in, open_run
from ..samples import frame, parameters, reading
from ..samples.hints import Hints
from . import runs
from .dataset import Dataset

MAX_CONFIGS = 1000
_CELL = [*frame.TABLE_KEYS, "config"]


def load(paths: Sequence[Path], hints: Hints | None = None) -> Dataset:
    distinct = list({path.resolve(): path for path in paths}.values())
    hints = replace(hints or Hints(), several_tables=len(distinct) > 1)
    datasets = [_load_one(path, hints) for path in distinct]
    dataset = datasets[0] if len(datasets) == 1 else _merge(datasets)
    _require_few_configs(dataset.samples)
    dataset.samples = _drop_copies(parameters.separate(dataset.samples, hints))
    _require_own_files(dataset.samples, hints)
    return dataset


def _require_few_configs(samples: pd.DataFrame) -> None:
    configs = frame.list_distinct(samples, ["host", "config"])["host"].value_counts()
    if configs.max() > MAX_CONFIGS:
        raise InputError(
            f"there are {configs.max():,} configs on one host, and the limit is {MAX_CONFIGS:,}. "
            "Does the column 'config' hold something that differs on every line?",
            code="too-many-configs",
        )


def _drop_copies(samples: pd.DataFrame) -> pd.DataFrame:
    """Drop a result that was saved in another layout and imported again. It is still one trial."""
    if "digest" not in samples:
        return samples
    first_boot = samples.groupby(["digest", *_CELL], observed=True)["boot"].transform("first")
    is_copy = (samples["digest"] != "") & (samples["boot"] != first_boot)
    return samples[~is_copy] if is_copy.any() else samples


def _require_own_files(samples: pd.DataFrame, hints: Hints) -> None:
    """Refuse a file that was imported for two configs or for two hosts."""
    if "digest" not in samples:
        return
    files = frame.list_distinct(samples, ["digest", "host", "config", "workload", "metric"])
    files = files[files["digest"] != ""].astype(str)
    uses = files.drop_duplicates(["digest", "host", "config"])
    shared = files["digest"].isin(uses.loc[uses.duplicated("digest"), "digest"])
    if not shared.any():
        return
    # Two files may be equal by chance. So only warn if the file is one step of a sweep, which gets no interval.
    pooled = files.duplicated(["host", "config", "workload", "metric"], keep=False)
    decisive = shared & (pooled | shared.groupby([files["host"], files["config"]]).transform("all"))
    digest = files.loc[decisive if decisive.any() else shared, "digest"].iloc[0]
    twice = uses.loc[uses["digest"] == digest, ["config", "host"]].to_numpy()[:2]
    names = " and as ".join(f"'{config}' on {host}" for config, host in twice)
    problem = f"the same file was imported as {names} (its rows have the digest {digest})"
    if decisive.any():
        raise InputError(f"{problem}. Import each config's own files into a new CSV", code="duplicate-import")
    hints.tell(f"{problem}, so {files.loc[files['digest'] == digest, 'workload'].iloc[0]} cannot show a cost")


def _load_one(path: Path, hints: Hints) -> Dataset:
    run = open_run(path)
    if run.path.is_dir():
        if not run.exists() and (inside := list_runs_in(run.path)):
            raise InputError(
                f"{run.path} holds runs but is not one. Name the runs, such as {inside[-1].path}", code="not-a-run"
            )
        return runs.read(run)
    samples = reading.read(path, hints)
    _require_one_command_line(samples, path)
    return Dataset(path.stem, samples)


def _require_one_command_line(samples: pd.DataFrame, path: Path) -> None:
    keys = ["host", "kernel", "config"]
    if len(samples["cmdline"].cat.categories) < 2:
        return
    seen = frame.list_distinct(samples, [*keys, "cmdline"])
    seen = seen[seen["cmdline"] != ""]
    seen = seen[seen.duplicated(keys, keep=False)].sort_values(keys)
    if len(seen):
        host, _, config, _ = seen.iloc[0]
        lines = " and ".join(f"'{line[:200]}'" for line in seen["cmdline"][:2])
        raise InputError(
            f"{path}: '{config}' on {host} has two command lines, {lines}. "
            "Give each its own config, or pass --column ignore=cmdline",
            code="different-cmdlines",
        )


def _merge(datasets: list[Dataset]) -> Dataset:
    merged = Dataset(some([dataset.title for dataset in datasets], 3), pd.DataFrame())
    tables: list[pd.DataFrame] = []
    tokens: set[str] = set()
    measured: Counter[tuple[str, ...]] = Counter()
    rounds = pd.concat([dataset.samples["round"] for dataset in datasets])
    stride = rounds.max() - rounds.min() + 1
    for number, dataset in enumerate(datasets, 1):
        if any(_is_copy(dataset, earlier) for earlier in datasets[: number - 1]):
            continue  # a copy of a file is not more evidence
        table = _adopt_hosts(dataset, merged)
        boots = table["boot"].cat.categories
        # Trial tokens are unique. A repeated token means that a run was given together with its own samples.csv.
        table = table[~table["boot"].isin(tokens)].copy()
        tokens |= set(filter(frame.TRIAL_TOKEN.fullmatch, boots))
        labels = [b if not b or frame.TRIAL_TOKEN.fullmatch(b) else f"input{number}/{b}" for b in boots]
        table["boot"] = frame.relabel(table["boot"], labels)
        # Files may hold different parts of one experiment. If two hold the same part, the second adds later rounds.
        cell = frame.number_groups(*(table[name] for name in _CELL))
        cells = list(table[_CELL].iloc[frame.find_first_rows(cell)].itertuples(index=False, name=None))
        table["round"] += stride * np.array([measured[each] for each in cells], float)[cell]
        measured.update(cells)
        tables.append(table)
    merged.samples = frame.concatenate(tables)
    return merged


def _is_copy(dataset: Dataset, earlier: Dataset) -> bool:
    """Tell whether a dataset adds nothing. Runs that measured nothing have equal samples, so their hosts count too."""
    own, known = (
        {(host.name, host.status, host.detail) for host in each.hosts.values()} for each in (dataset, earlier)
    )
    return own <= known and dataset.samples.equals(earlier.samples)


def _adopt_hosts(dataset: Dataset, merged: Dataset) -> pd.DataFrame:
    """Add a dataset's hosts. A host whose machine, matrix or workloads changed between runs gets a second name."""
    names = {}
    for name, record in dataset.hosts.items():
        new_name, copies = name, 0
        while new_name in merged.hosts and merged.hosts[new_name].identity != record.identity:
            copies += 1
            new_name = f"{name} ({dataset.title}{f', {copies}' if copies > 1 else ''})"
        names[name] = new_name
        renamed = replace(record, name=new_name)
        merged.hosts[new_name] = merged.hosts[new_name].pooled_with(renamed) if new_name in merged.hosts else renamed
    merged.inventory |= dataset.inventory
    merged.gaps += [replace(gap, host=names[gap.host]) for gap in dataset.gaps]
    hosts = dataset.samples["host"]
    return dataset.samples.assign(host=frame.relabel(hosts, [names.get(h, h) for h in hosts.cat.categories]))
