"""What `hyperfine --export-json` writes."""

import re
from collections import Counter
from typing import Any

from ..model.errors import InputError
from ..model.metric import LOWER, Metric
from .base import Measurement, Results
from .documents import expected_shape, json_objects, number

TIME = Metric("time", "s", LOWER, primary=True)
MEAN = Metric("mean time", "s", LOWER)
_SIGNS = re.compile(r'\{\s*"results"\s*:|"exit_codes"|Time \(mean|^command,mean,stddev', re.MULTILINE)


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def read(text: str) -> list[Results]:
    documents = json_objects(text)
    if not documents:
        raise InputError("it is not hyperfine's JSON. Run hyperfine with --export-json FILE")
    with expected_shape("hyperfine"):
        return [_commands(document["results"]) for document in documents]


def _commands(commands: list[dict[str, Any]]) -> Results:
    """Each command is a workload, and its runs are repeats."""
    if not commands:
        raise InputError("it has no score: hyperfine finished no command")
    results = Results()
    seen: Counter[str] = Counter()
    for command in commands:
        name = " ".join(command["command"].split()) or "hyperfine"
        if failed := [code for code in command.get("exit_codes") or [] if str(code) != "0"]:
            how = "was killed" if failed[0] is None else f"exited with {failed[0]}"
            raise InputError(f"hyperfine reports an error: '{name[:100]}' {how}, so its time means nothing")
        times = [Measurement(TIME, number(time)) for time in command.get("times") or [command["median"]]]
        # A samples CSV takes `ls -l` and `ls -L` for one name.
        seen[name.casefold()] += 1
        name += f" #{seen[name.casefold()]}" if seen[name.casefold()] > 1 else ""
        results.workloads[name] = [*times, Measurement(MEAN, number(command["mean"]))]
    return results
